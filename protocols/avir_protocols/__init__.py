"""Prompt scripts and split protocols as TOML, and their loaders."""
