"""Load and run dlib's face detector and landmark predictor. Neither may be shared between threads."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import dlib
import numpy as np

from avir_landmarks.errors import LandmarkError
from avir_landmarks.model_file import NAME, user_cache
from avir_landmarks.shape import POINT_COUNT, Image, Points


class Box(NamedTuple):
    """A box is an upright square around a face, in pixels. Its centre is x + iy."""

    centre: complex
    side: float

    def rectangle(self) -> Any:
        """Give the box as a dlib rectangle, in whole pixels."""
        x, y, half = self.centre.real, self.centre.imag, self.side / 2
        return dlib.rectangle(round(x - half), round(y - half), round(x + half), round(y + half))


class FaceModels:
    """This holds the detector and a 68-point predictor. Both take (H, W) uint8 pictures."""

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

    def detect(self, grey: Image, leniency: float = 0) -> list[Box]:
        """Find faces of about 75 pixels and more. Their scores may fall short by `leniency`."""
        # dlib misreads strided arrays without complaint.
        found, _, _ = self._detector.run(np.ascontiguousarray(grey), 0, -leniency)
        return [Box(complex(r.left() + r.right(), r.top() + r.bottom()) / 2, r.width()) for r in found]

    def predict(self, grey: Image, box: Box) -> Points:
        """Find the points of the face in `box`, as (68,) complex64 in whole pixels."""
        shape = self._predictor(np.ascontiguousarray(grey), box.rectangle())
        # Indexing is faster than iterating, which ends in a C++ exception.
        return np.array([complex(p.x, p.y) for p in map(shape.part, range(shape.num_parts))], np.complex64)


load_models = cache(FaceModels)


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
