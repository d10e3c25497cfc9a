"""Check takes while they are recorded, in a separate process."""
