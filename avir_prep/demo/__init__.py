"""Drawn talking faces, for the demo and the tests. They prove the plumbing, not the accuracy."""
