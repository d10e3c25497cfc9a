"""Make calibration views from a checkerboard's pictures, or from a table of measured points."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from avir_landmarks.checkerboard import board_size, find_corners, match_view
from avir_landmarks.fitting import Matches
from avir_landmarks.infrared import to_8_bits, white_level
from avir_landmarks.plane import Plane
from avir_landmarks.rig import USUAL_FOCAL, Rig
from avir_landmarks.shape import Image
from avir_prep.errors import AvirError
from avir_prep.runtime.tables import Table, read_table
from avir_prep.vision.views import CalibrationView, make_view

_COLUMNS = ["rgb_x", "rgb_y", "ir_x", "ir_y", "depth_mm"]
_FOLDS = 5
_KINECT_SCALE_WITHIN = 0.06
_KINDS = {"c": "rgb", "r": "rgb", "i": "ir", "d": "depth"}  # By the first letter of the name's last word.
_PICTURE = re.compile(
    r"(?P<view>.*?)[-_ .]?(?P<kind>colou?r|rgb|ir|infrared|depth)\.(png|jpe?g|tiff?|bmp)", re.IGNORECASE
)


def board_pictures(folder: Path) -> dict[str, dict[str, Path]]:
    """Find a folder's checkerboard pictures, by view and then by kind: "rgb", "ir" or "depth"."""
    views: dict[str, dict[str, Path]] = defaultdict(dict)
    for path in sorted(folder.glob("[!.]*")):
        if match := _PICTURE.fullmatch(path.name):
            views[match["view"]][_KINDS[match["kind"][0].lower()]] = path
    return views if any(len(own) > 1 for own in views.values()) else {}  # Or chair.jpg would be an IR view.


def board_views(pictures: dict[str, dict[str, Path]], notes: list[str]) -> list[CalibrationView]:
    """Match the board's corners in each view. A view that cannot be used adds its reason to `notes`."""

    @cache
    def size() -> tuple[int, int]:
        return board_size(
            _visible(_load(paths["ir"])) for paths in list(pictures.values())[:9] if "ir" in paths
        )

    views = []
    for name, paths in pictures.items():
        try:
            if len(paths) < 3:
                raise ValueError("it needs a colour, an IR and a depth picture")
            colour, infrared, depth = (_load(paths[kind]) for kind in ("rgb", "ir", "depth"))
            if depth.dtype != np.uint16 or depth.shape != infrared.shape:
                raise ValueError("its depth picture must be 16-bit millimetres, the size of the IR picture")
            matches = match_view(
                _corners(paths["rgb"], colour, size), _corners(paths["ir"], infrared, size), depth
            )
            plane = Plane.of(_visible(infrared))
            views.append(make_view(name, matches, plane, Rig.guessed(colour.shape[1], plane.size)))
        except ValueError as error:
            notes.append(f"Left out {name}: {error}.")
    return views


def _load(path: Path) -> Image:
    data = np.fromfile(path, np.uint8)
    picture = cv2.imdecode(data, cv2.IMREAD_ANYDEPTH) if data.size else None
    if picture is None:
        raise ValueError(f"{path.name} is not a picture")
    return picture


def _visible(picture: Image) -> Image:
    return picture if picture.dtype == np.uint8 else to_8_bits(picture, white_level(picture))


def _corners(path: Path, picture: Image, size: Callable[[], tuple[int, int]]) -> NDArray[Any]:
    """Give (N, 2) corners in pixels, from the list that iai_kinect2 saves or else from the picture."""
    listed = path.with_name(f"{path.stem}_points.yaml")
    if listed.exists() and (match := re.search(r"points:\s*\[([^\]]*)\]", listed.read_text("latin-1"))):
        return np.array(match[1].split(","), float).reshape(-1, 2)
    if (corners := find_corners(_visible(picture), size())) is None:
        raise ValueError(f"no board was found in {path.name}")
    return corners


def point_views(path: Path, notes: list[str]) -> list[CalibrationView]:
    """Read a table of matching points, and split it into a few views so that each can be held out.

    Positions are in pixels, and depths are in millimetres. Rows without a depth are
    left out, and counted in `notes`.
    """
    table = read_table(path, _COLUMNS)
    numbers = [[_number(table, line, column) for column in _COLUMNS] for line in table.rows]
    rows = np.array(numbers).reshape(-1, len(_COLUMNS))
    if missing := int((rows[:, 4] <= 0).sum()):
        notes.append(f"Left out {missing} rows that have no depth.")
    rows = np.random.default_rng(0).permutation(rows[rows[:, 4] > 0])
    if len(rows) and np.median(rows[:, 4]) < 150:
        raise AvirError(
            f"{path}: the depths are too small to be millimetres. Convert them from metres or centimetres."
        )
    blank = Plane.of(np.zeros((8, 8), np.uint8))
    groups = (rows[fold::_FOLDS] for fold in range(min(_FOLDS, len(rows))))
    return [
        make_view(f"group {number}", Matches(group[:, :2], group[:, 2:4], group[:, 4]), blank, _rig_of(rows))
        for number, group in enumerate(groups, 1)
    ]


def _rig_of(rows: NDArray[Any]) -> Rig:
    """A table does not name its sensor, but a Kinect shows in the scale between the two pictures."""
    kinect, scale = Rig.kinect(), rows[:, 3].std() / (rows[:, 1].std() or 1)
    if abs(scale * kinect.colour_focal / kinect.ir_focal - 1) < _KINECT_SCALE_WITHIN:
        return kinect
    focal = 2 * USUAL_FOCAL * float(rows[:, 0].mean())
    return Rig(focal, float(scale) * focal)


def _number(table: Table, line: int, column: str) -> float:
    cell = table.rows[line][column]
    if column == "depth_mm" and cell.lower() in ("", "nan", "na", "n/a"):
        return 0
    if column == "depth_mm" and re.fullmatch(r"[1-9][.,]\d{3}", cell):
        raise table.error(
            line, f"the depth {cell} could be metres or millimetres. Write whole millimetres, as 1250."
        )
    if not re.fullmatch(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d\d?)?", cell):
        raise table.error(
            line, f"{column} is {cell!r}. Write a plain number, with no unit or thousands separator."
        )
    return float(cell.replace(",", "."))
