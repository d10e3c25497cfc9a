"""Work out what the operator sees of the sensor: small pictures, distance, saturation and level."""

from dataclasses import dataclass

import cv2
import numpy as np

from avir_collect.capture import Capture
from avir_landmarks.infrared import SATURATED, to_8_bits, white_level
from avir_landmarks.shape import Image
from avir_prep.media.raw import Shrinker, VideoFormat

PREVIEW_WIDTH = 640
GOOD_DISTANCE_M = (0.5, 0.8)
MOST_SATURATION = 0.005
# The part of the IR picture that a well-framed face fills, which parallax moves off its centre.
_FACE_AREA = np.s_[165:260, 190:280]


@dataclass(frozen=True)
class Readings:
    """These are the gauges at one moment. A reading is None if its stream is absent or silent.

    `colour` is (H, W, 3) uint8 RGB and `infrared` is (H, W) uint8. Neither is mirrored.
    """

    colour: Image | None = None
    infrared: Image | None = None
    distance_m: float | None = None
    """This is 0 where the face is too near to measure."""
    saturation: float | None = None
    """This is the share of the face's area at which the IR camera is saturated."""
    peak_dbfs: float | None = None


class Gauges:
    """The gauges turn a capture's newest samples into readings, cheaply enough to run while recording."""

    def __init__(self, capture: Capture) -> None:
        self._capture, self._shrink = capture, Shrinker(PREVIEW_WIDTH)
        self._white: float | None = None

    def read(self) -> Readings:
        """Take the readings now."""
        capture = self._capture
        silent = capture.silent_streams()
        colour, infrared, depth = (
            None if name in silent else capture.latest(name) for name in ("rgb", "ir", "depth")
        )
        peak_dbfs = None
        if "audio" not in silent and (recent := capture.recent("audio")[-6:]):
            samples = np.concatenate([arrival.sample.data for arrival in recent])
            peak_dbfs = 20 * float(np.log10(np.abs(samples).max() + 1e-6))
        video = capture.device.streams["rgb"]
        assert isinstance(video, VideoFormat)
        return Readings(
            colour=self._unmirrored(self._shrink(video, colour.data)) if colour else None,
            infrared=self._unmirrored(self._visible(infrared.data)) if infrared else None,
            distance_m=_distance_m(depth.data) if depth else None,
            saturation=float((infrared.data[_FACE_AREA] >= SATURATED).mean()) if infrared else None,
            peak_dbfs=peak_dbfs,
        )

    def _visible(self, infrared: Image) -> Image:
        level = white_level(infrared[::2, ::2])
        self._white = level if self._white is None else 0.8 * self._white + 0.2 * level
        return to_8_bits(infrared, self._white)

    def _unmirrored(self, picture: Image) -> Image:
        return cv2.flip(picture, 1) if self._capture.device.mirrored else np.ascontiguousarray(picture)


def _distance_m(depth: Image) -> float:
    area = depth[_FACE_AREA][::3, ::3]
    measured = area[area > 0]
    return float(np.percentile(measured, 30)) / 1000 if measured.size > area.size / 2 else 0
