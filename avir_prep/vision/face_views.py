"""Find the same face in a take's colour and IR pictures, with no calibration. This runs in a worker."""

from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from avir_landmarks.face_model import load_model
from avir_landmarks.fitting import Matches
from avir_landmarks.plane import Plane
from avir_landmarks.rig import Rig
from avir_landmarks.shape import POINT_COUNT, Points, to_xy
from avir_landmarks.track import Tracker
from avir_landmarks.transfer import FEATURES, depth_at, depth_from_size, lighting_quality
from avir_prep.corpus import Take
from avir_prep.media.streams import FrameSet
from avir_prep.media.take_reader import TakeReader
from avir_prep.vision.views import CalibrationView, make_view

_FRAMES_AN_EXPOSURE = 6


def survey_take(take: Take, model: Path, exposures: int = 3) -> list[CalibrationView]:
    """Give up to that many views of the face from a take's first frames, if it has both colour and IR."""
    reader = TakeReader(take, frames_for_white=_FRAMES_AN_EXPOSURE * exposures)
    frame_sets = reader.frame_sets(30, depth=True) if len(reader.streams) == 2 else iter(())
    runs = (list(islice(frame_sets, _FRAMES_AN_EXPOSURE)) for _ in range(exposures))
    views = (_view(take.id, run, reader, model) for run in runs if run)
    return [view for view in views if view]


def _view(name: str, run: list[FrameSet], reader: TakeReader, model: Path) -> CalibrationView | None:
    colour = _long_exposure([frame_set.frames["rgb"].picture.luma for frame_set in run])
    infrared = _long_exposure([reader.visible_ir(frame_set.frames["ir"]) for frame_set in run])
    in_ir = _face(infrared, model)
    in_rgb = None if in_ir is None else _face(colour, model)
    if in_ir is None or in_rgb is None:
        return None
    middle = run[len(run) // 2]
    measured = depth_at(middle.depth.picture.infrared, in_ir) if middle.depth else None
    rig = reader.sensor.rig if reader.sensor else Rig.guessed(colour.size[0], infrared.size)
    guess = np.full(POINT_COUNT, depth_from_size(in_rgb, rig.colour_focal))
    depth = guess if measured is None else measured
    matches = Matches(to_xy(in_rgb)[FEATURES], to_xy(in_ir)[FEATURES], depth[FEATURES], measured is not None)
    well_lit = lighting_quality(middle.frames["rgb"].picture.luma, in_rgb) >= 1
    return make_view(name, matches, infrared, rig, well_lit)


def _long_exposure(planes: list[Plane]) -> Plane:
    """Average and brighten the planes, which brings a face out of a nearly black picture."""
    total = planes[0].pixels.astype(np.uint16)
    for plane in planes[1:]:
        total += plane.pixels
    total -= np.minimum(total, planes[0].black * len(planes))
    gain = 235 / max(float(np.percentile(total[::8, ::8], 99.5)), 1)
    return Plane(cv2.convertScaleAbs(total, alpha=gain), planes[0].to_upright, planes[0].size)


def _face(plane: Plane, model: Path) -> Points | None:
    """Give the points of the only face. With several, the two cameras' might be different people's."""
    (scene,) = Tracker(load_model(model), 30).push(plane)
    return scene[0].points if len(scene) == 1 else None
