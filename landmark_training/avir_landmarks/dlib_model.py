"""Run dlib's face detector and 68-point predictor."""

import os
from contextlib import suppress
from math import atan, degrees
from pathlib import Path
from typing import Any

import dlib
import numpy as np

from avir_landmarks.errors import LandmarkError
from avir_landmarks.face_model import Box, Fit, brightened
from avir_landmarks.model_file import NAME, user_cache
from avir_landmarks.plane import Plane
from avir_landmarks.shape import OUTER_EYE_CORNERS, POINT_COUNT, Image, Points, Similarity, face_pose

# Where the detector typically puts its box, in face radii. The predictor was trained on such boxes.
_BOX_SIDE, _BOX_OFFSET = 3.3, 0.08j
# The predictor answers in whole pixels, so it is shown a large face.
_PREDICTOR_BOX, _PREDICTOR_VIEW = 238, 288

# The picture's shorter side for each search. The detector needs a face of about 75 pixels.
_SEARCH_SIDES, _CLOSE_SEARCH_SIDES = (300,), (480, 1080)
_MOST_ENLARGEMENT = 2.25
_SMALLEST_BOX = 80
_CLOSER_BOX, _CLOSER_VIEW, _CLOSER_LENIENCY = 130, 170, 0.3
_CONFIRMING_BOX, _CONFIRMING_VIEW, _CONFIRMING_LENIENCY = 80, 112, 0.7

_NOSE_TIP = 30
_NOSE_REACH = 0.4  # How far it stands before the eye corners, in outer eye distances.


def face_box(points: Points) -> Box:
    """Give the box that the detector would typically put around these 68 points."""
    pose = face_pose(points)
    return Box(pose(_BOX_OFFSET), _BOX_SIDE * abs(pose.factor), pose.factor / abs(pose.factor))


def rectangle(box: Box) -> Any:
    """Give a box as an upright dlib rectangle, in whole pixels."""
    x, y, half = box.centre.real, box.centre.imag, box.side / 2
    return dlib.rectangle(round(x - half), round(y - half), round(x + half), round(y + half))


def predictor_view(plane: Plane, box: Box) -> tuple[Image, Similarity]:
    """Give a face as the predictor is shown it, (288, 288) uint8, and the map into that view."""
    to_view = box.to_view(_PREDICTOR_BOX, _PREDICTOR_VIEW)
    view = plane.sample(to_view.matrix(), (_PREDICTOR_VIEW, _PREDICTOR_VIEW))
    return brightened(view, plane.black), to_view


class DlibModel:
    """dlib's frontal face detector, with the stock predictor or one that was trained for IR."""

    def __init__(self, predictor_path: Path) -> None:
        self._detector = _load_detector()
        remedy = f"Name an unpacked 68-point dlib model, such as {NAME}."
        try:
            self._predictor = _load(dlib.shape_predictor, predictor_path)
        except RuntimeError as error:
            raise LandmarkError(f"{predictor_path} is not a dlib landmark model. {remedy}") from error
        count = len(self.predict(np.zeros((8, 8), np.uint8), Box(4 + 4j, 8)))
        if count != POINT_COUNT:
            raise LandmarkError(f"{predictor_path} gives {count} points. {remedy}")

    def detect(self, plane: Plane, closely: bool) -> list[Box]:
        """Find faces of a quarter of the picture's shorter side, or `closely` a fourteenth."""
        width, height = plane.size
        sides = _CLOSE_SEARCH_SIDES if closely else _SEARCH_SIDES
        boxes: list[Box] = []
        for scale in sorted({min(side / min(width, height), _MOST_ENLARGEMENT) for side in sides}):
            view = plane.sample(Similarity(scale, 0).matrix(), (round(width * scale), round(height * scale)))
            for box, _ in self._detect_in(view, Similarity(scale, 0), 0):
                if not any(box.holds(other) for other in boxes):
                    boxes += [box] if box.side * scale > _SMALLEST_BOX else self._look_closer(plane, box)
            if boxes:
                break
        return boxes

    def box_around(self, points: Points) -> Box:
        """Give the box that the detector would typically put around these 68 points."""
        return face_box(points)

    def fit(self, plane: Plane, box: Box) -> Fit | None:
        """Find the points of the face in that box. The confidence is the detector's."""
        to_small = box.to_view(_CONFIRMING_BOX, _CONFIRMING_VIEW)
        small = plane.sample(to_small.matrix(), (_CONFIRMING_VIEW, _CONFIRMING_VIEW))
        if not (found := self._detect_in(small, to_small, _CONFIRMING_LENIENCY)):
            return None
        view, to_view = predictor_view(plane, box)
        points = to_view.inverse()(self.predict(view, Box(to_view(box.centre), _PREDICTOR_BOX)))
        left, right, nose = points[[*OUTER_EYE_CORNERS, _NOSE_TIP]].tolist()
        sideways = ((nose - left) / (right - left or 1)).real - 0.5
        confidence = (found[0][1] + _CONFIRMING_LENIENCY) / (_CONFIRMING_LENIENCY - _CLOSER_LENIENCY)
        return Fit(points, degrees(atan(abs(sideways) / _NOSE_REACH)), confidence)

    def predict(self, grey: Image, box: Box) -> Points:
        """Give the predictor's points for a box of an (H, W) uint8 picture, as (68,) complex64."""
        shape = self._predictor(np.ascontiguousarray(grey), rectangle(box))
        # Indexing is faster than iterating, which ends in a C++ exception.
        return np.array([complex(p.x, p.y) for p in map(shape.part, range(shape.num_parts))], np.complex64)

    def _look_closer(self, plane: Plane, box: Box) -> list[Box]:
        """A face may be far smaller than the smallest box, which would put its mouth on its chin."""
        to_view = box.to_view(_CLOSER_BOX, _CLOSER_VIEW)
        view = plane.sample(to_view.matrix(), (_CLOSER_VIEW, _CLOSER_VIEW))
        return [own for own, _ in self._detect_in(view, to_view, _CLOSER_LENIENCY)[:1]]

    def _detect_in(self, view: Image, to_view: Similarity, leniency: float) -> list[tuple[Box, float]]:
        """Give each face's box in the picture with its score, best first. It may fall short by `leniency`."""
        # dlib misreads strided arrays without complaint.
        found, scores, _ = self._detector.run(np.ascontiguousarray(view), 0, -leniency)
        back = to_view.inverse()
        return [
            (
                Box(
                    back(complex(r.left() + r.right(), r.top() + r.bottom()) / 2),
                    r.width() * abs(back.factor),
                ),
                score,
            )
            for r, score in zip(found, scores, strict=True)
        ]


def save(model: Any, path: Path) -> None:
    """Write a model in dlib's own format. On Windows, dlib itself cannot open a path that is not ASCII."""
    path.write_bytes(model.__getstate__()[0])


def _load(kind: Any, path: Path) -> Any:
    if str(path).isascii():  # A third quicker, in a third of the memory.
        return kind(str(path))
    model = kind.__new__(kind)
    model.__setstate__((path.read_bytes(),))
    return model


def _load_detector() -> Any:
    """Load the detector from a saved copy in 2 ms, or else unpack dlib's built-in one, which takes 0.3 s."""
    saved = user_cache() / f"face-detector-{dlib.__version__}.svm"
    with suppress(OSError, RuntimeError):
        return _load(dlib.fhog_object_detector, saved)
    detector = dlib.get_frontal_face_detector()
    with suppress(OSError, RuntimeError):  # The cache may be read-only.
        saved.parent.mkdir(parents=True, exist_ok=True)
        partial = saved.with_suffix(f".{os.getpid()}")
        save(detector, partial)
        partial.replace(saved)
    return detector
