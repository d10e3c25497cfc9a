"""This package stands in for a speaker and a Kinect.

The stand-ins prove the plumbing, and their results are called simulated.
"""
