"""Checking takes while they are recorded, in a process of their own."""
