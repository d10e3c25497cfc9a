"""A network that scores the states of the word models, in place of their Gaussians."""
