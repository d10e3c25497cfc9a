"""Facial landmarks: arrays in, arrays out."""
