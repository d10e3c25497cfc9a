"""Kinect Studio recordings, read without the Kinect SDK. Microsoft never published the format."""
