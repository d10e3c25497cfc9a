"""Errors whose text is meant for the user."""


class LandmarkError(Exception):
    """A model or calibration cannot be used. The text names the cause and the mend."""
