"""Follow one face from frame to frame.

Optical flow moves the lips, eyes and nose with each frame's own pixels, at a small part of the model's
cost and with none of its jitter. But it drifts, and cannot see lips part. So each step adds to a running
doubt, more when the lips move, and the model runs when the doubt is large. What it finds is spread
back over the frames since it last ran, as a Kalman smoother would: almost wholly where the lips moved,
and lightly on a still face.

Lengths are in patch pixels, about 1/66 of the outer eye distance.
"""

import cv2
import numpy as np

from avir_landmarks.face_model import brightened, gain_for
from avir_landmarks.plane import Plane
from avir_landmarks.shape import (
    MOUTH,
    NOSE_AND_EYES,
    POINT_COUNT,
    Image,
    Points,
    Similarity,
    face_pose,
    mouth_centre,
)

_SIDE = 96
_MIDDLE = 47.5 + 46j
_RADIUS = 36
_SLACK = 5  # How far the face may move or turn before the patch is laid on it again.

_HEAD_POINTS = [21, 22, 29, 31, 33, 35, 36, 45]
_HEAD, _LIPS = slice(len(_HEAD_POINTS)), slice(len(_HEAD_POINTS), None)
_FLOWED = np.r_[_HEAD_POINTS, 48:60]
# Teeth and shadow mislead flow on the inner lip line, so its points move with their outer neighbours.
# All that is not the mouth moves with the head.
_LEADERS = np.r_[[0] * MOUTH.start, len(_HEAD_POINTS) + np.r_[0:12, 0, 2, 3, 4, 6, 8, 9, 10]]
_IS_RIGID = np.isin(np.arange(POINT_COUNT), np.r_[NOSE_AND_EYES])
_FLOW_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 6, 0.03)

# Variances, in square pixels.
_MODEL_VARIANCE = 0.15
_DRIFT_PER_FRAME = 0.004
_DRIFT_PER_HEAD_MOTION = 0.05
_HEAD_DRIFT_PER_LIP_DRIFT = 0.05
_DRIFT_PER_RESIDUAL = 0.02

_MOST_DOUBT = 6
_FEWEST_STEPS, _MOST_STEPS = 2, 10

# What flow leaves unexplained, in grey levels.
_USUAL_RESIDUAL = 2.5
_JOLT_RESIDUAL = 7.0
_LEAST_GAIN = 1.25  # Any less is not worth its time.
_LEAST_LIP_RANGE = 4  # The faintest lips have three times as much.


class Viewport:
    """The part of the picture that patches show, upright and at one size."""

    def __init__(self, plane: Plane, points: Points) -> None:
        pose = face_pose(points)
        self.to_patch = Similarity.placing(pose.shift, _MIDDLE, _RADIUS / pose.factor)
        self._stored_shape: tuple[int, ...] = ()
        self._gain = 0.0

    def cut(self, plane: Plane) -> Image:
        """Cut this part out of a plane as (96, 96) uint8, brightened if the face is dim."""
        if plane.pixels.shape != self._stored_shape:  # A video may change its size.
            self._region = plane.region(self.to_patch.matrix(), (_SIDE, _SIDE))
            self._stored_shape = plane.pixels.shape
        patch = plane.read(self._region)
        self._gain = self._gain or gain_for(patch, plane.black)
        return patch if self._gain < _LEAST_GAIN else brightened(patch, plane.black, self._gain)


class Follower:
    """Moves one face's points by optical flow. All that it takes and gives is in the upright picture."""

    _pixels: Image
    _latest: Points
    _doubt: float

    def __init__(self, plane: Plane, points: Points) -> None:
        self.jolted = False
        """This is true if the latest step was too sudden for flow to explain."""
        self._variances = [(_MODEL_VARIANCE, _MODEL_VARIANCE)]  # Of the head and of the lips.
        self._residual = _JOLT_RESIDUAL
        self._lay(plane, points)

    @property
    def in_doubt(self) -> bool:
        """Whether the model is due, so that `settle` should be called."""
        steps = len(self._moves)
        return self.jolted or steps >= _MOST_STEPS or (self._doubt >= _MOST_DOUBT and steps >= _FEWEST_STEPS)

    @property
    def unsettled(self) -> Points:
        """The (frames, 68) points since the model last ran, from flow alone."""
        return np.asarray(self._viewport.to_patch.inverse()(self._flowed()))

    def step(self, plane: Plane) -> None:
        """Move the points on to the next frame by flow alone, and add to the doubt."""
        self._plane, before, self._pixels = plane, self._pixels, self._viewport.cut(plane)
        start = self._latest.view(np.float32).reshape(-1, 2)
        flowed, found, errors = cv2.calcOpticalFlowPyrLK(
            before, self._pixels, start, None, winSize=(8, 8), maxLevel=2, criteria=_FLOW_STOP
        )
        moves, is_found = (flowed - start).view(np.complex64).ravel().tolist(), found.ravel().tolist()
        head_move = complex(_middle([m.real for m in moves[_HEAD]]), _middle([m.imag for m in moves[_HEAD]]))
        lip_moves = [
            (move - head_move) * own for move, own in zip(moves[_LIPS], is_found[_LIPS], strict=True)
        ]
        move = np.array([0] * len(_HEAD_POINTS) + lip_moves, np.complex64) + head_move
        self._latest = self._latest + move
        self._moves.append(move)

        # OpenCV leaves the residual of a point that it lost unset.
        pairs = zip(errors.ravel().tolist(), is_found, strict=True)
        residuals = [error if own else _JOLT_RESIDUAL for error, own in pairs]
        head_residual = sum(residuals[_HEAD]) / len(_HEAD_POINTS)
        lip_residual = sum(residuals[_LIPS]) / len(lip_moves)
        self.jolted = max(head_residual, lip_residual / 2) > _JOLT_RESIDUAL + self._residual
        self._residual = min(self._residual, head_residual)  # What noise alone leaves.
        unexplained = max(lip_residual - max(self._residual, _USUAL_RESIDUAL), 0)

        head_drift = _DRIFT_PER_FRAME + _DRIFT_PER_HEAD_MOTION * abs(head_move) ** 2
        lip_drift = sum(abs(move) ** 2 for move in lip_moves) / len(lip_moves)
        lip_drift += head_drift + _DRIFT_PER_RESIDUAL * unexplained**2
        head_variance, lip_variance = self._variances[-1]
        head_drift += _HEAD_DRIFT_PER_LIP_DRIFT * lip_drift
        self._variances.append((head_variance + head_drift, lip_variance + lip_drift))
        self._doubt += lip_drift

    def settle(self, measured: Points) -> Points:
        """Correct the unsettled frames by the model's (68,) points for the latest, and hand them over."""
        flowed, to_patch = self._flowed(), self._viewport.to_patch
        variances = np.array(self._variances[1:], np.float32)
        gains = variances / (variances[-1] + _MODEL_VARIANCE)
        if self.jolted:  # What changed at once says nothing of the frames before.
            gains[:-1], gains[-1] = 0, 1
        flowed += np.where(_IS_RIGID, gains[:, :1], gains[:, 1:]) * (to_patch(measured) - flowed[-1])
        settled: Points = to_patch.inverse()(flowed)
        self._variances = [tuple((gains[-1] * _MODEL_VARIANCE).tolist())]
        pose = face_pose(flowed[-1])
        if abs(pose.shift - _MIDDLE) + abs(pose.factor - _RADIUS) > _SLACK:
            self._lay(self._plane, settled[-1])
        else:
            self._start_from(flowed[-1])
        return settled

    def shows_mouth(self) -> bool:
        """Tell whether each lip is more than one flat shade. Models see lips even on a plain box."""
        centre = mouth_centre(self._settled)
        x, y = round(centre.real), round(centre.imag)
        for top in y - 10, y + 2:
            shades = np.sort(self._pixels[max(top, 0) : top + 9, max(x - 16, 0) : x + 16], axis=None).tolist()
            if shades and shades[9 * len(shades) // 10] - shades[len(shades) // 10] < _LEAST_LIP_RANGE:
                return False
        return True

    def _lay(self, plane: Plane, points: Points) -> None:
        self._plane, self._viewport = plane, Viewport(plane, points)
        self._pixels = self._viewport.cut(plane)
        self._start_from(self._viewport.to_patch(points))

    def _start_from(self, points: Points) -> None:
        self._settled = points.astype(np.complex64)
        self._latest = self._settled[_FLOWED]
        self._moves: list[Points] = []
        self._doubt = 0.0

    def _flowed(self) -> Points:
        moves = np.array(self._moves, np.complex64).reshape(-1, len(_FLOWED)).cumsum(0)
        return np.asarray(self._settled + moves[:, _LEADERS])


def _middle(values: list[float]) -> float:
    """Give the mean of the middle half, so that a blink or a stray point does not move the head."""
    quarter = len(values) // 4
    kept = sorted(values)[quarter:-quarter]
    return sum(kept) / len(kept)
