"""Stand-ins for a speaker and a Kinect. They prove the plumbing, and their results are called simulated."""
