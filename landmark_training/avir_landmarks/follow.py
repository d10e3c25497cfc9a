"""Follow one face from frame to frame.

Optical flow moves the lips, eyes and nose with each frame's own pixels, at a small part of the predictor's
cost and with none of its jitter. But it drifts, and cannot see lips part. So each step adds to a running
doubt, more when the lips move, and the predictor runs when the doubt is large. What it finds is spread
back over the frames since it last ran, as a Kalman smoother would: almost wholly where the lips moved,
and lightly on a still face.

Lengths are in patch pixels, about 1/66 of the outer eye distance.
"""

import cv2
import numpy as np

from avir_landmarks.models import FaceModels
from avir_landmarks.patch import Patch
from avir_landmarks.plane import Plane
from avir_landmarks.shape import MOUTH, NOSE_AND_EYES, POINT_COUNT, Points, from_xy, to_xy

_HEAD_POINTS = [21, 22, 29, 31, 33, 35, 36, 45]
_HEAD, _LIPS = slice(len(_HEAD_POINTS)), slice(len(_HEAD_POINTS), None)
_FLOWED = np.r_[_HEAD_POINTS, 48:60]
# Teeth and shadow mislead flow on the inner lip line, so its points move with their outer neighbours.
_LEADERS = np.r_[0:12, 0, 2, 3, 4, 6, 8, 9, 10]
_IS_RIGID = np.isin(np.arange(POINT_COUNT), np.r_[NOSE_AND_EYES])
_FLOW_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 6, 0.03)

# Variances, in square pixels.
_PREDICTOR_VARIANCE = 0.15
_DRIFT_PER_FRAME = 0.004
_DRIFT_PER_HEAD_MOTION = 0.05
_HEAD_DRIFT_PER_LIP_DRIFT = 0.05
_DRIFT_PER_RESIDUAL = 0.02

_MOST_DOUBT = 5
_MOST_STEPS = 10

# What flow leaves unexplained, in grey levels.
_USUAL_RESIDUAL = 2.5
_JOLT_RESIDUAL = 7.0


class Follower:
    """A follower moves one face's points by optical flow, and corrects them with the predictor."""

    def __init__(self, models: FaceModels, first: Patch) -> None:
        self._models = models
        self.latest = first
        self.unsettled: list[Patch] = []
        """These are the frames since the predictor last ran, with points from flow alone."""
        self.jolted = False
        """This is true if the latest step was too sudden for flow to explain."""
        self._variances = [(_PREDICTOR_VARIANCE, _PREDICTOR_VARIANCE)]  # Of the head and of the lips.
        self._residual = _JOLT_RESIDUAL
        self._doubt = 0.0

    @property
    def in_doubt(self) -> bool:
        """Tell whether the predictor is due, so that `settle` should be called."""
        return self.jolted or self._doubt >= _MOST_DOUBT or len(self.unsettled) >= _MOST_STEPS

    def step(self, plane: Plane) -> None:
        """Move the points on to the next frame by flow alone, and add to the doubt."""
        previous = self.latest
        pixels = previous.window.cut(plane)
        start = previous.points[_FLOWED]
        flowed, found, errors = cv2.calcOpticalFlowPyrLK(
            previous.pixels, pixels, to_xy(start), None, winSize=(8, 8), maxLevel=2, criteria=_FLOW_STOP
        )
        moves = from_xy(flowed) - start
        head_moves = moves[_HEAD].tolist()
        head_move = complex(_middle([m.real for m in head_moves]), _middle([m.imag for m in head_moves]))
        lip_moves = (moves[_LIPS] - head_move) * found[_LIPS, 0]
        points = previous.points + head_move
        points[MOUTH] += lip_moves[_LEADERS]
        self.latest = Patch(plane, previous.window, pixels, points)
        self.unsettled.append(self.latest)

        # OpenCV leaves the residual of a point that it lost unset.
        residuals = np.where(found, errors, _JOLT_RESIDUAL).ravel().tolist()
        head_residual = sum(residuals[_HEAD]) / len(_HEAD_POINTS)
        lip_residual = sum(residuals[_LIPS]) / len(lip_moves)
        self.jolted = max(head_residual, lip_residual / 2) > _JOLT_RESIDUAL + self._residual
        self._residual = min(self._residual, head_residual)  # What noise alone leaves.
        unexplained = max(lip_residual - max(self._residual, _USUAL_RESIDUAL), 0)

        head_drift = _DRIFT_PER_FRAME + _DRIFT_PER_HEAD_MOTION * abs(head_move) ** 2
        lip_drift = float(np.vdot(lip_moves, lip_moves).real) / len(lip_moves)
        lip_drift += head_drift + _DRIFT_PER_RESIDUAL * unexplained**2
        head_variance, lip_variance = self._variances[-1]
        head_drift += _HEAD_DRIFT_PER_LIP_DRIFT * lip_drift
        self._variances.append((head_variance + head_drift, lip_variance + lip_drift))
        self._doubt += lip_drift

    def settle(self) -> list[Patch]:
        """Run the predictor on the latest frame, and hand over the unsettled ones, corrected."""
        innovation: Points = self.latest.predict(self._models) - self.latest.points
        variances = np.array(self._variances[1:], np.float32)
        gains = variances / (variances[-1] + _PREDICTOR_VARIANCE)
        corrections = np.where(_IS_RIGID, gains[:, :1], gains[:, 1:]) * innovation
        settled = [
            patch.with_points(patch.points + correction)
            for patch, correction in zip(self.unsettled, corrections, strict=True)
        ]
        self.latest = settled[-1].centred()
        self.unsettled = []
        self._variances = [tuple((gains[-1] * _PREDICTOR_VARIANCE).tolist())]
        self._doubt = 0
        return settled


def _middle(values: list[float]) -> float:
    """Give the mean of the middle half, so that a blink or a stray point does not move the head."""
    quarter = len(values) // 4
    kept = sorted(values)[quarter:-quarter]
    return sum(kept) / len(kept)
