"""Errors whose text is meant for the user."""


class ProtocolError(Exception):
    """A protocol cannot be used. The text names the file, the place and the mend."""
