"""Train and score a lip reader. These jobs need the baseline extra."""
