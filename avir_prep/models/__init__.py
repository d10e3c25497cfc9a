"""Lip readers, one folder a model, beside the scoring and files that they share. They read only datasets."""
