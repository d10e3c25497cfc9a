"""Cut long videos into parts: first by their text, and by their faces where that is not enough."""
