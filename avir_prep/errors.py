"""Errors whose text is meant for the user."""


class AvirError(Exception):
    """The job cannot go on. The text names the cause and the mend."""


class Rejected(Exception):
    """One clip cannot be built. The text is its reason in clips.csv."""
