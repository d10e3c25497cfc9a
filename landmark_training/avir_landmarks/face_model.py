"""What the tracker needs of a face model: boxes around faces, and 68 points with a confidence."""

from functools import cache
from pathlib import Path
from typing import NamedTuple, Protocol

import cv2

from avir_landmarks.plane import Plane
from avir_landmarks.shape import Image, Points, Similarity

_BRIGHTNESS = 195
_MOST_GAIN = 6


class Box(NamedTuple):
    """A square around a face, in pixels. Its centre is x + iy, and `tilt` is a unit vector along the eyes."""

    centre: complex
    side: float
    tilt: complex = 1

    def holds(self, other: "Box") -> bool:
        """Tell whether the other box is around the same face."""
        return abs(self.centre - other.centre) < max(self.side, other.side) / 2

    def to_view(self, side: float, view_side: int) -> Similarity:
        """Give the map that sets this box upright, `side` pixels wide, in the middle of a square view."""
        return Similarity.placing(self.centre, (view_side - 1) / 2 * (1 + 1j), side / self.side / self.tilt)


class Fit(NamedTuple):
    """What a model makes of one face."""

    points: Points
    """The (68,) complex points, in dlib's order."""
    turn_degrees: float
    """How far the head is turned to either side."""
    confidence: float
    """At 1 this is probably a face, and at 2 surely. Below 1, it is one only if it was a moment ago."""


class FaceModel(Protocol):
    """A detector and a landmark model, which see only brightness. Neither may be shared between threads."""

    def detect(self, plane: Plane, closely: bool) -> list[Box]:
        """Find the faces. Looking `closely` finds small ones too, and takes several times as long."""

    def box_around(self, points: Points) -> Box:
        """Give the box that `fit` should be shown for a face with about those 68 points."""

    def fit(self, plane: Plane, box: Box) -> Fit | None:
        """Find the points of the face in that box, or give None if there is no face."""


@cache
def load_model(path: Path) -> FaceModel:
    """Load the mesh's models from a folder, or dlib's predictor from a file."""
    # Each imports its own runtime, and a job seldom needs both.
    if path.is_dir():
        from avir_landmarks.mesh import MeshModel

        return MeshModel(path)
    from avir_landmarks.dlib_model import DlibModel

    return DlibModel(path)


def gain_for(view: Image, black: int) -> float:
    """Give the factor that brings the face in the middle of a uint8 view up to one brightness."""
    rows, columns = (side // 4 for side in view.shape)
    mean, deviation = (own.item() for own in cv2.meanStdDev(view[rows:-rows, columns:-columns]))
    level = mean + 1.5 * deviation - black  # Of its lighter parts, which must not burn out.
    return min(max(_BRIGHTNESS / max(level, 1), 1), _MOST_GAIN)


def brightened(view: Image, black: int, gain: float | None = None) -> Image:
    """Give a uint8 view with black at 0, so that a dim face or a dark one is seen as well as any."""
    gain = gain or gain_for(view, black)
    return cv2.addWeighted(view, gain, view, 0, -gain * black)
