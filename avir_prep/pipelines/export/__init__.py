"""The export job, which writes a dataset in another tool's layout."""
