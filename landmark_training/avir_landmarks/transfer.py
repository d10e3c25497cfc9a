"""Carry a face's points from one camera's picture to the other's."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from avir_landmarks.calibration import Calibration
from avir_landmarks.fitting import Matches, errors
from avir_landmarks.plane import Plane
from avir_landmarks.shape import (
    MOUTH,
    POINT_COUNT,
    Points,
    Similarity,
    eye_distance,
    face_pose,
    from_xy,
    to_xy,
)

FEATURES = slice(27, 68)
"""These are the nose, eyes and mouth.

The predictor places the jaw and brows less alike in the two pictures.
"""
WORST_MISFIT = 0.07  # Of the outer eye distance.

_EYE_DISTANCE_MM = 90
_FACE_RELIEF_MM = 60
_SMOOTHING_FRAMES = 10

# A face's brightness in colour, out of 255, and that of its darker side against its lighter.
_LEAST_BRIGHTNESS = 60
_LEAST_BALANCE = 0.5


def lighting_quality(colour: Plane, points: Points) -> float:
    """Score the light on a face, as 1 or more where the predictor can be trusted.

    In dim light it quietly misplaces the mouth.
    """
    pose = face_pose(points)
    face = colour.sample(Similarity.placing(pose.shift, 15.5 + 15.5j, 14 / pose.factor).matrix(), (32, 32))
    darker, lighter = sorted(
        max(cv2.mean(half)[0] - colour.black, 0) + 1 for half in (face[:, :14], face[:, 18:])
    )
    brightness = (darker + lighter) / 2 * colour.gain
    return min(brightness / _LEAST_BRIGHTNESS, darker / lighter / _LEAST_BALANCE)


def depth_at(depth: Plane, ir_points: Points) -> NDArray[Any] | None:
    """Read the depth at each point of a face, as (68,) millimetres.

    Give None if its mouth has no depth, as when it is too near.
    """
    stored = cv2.transform(to_xy(ir_points)[None], np.linalg.inv(depth.to_upright)[:2])[0]
    height, width = depth.pixels.shape[:2]
    nearest = np.rint(stored).astype(int)
    # Each reading is the median of five pixels in a cross.
    columns = np.clip(nearest[:, :1] + np.array([0, -2, 2, 0, 0]), 0, width - 1)
    rows = np.clip(nearest[:, 1:] + np.array([0, 0, 0, -2, 2]), 0, height - 1)
    readings = np.sort(depth.pixels[rows, columns], axis=1)[:, 2].astype(float)
    mouth = readings[MOUTH][readings[MOUTH] > 0]
    if len(mouth) < 16:
        return None
    # The jaw's points can fall on the wall behind, and an open mouth's far inside it.
    lips = float(np.median(mouth))
    readings[MOUTH] = np.clip(readings[MOUTH], lips - 10, lips + 10)
    return np.asarray(
        np.clip(np.where(readings > 0, readings, lips), lips - _FACE_RELIEF_MM, lips + _FACE_RELIEF_MM)
    )


def depth_from_size(points: Points, focal: float) -> float:
    """Guess a face's distance in millimetres from how far apart its eyes are. `focal` is in pixels."""
    return focal * _EYE_DISTANCE_MM / max(eye_distance(points), 1)


def misfit(calibration: Calibration, face: Matches) -> float:
    """Measure a calibration's miss of a face's features in place, size and tilt, in outer eye distances."""
    seen = from_xy(face.ir)
    mapped = seen + from_xy(errors(calibration, face))
    # The predictor's own scatter is left out. The features span about 2.3 times their spread.
    return float(np.abs(Similarity.fit(seen, mapped)(seen) - seen).mean() / (2.3 * seen.std()))


class Transfer:
    """A transfer maps (68,) complex points between the cameras, for the frames of one take in order.

    It estimates the face's distance where the sensor has none.
    """

    def __init__(self, calibration: Calibration) -> None:
        self._calibration = calibration
        self._parallax = complex(*calibration.parallax)
        self._scale = abs(np.linalg.det(calibration.linear)) ** 0.5
        self._focal = calibration.ir_focal
        self._shift, self._shifts = 0j, 0  # What a loose calibration lacks, in IR pixels.
        self._depth_mm = 0.0
        self._frames = 0
        self._size_correction = 1.0
        self.misfits: list[float] = []

    def roughly_to_rgb(self, ir: Points) -> Points:
        """Map IR points to colour at the distance that the face's size suggests, changing no estimate."""
        return from_xy(self._calibration.ir_to_rgb(to_xy(ir - self._shift), depth_from_size(ir, self._focal)))

    def to_rgb(self, ir: Points, depth: Plane | None) -> Points:
        """Map IR points to colour, at their measured depths or else at the estimated distance."""
        measured = depth_at(depth, ir) if depth else None
        found_mm = None if measured is None else float(measured[MOUTH].mean())
        estimate = self._estimate(ir, found_mm)
        depths = estimate if measured is None else measured
        return from_xy(self._calibration.ir_to_rgb(to_xy(ir - self._shift), depths))

    def to_ir(self, rgb: Points, depth: Plane | None, seen_in_ir: Points | None) -> Points:
        """Map colour points to IR. `seen_in_ir` is what the predictor found there, if anything."""
        xy = to_xy(rgb)
        guess = self._depth_mm or depth_from_size(rgb * self._scale, self._focal)
        ir = self._map(xy, guess)
        measured = None
        if depth:
            for _ in range(2):  # Depth lies in the IR picture, so each look improves the next.
                measured = depth_at(depth, ir)
                if measured is not None:
                    ir = self._map(xy, measured)
        found_mm = None if measured is None else float(measured[MOUTH].mean())
        if seen_in_ir is not None:
            if len(self.misfits) < 30:
                depths = (
                    np.full(POINT_COUNT, depth_from_size(ir, self._focal)) if measured is None else measured
                )
                face = Matches(
                    xy[FEATURES], to_xy(seen_in_ir)[FEATURES], depths[FEATURES], measured is not None
                )
                self.misfits.append(misfit(self._calibration, face))
            if measured is None and self._parallax:
                nearer = (complex((seen_in_ir - ir)[FEATURES].mean()) / self._parallax).real
                found_mm = 1 / max(1 / guess + nearer, 1e-4)
            elif self._calibration.method == "loose":
                self._shifts = min(self._shifts + 1, _SMOOTHING_FRAMES)
                self._shift += complex((seen_in_ir - ir)[FEATURES].mean()) / self._shifts
        estimate = self._estimate(ir, found_mm)
        return self._map(xy, estimate) if measured is None else ir

    def _map(self, xy: NDArray[Any], depth_mm: Any) -> Points:
        return from_xy(self._calibration.rgb_to_ir(xy, depth_mm)) + self._shift

    def _estimate(self, ir: Points, found_mm: float | None) -> float:
        """Update the steady distance: from what was found, or else from the face's size as last corrected."""
        by_size = depth_from_size(ir, self._focal)
        self._frames = min(self._frames + 1, _SMOOTHING_FRAMES)
        self._depth_mm += ((found_mm or by_size * self._size_correction) - self._depth_mm) / self._frames
        if found_mm:
            self._size_correction = self._depth_mm / by_size
        return self._depth_mm
