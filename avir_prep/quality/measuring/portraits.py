"""Cut small upright pictures of a face, and read its skin and its focus from them."""

import cv2
import numpy as np

from avir_landmarks.shape import POINT_COUNT, Image, Matrix, Points, Similarity, to_xy

SIZE = 72, 90
"""The width and height of a portrait, in which the outer eye corners are 48 pixels apart."""
LIT_AREA = np.s_[20:68, 16:56]
"""The cheeks, nose and lips of a portrait."""
_EYES_APART, _BETWEEN_EYES = 48, 35.5 + 14j
_EYE_AREA = np.s_[4:26, 8:64]

_EYES_A_NOSE = 1.75  # A frontal face's eye corners are at least this many nose lengths apart.

AROUND = 24
"""`skin` has this many places in each of its rings round the lips, and in each of its rows by the eyes."""
RINGS = 3


def _between(inner: list[int], outer: list[int], shares: tuple[float, ...]) -> Matrix:
    """Give the weights of the 68 points in rows of places that lie between two lines of them."""
    lines = []
    for numbers in inner, outer:
        corners, steps = np.eye(POINT_COUNT)[numbers], np.linspace(0, len(numbers) - 1, AROUND)
        lines.append(np.array([np.interp(steps, np.arange(len(numbers)), own) for own in corners.T]).T)
    return np.concatenate([lines[0] + share * (lines[1] - lines[0]) for share in shares])


_SKIN = np.concatenate(
    [
        _between([*range(48, 60), 48], [3, 2, 31, 33, 35, 14, 13, 11, 9, 8, 7, 5, 3], (0.2, 0.38, 0.56)),
        _between([36, 41, 40, 28, 47, 46, 45], [2, 2, 31, 30, 35, 14, 14], (0.25, 0.5)),
    ]
).astype(np.float32)


def eye_frame(points: Points) -> Similarity:
    """Give the map from a face with its eye corners at -0.5 and 0.5 to this one.

    A turned face's eyes seem closer, so its nose gives its size.
    """
    left, right, nose = points.item(36), points.item(45), points.item(33)
    between, across = (left + right) / 2, right - left or 1
    return Similarity(across * max(_EYES_A_NOSE * ((nose - between) / across).imag, 1), between)


def to_portrait(face: Similarity) -> Similarity:
    """Give the map from the picture into a portrait, for a face's `eye_frame`."""
    return Similarity.placing(face.shift, _BETWEEN_EYES, _EYES_APART / face.factor)


def skin(portrait: Image, points: Points) -> Image:
    """Give the brightness of three rings round the lips and two rows under the eyes, as (5, 24).

    The places go with the 68 `points`, so each stays on its own piece of skin as the head and jaw move.
    """
    places = (_SKIN @ to_xy(points)).reshape(-1, AROUND, 2)
    return cv2.remap(
        cv2.blur(portrait, (3, 3)), places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )


def sharpness(portrait: Image) -> float:
    """Weigh fine detail against coarser at the eyes, where every face has sharp edges."""
    levels: list[Image] = [portrait[:32].astype(np.float32)]
    for sigma, side in (0.8, 5), (1.6, 9), (3.2, 19):
        levels.append(cv2.GaussianBlur(levels[-1], (side, side), sigma))
    fine, medium, coarse = (level[_EYE_AREA] for level in levels[1:])
    return cv2.norm(fine, medium) / (cv2.norm(medium, coarse) + 1e-3)
