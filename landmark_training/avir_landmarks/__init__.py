"""This package finds and maps facial landmarks. It takes arrays and gives arrays."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from avir_landmarks.calibration import Calibration

__all__ = ["Calibration"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `--help` does not wait for NumPy.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from avir_landmarks import calibration

    return getattr(calibration, name)
