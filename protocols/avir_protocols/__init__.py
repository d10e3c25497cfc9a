"""Split protocols as TOML, and their loader."""
