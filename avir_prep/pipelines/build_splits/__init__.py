"""The build-splits job, which turns a corpus into a dataset."""
