"""Decoding and encoding by time. PyAV is used here and nowhere else."""
