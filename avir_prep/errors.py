"""The errors that jobs raise. They all derive from AvirError, and their text is meant for the user."""

from avir_protocols.errors import AvirError

__all__ = ["AvirError", "InternalError", "OptionError", "Rejected"]


class Rejected(AvirError):
    """One clip cannot be built. The text is its reason in clips.csv."""


class OptionError(AvirError):
    """A job was called wrongly. A command exits with status 2 for it."""


class InternalError(AvirError):
    """A task failed through a fault in AVIR, and not in its input. The text holds the traceback."""
