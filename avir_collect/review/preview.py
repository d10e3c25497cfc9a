"""A take, ready to play."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from avir_landmarks.calibration import Calibration
from avir_prep.quality.findings import CheckResult

LONGEST_SHOWN_S = 120


class TakePreview(NamedTuple):
    panes: dict[str, list[bytes]]
    """JPEG frames, of "rgb" and "ir" with their landmarks, and of "rgb crop" and "ir crop"."""
    fps: float
    sound: NDArray[np.int16]
    inspection: CheckResult
    trouble: str
    """Why it cannot be built, if decoding it showed a reason."""
    calibration: Calibration | None

    @property
    def frame_count(self) -> int:
        """This counts the frames of the longest pane. The crops may end sooner than the pictures."""
        return max(len(frames) for frames in self.panes.values())

    @property
    def seconds(self) -> float:
        """This is how long the preview plays."""
        return self.frame_count / self.fps
