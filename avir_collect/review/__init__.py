"""Hold the parts of a review that need no window: the decisions, and the previews to play."""
