"""This package decodes and encodes media by time. PyAV is used here and nowhere else."""
