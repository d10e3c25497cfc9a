"""Measure a take once, as it is decoded. Nothing here knows a threshold."""
