"""The jobs that train and score a lip reader. They need the baseline extra."""
