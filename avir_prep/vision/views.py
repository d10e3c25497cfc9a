"""A view is one sight of something by both cameras: what a calibration is fitted to and drawn over."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from avir_landmarks.calibration import Calibration
from avir_landmarks.drawing import GREEN, RED, captioned, sheet, with_points
from avir_landmarks.fitting import Matches, errors, joined
from avir_landmarks.plane import Plane
from avir_landmarks.rig import Rig
from avir_landmarks.shape import Image, Similarity, centroid, from_xy

_SIDE = 260
_MOST_DRAWN = 24


class CalibrationView(NamedTuple):
    """A view holds matched points, and a close-up of the IR picture to draw them on."""

    name: str
    """Views with one name are held out together."""
    matches: Matches
    picture: Image
    to_picture: Similarity
    rig: Rig
    well_lit: bool = True


def make_view(
    name: str, matches: Matches, infrared: Plane, rig: Rig, well_lit: bool = True
) -> CalibrationView:
    """Make a view, with its close-up cut from the IR picture around the matched points."""
    points = from_xy(matches.ir)
    zoom = 0.36 * _SIDE / max(float(np.abs(points - centroid(points)).max()), 1)
    to_picture = Similarity.placing(centroid(points), _SIDE / 2 * (1 + 1j), zoom)
    picture = infrared.sample(to_picture.matrix(), (_SIDE, _SIDE), outside=0)
    return CalibrationView(name, matches, picture, to_picture, rig, well_lit)


def grouped(views: Sequence[CalibrationView]) -> list[Matches]:
    """Join the views' matches by name.

    A lone name's views stay apart, so that there is still something to hold out.
    """
    by_name: dict[tuple[str, bool], list[Matches]] = {}
    for view in views:
        by_name.setdefault((view.name, view.matches.depth_measured), []).append(view.matches)
    if len(by_name) == 1:
        return [view.matches for view in views]
    return [joined(parts) for parts in by_name.values()]


def overlay(calibration: Calibration, views: Sequence[CalibrationView]) -> bytes:
    """Draw a JPEG of the IR pictures, with their own points in red and the mapped colour points in green."""
    tiles = []
    last_by_name = {view.name: view for view in views}
    for view in list(last_by_name.values())[:_MOST_DRAWN]:
        seen, misses = from_xy(view.matches.ir), from_xy(errors(calibration, view.matches))
        marks = {RED: view.to_picture(seen), GREEN: view.to_picture(seen + misses)}
        tiles.append(
            captioned(with_points(view.picture, marks), f"{view.name}  {np.median(np.abs(misses)):.2f} px")
        )
    return sheet(tiles)
