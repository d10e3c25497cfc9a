"""This package holds prompt scripts and split protocols as TOML, and loads them."""
