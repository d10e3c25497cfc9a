"""Run MediaPipe's face detector and face mesh on LiteRT, and turn the mesh into 68 points."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from math import atan2, ceil, degrees
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

from avir_landmarks.face_model import Box, Fit, brightened
from avir_landmarks.model_file import DETECTOR, MESH
from avir_landmarks.plane import Plane
from avir_landmarks.shape import OUTER_EYE_CORNERS, POINT_COUNT, Image, Points, Similarity, from_xy

VERTEX_COUNT = 468
WEIGHTS = Path(__file__).with_name("mesh_points.csv")
"""Each row has a point, a vertex and that vertex's weight in it. A point's weights sum to 1."""

_SIDE = 192  # Of both networks' input.
_ANCHORS_ACROSS = 48
_FACE_SIDE = _SIDE / 1.5
_JAW_AND_BROWS = slice(31)  # With the ridge of the nose, which stands out in profile.
_FOREHEAD = 0.23  # Of the height from the brows to the chin.
_TILE_SHARE, _TILE_STEP = 0.4, 0.75  # Of the picture's longer side, and of a tile.
# The detector only proposes faces, so it may be lenient. The mesh gives 15 or more for most faces,
# about 0 for a blurred profile, and -7 for no face.
_LEAST_DETECTION_LOGIT, _CLEAR_DETECTION_LOGIT = -0.7, 0.3
_NO_FACE_LOGIT, _LOGITS_A_CONFIDENCE = -6, 3
_EYE_CORNERS_AND_NOSE = [33, 263, 1]


class MeshModel:
    """The default face model. `folder` holds the two .tflite files."""

    def __init__(self, folder: Path) -> None:
        self._detector, self._mesh = _Network(folder / DETECTOR), _Network(folder / MESH)
        points, vertices, weights = np.loadtxt(WEIGHTS, delimiter=",", skiprows=1, unpack=True)
        self._to_points = np.zeros((POINT_COUNT, VERTEX_COUNT), np.float32)
        self._to_points[points.astype(int), vertices.astype(int)] = weights
        self._to_points /= self._to_points.sum(1, keepdims=True)  # The file's weights are rounded.

    def detect(self, plane: Plane, closely: bool) -> list[Box]:
        """Find faces of about a twentieth of the picture's longer side, or `closely` a fiftieth."""
        width, height = plane.size
        whole = Box(complex(width - 1, height - 1) / 2, max(width, height))
        views = list(_tiles(width, height)) if closely else [whole]
        scored = [found for view in views for found in self._detect_in(plane, view)]
        is_clear = any(logit > _CLEAR_DETECTION_LOGIT for logit, _ in scored)
        if not (closely or is_clear) and whole.side < 1.5 * min(width, height):
            # The detector was trained on distant faces, and misjudges one that fills the picture.
            scored += self._detect_in(plane, Box(whole.centre, 2 * whole.side))
        boxes: list[Box] = []
        for _, box in sorted(scored, key=lambda found: -found[0]):
            if not any(box.holds(better) for better in boxes):
                boxes.append(box)
        return boxes

    def box_around(self, points: Points) -> Box:
        """Give the upright square that just holds the face, from its forehead to its chin."""
        eye_line = points.item(OUTER_EYE_CORNERS[1]) - points.item(OUTER_EYE_CORNERS[0]) or 1
        tilt = eye_line / abs(eye_line)
        outline = (points[_JAW_AND_BROWS] / tilt).tolist()
        across, down = [point.real for point in outline], [point.imag for point in outline]
        left, right, top, bottom = min(across), max(across), min(down), max(down)
        top -= _FOREHEAD * (bottom - top)
        return Box(complex(left + right, top + bottom) / 2 * tilt, max(right - left, bottom - top), tilt)

    def fit(self, plane: Plane, box: Box) -> Fit | None:
        """Find the points of the face in that box, or give None if the mesh sees no face."""
        vertices, to_view, logit = self.vertices(plane, box)
        if logit < _NO_FACE_LOGIT or (logit < 0 and not self._is_detected(plane, box)):
            return None
        # The nose points forwards from between the eyes, and the view has those eyes level.
        left, right, nose = vertices[_EYE_CORNERS_AND_NOSE]
        sideways, _, depth = (nose - (left + right) / 2).tolist()
        turn = degrees(atan2(abs(sideways), -depth))
        return Fit(
            to_view.inverse()(from_xy(self._to_points @ vertices[:, :2])),
            turn,
            1 + logit / _LOGITS_A_CONFIDENCE,
        )

    def vertices(self, plane: Plane, box: Box) -> tuple[NDArray[np.float32], Similarity, float]:
        """Give the (468, 3) vertices in a view of the box, the map into that view, and a face's logit."""
        to_view = box.to_view(_FACE_SIDE, _SIDE)
        view = brightened(plane.sample(to_view.matrix(), (_SIDE, _SIDE)), plane.black)
        vertices, logit = self._mesh.run(view, 1 / 255, 0)
        # The networks count from the corner of the first pixel, and not from its centre.
        return vertices.reshape(VERTEX_COUNT, 3) - 0.5, to_view, logit.item()

    def _is_detected(self, plane: Plane, box: Box) -> bool:
        return any(box.holds(own) for _, own in self._detect_in(plane, Box(box.centre, 4 * box.side)))

    def _detect_in(self, plane: Plane, part: Box) -> Iterator[tuple[float, Box]]:
        to_view = part.to_view(_SIDE, _SIDE)
        view = plane.sample(to_view.matrix(), (_SIDE, _SIDE), outside=plane.black)
        brightest = max(cv2.minMaxLoc(cv2.blur(view, (5, 5)))[1] - plane.black, 32)
        boxes, logits = self._detector.run(view, 2 / brightest, -1 - 2 * plane.black / brightest)
        to_picture, stride = to_view.inverse(), _SIDE / _ANCHORS_ACROSS
        for anchor in np.flatnonzero(logits > _LEAST_DETECTION_LOGIT).tolist():
            # The box's centre and size, then the two eyes, the nose and the mouth, from the anchor.
            offset, size, left_eye, right_eye, _, mouth = from_xy(
                boxes[0, anchor, :12].reshape(6, 2)
            ).tolist()
            row, column = divmod(anchor, _ANCHORS_ACROSS)
            centre = stride * complex(column + 0.5, row + 0.5) + offset - (0.5 + 0.5j)
            # In profile the eyes alone say little of the tilt.
            across = right_eye - left_eye + (mouth - (left_eye + right_eye) / 2) / 1j or 1
            side = max(size.real, size.imag, 1) * abs(to_picture.factor)
            yield logits.item(anchor), Box(to_picture(centre), side, across / abs(across))


def _tiles(width: int, height: int) -> Iterator[Box]:
    side = _TILE_SHARE * max(width, height)

    def centres(length: int) -> list[float]:
        room = max(length - side, 0)
        return list(np.linspace(length - room, length + room, ceil(room / (_TILE_STEP * side)) + 1) / 2)

    for y in centres(height):
        for x in centres(width):
            yield Box(complex(x, y), side)


class _Network:
    def __init__(self, path: Path) -> None:
        with _silenced():  # LiteRT announces its accelerator, and has no setting to stop that.
            self._interpreter = Interpreter(model_content=path.read_bytes(), num_threads=1)
            self._interpreter.allocate_tensors()
        self._input = self._interpreter.tensor(self._interpreter.get_input_details()[0]["index"])
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()]

    def run(self, view: Image, scale: float, offset: float) -> list[Any]:
        """Give the outputs for a uint8 view, whose scaled brightness goes into all three colours."""
        levels = cv2.addWeighted(view, scale, view, 0, offset, dtype=cv2.CV_32F)
        cv2.cvtColor(levels, cv2.COLOR_GRAY2RGB, self._input()[0])
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index) for index in self._outputs]


@contextmanager
def _silenced() -> Iterator[None]:
    with Path(os.devnull).open("wb") as nowhere:
        standard_error = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(standard_error, 2)
            os.close(standard_error)
