"""What people read about a corpus or a dataset: the report and the datasheet."""
