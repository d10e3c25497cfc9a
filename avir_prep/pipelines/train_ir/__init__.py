"""Train a landmark predictor for infrared."""
