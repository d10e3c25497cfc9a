"""Reviewing takes, apart from its window: the decisions, and the previews to play."""
