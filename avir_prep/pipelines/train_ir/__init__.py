"""The train-ir job, which trains a landmark predictor for infrared."""
