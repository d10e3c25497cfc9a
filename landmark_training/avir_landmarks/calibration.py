"""Map between a sensor's colour and IR pictures: ir = matrix @ (x, y, 1) + parallax / depth."""

import os
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from avir_landmarks.errors import LandmarkError
from avir_landmarks.rig import Rig

Method = Literal["depth", "offset", "nominal", "factory", "loose"]
Row = tuple[float, float, float]

VERSION = 1


class Calibration(msgspec.Struct, frozen=True):
    """A calibration maps points between one sensor's colour and IR pictures.

    Points are (N, 2) pixels, x then y, in the upright, un-mirrored pictures. A depth of 0 gives NaN.
    """

    matrix: tuple[Row, Row]
    parallax: tuple[float, float]
    """The parallax is in IR pixels times millimetres."""
    method: Method = "depth"
    """A loose one is of two cameras with no depth and no known baseline. Each face sets its shift anew."""
    format_version: int = VERSION
    ir_focal: float = Rig.kinect().ir_focal
    """The IR camera's focal length in pixels, by which a face's size gives its distance."""

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Calibration":
        """Read a calibration's JSON file. Raise LandmarkError if it cannot be used."""
        try:
            calibration = msgspec.json.decode(Path(path).read_text("utf-8-sig"), type=cls)
            if calibration.format_version > VERSION:
                raise LandmarkError(f"{path} was written by a newer AVIR. Upgrade AVIR.")
            if not 1e-4 < abs(np.linalg.det(calibration.linear)) < 1e4:
                raise ValueError("its matrix cannot be inverted")
        except (OSError, ValueError, msgspec.DecodeError) as error:
            raise LandmarkError(
                f"{path} is not a calibration ({error}). Make one with avir-prep calibrate."
            ) from error
        return calibration

    @classmethod
    def nominal(cls, colour_width: int) -> "Calibration":
        """Give the calibration of a typical Kinect v2. Any one sensor may be 10 IR pixels from it."""
        rig, full = Rig.kinect(colour_width), Rig.kinect()
        assert rig.baseline_mm
        scale, full_scale = rig.ir_focal / rig.colour_focal, full.ir_focal / full.colour_focal
        matrix = (scale, 0, 255.5 - 960 * full_scale), (0, scale, 206 - 535 * full_scale)
        return cls(matrix, (rig.baseline_mm[0] * rig.ir_focal, 0), "nominal")

    @property
    def linear(self) -> NDArray[np.float64]:
        """Give the (2, 2) part of the matrix, without its shift."""
        return np.array(self.matrix, float)[:, :2]

    def rgb_to_ir(self, points: ArrayLike, depth_mm: ArrayLike) -> NDArray[np.float64]:
        """Map (N, 2) colour points into the IR picture, at one depth or at (N,) depths."""
        return np.asarray(np.asarray(points, float) @ self.linear.T + self._shift(depth_mm))

    def ir_to_rgb(self, points: ArrayLike, depth_mm: ArrayLike) -> NDArray[np.float64]:
        """Map (N, 2) IR points into the colour picture, at one depth or at (N,) depths."""
        return np.asarray((np.asarray(points, float) - self._shift(depth_mm)) @ np.linalg.inv(self.linear).T)

    def _shift(self, depth_mm: ArrayLike) -> NDArray[Any]:
        depth = np.asarray(depth_mm, float)[..., None]
        return np.asarray(np.array(self.matrix)[:, 2] + self.parallax / np.where(depth > 0, depth, np.nan))
