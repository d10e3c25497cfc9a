"""Define the base of every error that AVIR raises.

It is here because all other packages may import this one.
"""


class AvirError(Exception):
    """Something cannot be done. The text is meant for the user, and names the cause and the mend."""


class ProtocolError(AvirError):
    """A protocol or a script cannot be used. The text names the file, the place and the mend."""
