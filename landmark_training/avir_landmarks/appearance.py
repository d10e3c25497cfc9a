"""Quick looks at the pixels under a set of landmarks: the predictor gives points on anything."""

import cv2
import numpy as np

from avir_landmarks.shape import Image, Points, Similarity, face_pose, mouth_centre

_PORTRAIT_SIDE = 48
_PORTRAIT_RADIUS = 18


def portrait(patch: Image, points: Points) -> Image:
    """The inner face, upright and of a fixed size, with fine detail and broad shading taken out."""
    pose = face_pose(points)
    halved = cv2.resize(patch, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    to_portrait = Similarity.placing(
        pose.shift / 2, _PORTRAIT_SIDE / 2 * (1 + 1j), 2 * _PORTRAIT_RADIUS / pose.factor
    )
    size = _PORTRAIT_SIDE, _PORTRAIT_SIDE
    face = cv2.warpAffine(halved, to_portrait.matrix()[:2], size, borderMode=cv2.BORDER_REPLICATE)
    detail = cv2.subtract(face, cv2.blur(face, (13, 13)), dtype=cv2.CV_32F).ravel()
    return detail / (float(detail @ detail) ** 0.5 + 1e-6)


def likeness(one: Image, other: Image) -> float:
    """The correlation of two portraits, from -1 to 1."""
    return float(one @ other)


def lip_contrast(patch: Image, points: Points, radius: float) -> float:
    """How much darker the mouth's darkest row is than the skin both above and below it, from 0 to 1.

    `patch` shows the face upright. Grey, smeared or masked pictures have no such row, though the
    detector may still take them for faces.
    """
    centre = mouth_centre(points)
    top, bottom = (max(round(centre.imag + side * 0.6 * radius), 0) for side in (-1, 1))
    left, right = (max(round(centre.real + side * 0.45 * radius), 0) for side in (-1, 1))
    mouth = patch[top:bottom, left:right]
    if not mouth.size:
        return 0
    rows = cv2.reduce(mouth, 1, cv2.REDUCE_AVG, dtype=cv2.CV_32F).ravel()
    banks = np.minimum(np.maximum.accumulate(rows), np.maximum.accumulate(rows[::-1])[::-1])
    return float((banks - rows).max() / (banks.max() + 1))
