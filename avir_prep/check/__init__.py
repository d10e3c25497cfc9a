"""check: a verdict on every take, with no dataset built."""
