"""Fit a calibration to points seen by both cameras, and measure it on points that it has not seen."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from avir_landmarks.calibration import BASELINE_MM, COLOUR_FOCAL, Calibration, Method
from avir_landmarks.errors import LandmarkError

FEWEST_POINTS = 8
_ROUNDS = 8
_FOLDS = 14
# Points at one distance say nothing of the parallax, so the Kinect's own counts for a little.
_PARALLAX_DOUBT = 0.1


class Matches(NamedTuple):
    """Points that belong together, such as one view of a board or one take's faces."""

    rgb: NDArray[Any]
    ir: NDArray[Any]
    depth_mm: NDArray[Any]
    depth_measured: bool = True
    """If not, the depth is a guess, and the whole group may be nearer or further."""


def joined(groups: Sequence[Matches]) -> Matches:
    rgb, ir, depth_mm, measured = zip(*groups, strict=True)
    return Matches(np.concatenate(rgb), np.concatenate(ir), np.concatenate(depth_mm), all(measured))


def fit(groups: Sequence[Matches], method: Method = "depth", colour_width: int = 1920) -> Calibration:
    """Least squares, in which stray points count for less."""
    rgb, ir, depth = (column.astype(float) for column in joined(groups)[:3])
    if len(rgb) < FEWEST_POINTS or np.linalg.svd(rgb - rgb.mean(0), compute_uv=False)[1] < len(rgb) ** 0.5:
        raise LandmarkError(f"A calibration needs at least {FEWEST_POINTS} points, not all on one line.")
    weights = np.ones(len(rgb))
    for _ in range(_ROUNDS):
        calibration = (
            _fit_offset(rgb, ir, weights)
            if method == "offset"
            else _fit_depth(rgb, ir, depth, weights, colour_width)
        )
        if method != "offset":
            depth = np.concatenate([_best_depth(calibration, group) for group in groups])
        misses = np.linalg.norm(calibration.rgb_to_ir(rgb, depth) - ir, axis=1)
        weights = (1 + (misses / (2.5 * np.median(misses) + 1e-6)) ** 2) ** -0.5
    return calibration


def errors(calibration: Calibration, group: Matches) -> NDArray[Any]:
    """(N, 2), in IR pixels."""
    return np.asarray(calibration.rgb_to_ir(group.rgb, _best_depth(calibration, group)) - group.ir)


def held_out_errors(groups: Sequence[Matches], method: Method, colour_width: int) -> NDArray[Any]:
    """Each point's distance, in IR pixels, under a fit that left its group out. Empty for one group."""
    folds, found = min(len(groups), _FOLDS), [np.zeros((0, 2))]
    for fold in range(folds if folds > 1 else 0):
        calibration = fit(
            [g for number, g in enumerate(groups) if number % folds != fold], method, colour_width
        )
        found += [errors(calibration, group) for group in groups[fold::folds]]
    return np.asarray(np.linalg.norm(np.concatenate(found), axis=1))


def _best_depth(calibration: Calibration, group: Matches) -> NDArray[Any]:
    parallax = np.array(calibration.parallax)
    if group.depth_measured or not parallax.any():
        return group.depth_mm
    miss = np.median(group.ir - calibration.rgb_to_ir(group.rgb, group.depth_mm), axis=0)
    nearness = 1 / group.depth_mm
    # A guess from a face's size is not out by more than this.
    return np.asarray(
        1 / np.clip(nearness + miss @ parallax / (parallax @ parallax), 0.75 * nearness, 1.33 * nearness)
    )


def _fit_depth(
    rgb: NDArray[Any], ir: NDArray[Any], depth: NDArray[Any], weights: NDArray[Any], colour_width: int
) -> Calibration:
    scale = _fit_offset(rgb, ir, weights).matrix[0][0]
    usual = np.array([BASELINE_MM * scale * COLOUR_FOCAL * colour_width / 1920, 0])
    design = np.column_stack([rgb, np.ones(len(rgb)), 1 / depth]) * weights[:, None]
    pull = 1 / (_PARALLAX_DOUBT * abs(usual[0]))
    solution = np.linalg.lstsq(
        np.vstack([design, [0, 0, 0, pull]]), np.vstack([ir * weights[:, None], pull * usual])
    )[0]
    across, down = solution[:3].T.tolist()
    return Calibration((tuple(across), tuple(down)), tuple(solution[3].tolist()))


def _fit_offset(rgb: NDArray[Any], ir: NDArray[Any], weights: NDArray[Any]) -> Calibration:
    """The thesis's method: one scale and one offset, whatever the distance."""
    rgb_centre, ir_centre = (np.average(points, 0, weights**2) for points in (rgb, ir))
    spread = (rgb - rgb_centre) * weights[:, None]
    scale = float(np.vdot(spread, (ir - ir_centre) * weights[:, None]) / np.vdot(spread, spread))
    x, y = (ir_centre - scale * rgb_centre).tolist()
    return Calibration(((scale, 0, x), (0, scale, y)), (0, 0), "offset")
