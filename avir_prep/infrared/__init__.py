"""Calibrating the two cameras, and training the IR predictor."""
