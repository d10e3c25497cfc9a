"""build-splits: from a corpus to a dataset."""
