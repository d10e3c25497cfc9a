"""A lip reader, to prove that a dataset trains. torch is used here and nowhere else."""
