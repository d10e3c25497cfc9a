"""Record prompted colour, infrared and audio takes."""
