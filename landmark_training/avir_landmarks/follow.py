"""Follow one face from frame to frame.

Optical flow moves all 68 points with each frame's own pixels, at a tenth of the predictor's cost and
with none of its jitter, but it drifts, and cannot see lips part. So each step adds to a running doubt,
more when the lips move, and the predictor runs when the doubt is large. Its answer is blended in as a
Kalman filter would: almost wholly on moving lips, and lightly on a still face.

Lengths here are in pixels of a patch that shows the face upright, at one size.
"""

import cv2
import numpy as np

from avir_landmarks.appearance import lip_contrast, portrait
from avir_landmarks.models import Box, FaceModels
from avir_landmarks.plane import Plane
from avir_landmarks.shape import (
    MOUTH,
    NOSE_AND_EYES,
    POINT_COUNT,
    Image,
    Points,
    Similarity,
    centroid,
    face_pose,
    from_xy,
    to_xy,
)

_SIDE = 144
_MIDDLE = (_SIDE - 1) / 2 * (1 + 1j)
_RADIUS = 36
_BRIGHTNESS = 150
_MOST_GAIN = 6
_SLACK = 5  # How far the face may move or turn before the patch is laid on it again.

# Where the detector typically puts its box, in face radii. The predictor was trained on such boxes.
_BOX_SIDE = 3.3
_BOX_OFFSET = 0.08j

_ZOOM = 2  # The predictor answers in whole pixels, so it is shown an enlarged patch.
_FLOW_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 6, 0.03)

# Variances, in square pixels.
_PREDICTOR_VARIANCE = 0.2
_DRIFT_PER_FRAME = 0.004
_DRIFT_PER_HEAD_MOTION = 0.05

_DOUBT_PER_FRAME = 0.1
_USUAL_FLOW_RESIDUAL = 1.5  # Grey levels.
_DOUBT_PER_RESIDUAL = 0.02

_LEAST_LIP_CONTRAST = 0.06  # Real mouths give 0.13 to 0.5.


class Follower:
    """`points` are where the face was last seen, in the upright picture."""

    def __init__(self, models: FaceModels, plane: Plane, rough_points: Points) -> None:
        self._models = models
        self._lay_patch(plane, rough_points)
        self._lay_patch(plane, self._to_patch.inverse()(self._predict()))
        self._in_patch = self._predict()
        self._variance = np.full(POINT_COUNT, _PREDICTOR_VARIANCE, np.float32)
        self._doubt = 0.0

    @property
    def points(self) -> Points:
        points: Points = self._to_patch.inverse()(self._in_patch)
        return points

    def portrait(self) -> Image:
        return portrait(self._patch, self._in_patch)

    def shows_mouth(self) -> bool:
        return lip_contrast(self._patch, self._in_patch, _RADIUS) >= _LEAST_LIP_CONTRAST

    def step(self, plane: Plane) -> None:
        previous, self._patch = self._patch, self._sample(plane)
        flowed, _, residual = cv2.calcOpticalFlowPyrLK(  # type: ignore[call-overload]
            previous, self._patch, to_xy(self._in_patch), None, winSize=(8, 8), maxLevel=2, criteria=_FLOW_STOP
        )
        moves = from_xy(flowed) - self._in_patch
        self._in_patch = self._in_patch + moves

        head_move = centroid(moves[NOSE_AND_EYES])
        lip_move = float(np.abs(moves[MOUTH] - head_move).mean())
        unexplained = max(float(residual[MOUTH].mean()) - _USUAL_FLOW_RESIDUAL, 0)
        head_drift = _DRIFT_PER_HEAD_MOTION * abs(head_move) ** 2
        lip_drift = lip_move**2 + _DOUBT_PER_RESIDUAL * unexplained**2
        self._variance += _DRIFT_PER_FRAME + head_drift + _DRIFT_PER_HEAD_MOTION * lip_drift
        self._variance[MOUTH] += lip_drift
        self._doubt += _DOUBT_PER_FRAME + head_drift + lip_drift

        if self._doubt >= 1:
            gain = self._variance / (self._variance + _PREDICTOR_VARIANCE)
            self._in_patch += gain * (self._predict() - self._in_patch)
            self._variance *= 1 - gain
            self._doubt = 0
            pose = face_pose(self._in_patch)
            if abs(pose.shift - _MIDDLE) + abs(pose.factor - _RADIUS) > _SLACK:
                self._lay_patch(plane, self.points)

    def _lay_patch(self, plane: Plane, points: Points) -> None:
        pose = face_pose(points)
        self._to_patch = Similarity.placing(pose.shift, _MIDDLE, _RADIUS / pose.factor)
        # The predictor compares grey levels with fixed thresholds, so a dim face is brightened.
        face = plane.sample(self._to_patch.matrix(), (_SIDE, _SIDE))[_RADIUS:-_RADIUS, _RADIUS:-_RADIUS]
        self._gain = min(max(_BRIGHTNESS / max(cv2.mean(face)[0] - plane.black, 1), 1), _MOST_GAIN)
        self._patch = self._sample(plane)
        self._in_patch: Points = self._to_patch(points)

    def _sample(self, plane: Plane) -> Image:
        patch = plane.sample(self._to_patch.matrix(), (_SIDE, _SIDE))
        return cv2.convertScaleAbs(patch, alpha=self._gain, beta=-self._gain * plane.black)

    def _predict(self) -> Points:
        zoom = Similarity(_ZOOM, (_ZOOM - 1) / 2 * (1 + 1j))
        box = face_box(zoom(self._in_patch))
        enlarged = cv2.resize(self._patch, None, fx=_ZOOM, fy=_ZOOM)
        points: Points = zoom.inverse()(self._models.predict(enlarged, box))
        return points


def face_box(points: Points) -> Box:
    pose = face_pose(points)
    return Box(pose(_BOX_OFFSET), _BOX_SIDE * abs(pose.factor))
