"""Fit the mapping between the colour and IR cameras."""
