"""The check job, which gives every take a verdict without building a dataset."""
