"""This package holds lip readers, one folder a model, and the scoring and files that they share.

They read only datasets.
"""
