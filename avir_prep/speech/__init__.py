"""Word times from sound. pocketsphinx is used here and nowhere else."""
