"""What people read about a corpus or a dataset: the report, the datasheet and the tables."""
