"""Define the 68-point face, and the plane geometry done on it.

Points are complex numbers, x + iy, with the centre of the top-left pixel at 0. A rotation with a
uniform scale is then one multiplication, which keeps the work done for every frame small.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.complexfloating[Any, Any]]
Matrix = NDArray[np.float64]
Image = NDArray[Any]

POINT_COUNT = 68
INNER_FACE = slice(17, 68)
NOSE_AND_EYES = slice(27, 48)
MOUTH = slice(48, 68)
OUTER_EYE_CORNERS = (36, 45)


def to_xy(points: Points) -> NDArray[np.float32]:
    """Turn (..., N) complex points into (..., N, 2) float32, x then y."""
    return points.astype(np.complex64)[..., None].view(np.float32)


def from_xy(xy: NDArray[Any]) -> Points:
    """Turn (..., N, 2) points, x then y, into (..., N) complex64."""
    return np.ascontiguousarray(xy, np.float32).view(np.complex64)[..., 0]


def centroid(points: Points) -> complex:
    """Give the mean of (N,) points."""
    return complex(np.add.reduce(points)) / len(points)


def mouth_centre(points: Points) -> complex:
    """Give the mean of the mouth's 20 points, from a face's 68."""
    return centroid(points[MOUTH])


def eye_distance(points: Points) -> float:
    """Give the distance between a face's outer eye corners, in pixels."""
    return abs(complex(points[OUTER_EYE_CORNERS[1]] - points[OUTER_EYE_CORNERS[0]]))


class Similarity(NamedTuple):
    """A similarity is the map z -> factor * z + shift: rotation, uniform scale and translation."""

    factor: complex
    shift: complex

    @classmethod
    def placing(cls, point: complex, at: complex, factor: complex) -> Similarity:
        """Give the map that turns and scales by `factor`, and takes `point` to `at`."""
        return cls(factor, at - factor * point)

    @classmethod
    def fit(cls, source: Points, target: Points) -> Similarity:
        """Find the least-squares map from `source` to `target`, both (N,)."""
        centre = centroid(source)
        centred = source - centre
        factor = complex(np.vdot(centred, target) / np.vdot(centred, centred))
        return cls.placing(centre, centroid(target), factor)

    def __call__(self, points: Any) -> Any:
        """Map one complex point, or an array of them."""
        return self.factor * points + self.shift

    def inverse(self) -> Similarity:
        """Give the map that undoes this one."""
        return Similarity(1 / self.factor, -self.shift / self.factor)

    def matrix(self) -> Matrix:
        """Give the map as a (3, 3) float64 matrix that acts on (x, y, 1)."""
        a, b = self
        return np.array([[a.real, -a.imag, b.real], [a.imag, a.real, b.imag], [0, 0, 1]])


def face_pose(points: Points) -> Similarity:
    """Give the map from an upright face of radius 1, centred on 0, to this one.

    The radius is the root-mean-square distance of the inner face's points from their centre: about
    0.54 of the outer eye distance.
    """
    centre = centroid(points[INNER_FACE])
    centred = points[INNER_FACE] - centre
    radius = (np.vdot(centred, centred).real / len(centred)) ** 0.5
    eye_line = complex(points[OUTER_EYE_CORNERS[1]] - points[OUTER_EYE_CORNERS[0]]) or 1
    return Similarity(complex(radius * eye_line / abs(eye_line)), centre)
