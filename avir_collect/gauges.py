"""Work out what the operator sees of the sensor: small pictures, distance, saturation and level."""

from dataclasses import dataclass

import cv2
import numpy as np

from avir_collect.capture import Capture
from avir_landmarks.infrared import to_8_bits, white_level
from avir_landmarks.shape import Image
from avir_prep.corpus.sensor import SensorProfile
from avir_prep.media.raw import Shrinker, VideoFormat

PREVIEW_WIDTH = 640
MOST_SATURATION = 0.005
_HALF_FACE_MM, _HALF_HEAD_MM = 80, 150


@dataclass(frozen=True)
class Readings:
    """These are the gauges at one moment. A reading is None if its stream is absent or silent.

    `colour` is (H, W, 3) uint8 RGB and `infrared` is (H, W) uint8. Neither is mirrored.
    """

    colour: Image | None = None
    infrared: Image | None = None
    distance_m: float | None = None
    """This is 0 where the face is too near to measure."""
    distance_advice: str = ""
    """This says which way the speaker should move, if they should."""
    saturation: float | None = None
    """This is the share of the face's area at which the IR camera is saturated."""
    peak_dbfs: float | None = None


class Gauges:
    """The gauges turn a capture's newest samples into readings, cheaply enough to run while recording."""

    def __init__(self, capture: Capture) -> None:
        self._capture, self._shrink = capture, Shrinker(PREVIEW_WIDTH)
        self._white: float | None = None
        self._profile = profile = capture.device.profile
        self._face_area = _face_area(profile)
        self.head_share = (
            _in_pixels(_HALF_HEAD_MM, profile.rig.colour_focal, profile) / profile.colour_size[1]
        )
        """A well-seated speaker's head reaches this share of the colour picture's height from its middle."""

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
        distance_m = self._distance_m(depth.data) if depth else None
        return Readings(
            colour=self._unmirrored(self._shrink(video, colour.data)) if colour else None,
            infrared=self._unmirrored(self._visible(infrared.data)) if infrared else None,
            distance_m=distance_m,
            distance_advice="" if distance_m is None else self._advice(distance_m),
            saturation=self._saturation(infrared.data) if infrared else None,
            peak_dbfs=peak_dbfs,
        )

    def _visible(self, infrared: Image) -> Image:
        if infrared.itemsize == 1:
            return infrared
        level = white_level(infrared[::2, ::2])
        self._white = level if self._white is None else 0.8 * self._white + 0.2 * level
        return to_8_bits(infrared, self._white)

    def _unmirrored(self, picture: Image) -> Image:
        return cv2.flip(picture, 1) if self._profile.mirrored else np.ascontiguousarray(picture)

    def _advice(self, distance_m: float) -> str:
        nearest, furthest = self._profile.distance_m
        if distance_m < nearest:
            return "move back"
        return "come closer" if distance_m > furthest else ""

    def _saturation(self, infrared: Image) -> float:
        return float((infrared[self._face_area] >= self._profile.ir_saturated).mean())

    def _distance_m(self, depth: Image) -> float | None:
        area = depth[self._face_area][::3, ::3]
        measured = area[area > 0]
        if measured.size > area.size / 2:
            return float(np.percentile(measured, 30)) / 1000
        # Time of flight fails only when too near. Stereo, with its dots off, fails on plain skin too.
        return 0 if self._profile.ir_bits == 16 else None


def _in_pixels(length_mm: float, focal: float, profile: SensorProfile) -> float:
    return length_mm * focal / (500 * sum(profile.distance_m))


def _face_area(profile: SensorProfile) -> tuple[slice, slice]:
    """Give the part of the IR picture that a well-framed face fills, which parallax moves off its centre."""
    (width, height), focal = profile.ir_size or (0, 0), profile.rig.ir_focal
    right, down = (_in_pixels(step, focal, profile) for step in profile.rig.baseline_mm or (0, 0))
    x, y = round(width / 2 + (-right if profile.mirrored else right)), round(height / 2 + down)
    half = round(_in_pixels(_HALF_FACE_MM, focal, profile))
    return slice(max(y - half, 0), y + half), slice(max(x - half, 0), x + half)
