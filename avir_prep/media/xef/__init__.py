"""Read Kinect Studio recordings without the Kinect SDK. Microsoft never published the format."""
