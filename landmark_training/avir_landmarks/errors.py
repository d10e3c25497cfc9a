"""Define the error that this package raises."""

from avir_protocols.errors import AvirError


class LandmarkError(AvirError):
    """A model or calibration cannot be used. The text names the cause and the mend."""
