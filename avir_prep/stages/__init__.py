"""The steps between decoded frames and stored crops. Each takes a stream and gives a stream."""
