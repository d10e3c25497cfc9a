"""What every job needs from the machine: worker processes, the cache, progress and safe files."""
