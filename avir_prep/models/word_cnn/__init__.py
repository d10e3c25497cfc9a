"""The default reader of single words, which convolves over space and time."""
