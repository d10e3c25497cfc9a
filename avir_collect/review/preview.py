"""Describe a take that is ready to play in the review window."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from avir_landmarks.calibration import Calibration
from avir_prep.quality.findings import CheckResult

LONGEST_SHOWN_S = 120


class TakePreview(NamedTuple):
    """A preview holds the first `LONGEST_SHOWN_S` seconds of a take, and the check of all of it."""

    panes: dict[str, list[bytes]]
    """These are JPEG frames of "rgb" and "ir", with their landmarks, and of "rgb crop" and "ir crop"."""
    fps: float
    sound: NDArray[np.int16]
    """These are (N,) samples at 16 kHz, which start with the first frame."""
    check: CheckResult
    trouble: str
    """This says why the take cannot be built, if decoding it showed a reason."""
    calibration: Calibration | None
    start_s: float
    """It starts this far into its video, if it is a part of one or has been trimmed."""
    face_count: int = 1
    """The number of faces that a reviewer can choose among."""

    @property
    def frame_count(self) -> int:
        """This counts the frames of the longest pane. The crops may end sooner than the pictures."""
        return max(len(frames) for frames in self.panes.values())

    @property
    def seconds(self) -> float:
        """This is how long the preview plays."""
        return self.frame_count / self.fps
