"""The jobs. Each goes from typed options to a result, for the commands and the Python API alike."""
