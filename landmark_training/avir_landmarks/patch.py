"""Cut a face out upright and at one size, with its points, and judge it by its pixels."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from avir_landmarks.models import Box, FaceModels
from avir_landmarks.plane import Plane
from avir_landmarks.shape import Image, Points, Similarity, face_pose, mouth_centre

_SIDE = 144
_MIDDLE = (_SIDE - 1) / 2 * (1 + 1j)
_RADIUS = 36
_SLACK = 5  # How far the face may move or turn before the window is laid on it again.

# The predictor compares grey levels with fixed thresholds, so a dim face is brightened.
_BRIGHTNESS = 150
_MOST_GAIN = 6
_ZOOM = Similarity(2, 0.5 + 0.5j)  # It also answers in whole pixels, so it is shown an enlarged patch.

# Where the detector typically puts its box, in face radii. The predictor was trained on such boxes.
_BOX_SIDE = 3.3
_BOX_OFFSET = 0.08j

_PORTRAIT_SIDE = 48
# A step between rows, as a share of the brightness. 30% of a real mouth's steps exceed 0.026.
_FAINTEST_LIP_EDGE = 0.014


def face_box(points: Points) -> Box:
    """Give the box that the detector would typically put around these 68 points."""
    pose = face_pose(points)
    return Box(pose(_BOX_OFFSET), _BOX_SIDE * abs(pose.factor))


class Viewport:
    """A viewport is the part of the picture that patches show. It stays put while the face barely moves."""

    def __init__(self, plane: Plane, points: Points) -> None:
        pose = face_pose(points)
        self.to_patch = Similarity.placing(pose.shift, _MIDDLE, _RADIUS / pose.factor)
        self._region = plane.region(self.to_patch.matrix(), (_SIDE, _SIDE))
        self._stored_shape = plane.pixels.shape
        face = plane.read(self._region)[_RADIUS:-_RADIUS, _RADIUS:-_RADIUS]
        self._gain = min(max(_BRIGHTNESS / max(cv2.mean(face)[0] - plane.black, 1), 1), _MOST_GAIN)

    def cut(self, plane: Plane) -> Image:
        """Cut this part out of a plane as (144, 144) uint8, brightened if the face is dim."""
        if plane.pixels.shape != self._stored_shape:  # The video has changed its size.
            self._region = plane.region(self.to_patch.matrix(), (_SIDE, _SIDE))
            self._stored_shape = plane.pixels.shape
        return cv2.convertScaleAbs(plane.read(self._region), alpha=self._gain, beta=-self._gain * plane.black)


@dataclass(frozen=True)
class Patch:
    """A patch is one frame's face, cut out through a viewport, with its 68 points."""

    plane: Plane
    window: Viewport
    pixels: Image
    points: Points
    """The points are in the patch's own pixels."""

    @classmethod
    def around(cls, plane: Plane, picture_points: Points) -> Patch:
        """Cut a patch through a new viewport, centred on points of the upright picture."""
        window = Viewport(plane, picture_points)
        return cls(plane, window, window.cut(plane), window.to_patch(picture_points))

    def with_points(self, points: Points) -> Patch:
        """Give the same patch with other points."""
        return Patch(self.plane, self.window, self.pixels, points)

    @property
    def picture_points(self) -> Points:
        """Give the (68,) complex points in the upright picture's pixels."""
        points: Points = self.window.to_patch.inverse()(self.points)
        return points

    def centred(self) -> Patch:
        """Cut the patch again if the face has strayed from its middle, or else give it as it is."""
        pose = face_pose(self.points)
        strayed = abs(pose.shift - _MIDDLE) + abs(pose.factor - _RADIUS) > _SLACK
        return Patch.around(self.plane, self.picture_points) if strayed else self

    def enlarged(self) -> tuple[Image, Points]:
        """Give the pixels as the predictor is shown them, and the points in them."""
        return cv2.resize(self.pixels, None, fx=_ZOOM.factor.real, fy=_ZOOM.factor.real), _ZOOM(self.points)

    def predict(self, models: FaceModels) -> Points:
        """Run the predictor, and give its (68,) complex points in the patch's pixels."""
        pixels, rough = self.enlarged()
        points: Points = _ZOOM.inverse()(models.predict(pixels, face_box(rough)))
        return points

    def shows_mouth(self) -> bool:
        """Tell whether the mouth has the horizontal edges of lips.

        Grey, smeared or masked pictures have none, though the detector may take them for faces.
        """
        centre = mouth_centre(self.points)
        left, top = max(round(centre.real) - 16, 0), max(round(centre.imag) - 11, 0)
        mouth = self.pixels[top : top + 22, left : left + 32]
        if min(mouth.shape) < 2:
            return False
        rows = cv2.boxFilter(mouth, cv2.CV_32F, (7, 1))
        edges = np.abs(rows[1:] - rows[:-1]) > _FAINTEST_LIP_EDGE * (cv2.mean(mouth)[0] + 1)
        return bool(np.count_nonzero(edges) > 0.3 * edges.size)

    def likeness(self, other: Patch) -> float:
        """Give the correlation of the two faces, from -1 to 1."""
        return float(self._portrait @ other._portrait)

    @cached_property
    def _portrait(self) -> Image:
        """Give the inner face, aligned by its points, with fine detail and broad shading taken out."""
        pose = face_pose(self.points)
        halved = cv2.resize(self.pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        aligning = Similarity.placing(pose.shift / 2, _PORTRAIT_SIDE / 2 * (1 + 1j), _RADIUS / pose.factor)
        size = _PORTRAIT_SIDE, _PORTRAIT_SIDE
        face = cv2.warpAffine(halved, aligning.matrix()[:2], size, borderMode=cv2.BORDER_REPLICATE)
        detail: Image = cv2.subtract(face, cv2.blur(face, (13, 13)), dtype=cv2.CV_32F).ravel()
        detail /= float(detail @ detail) ** 0.5 + 1e-6
        return detail
