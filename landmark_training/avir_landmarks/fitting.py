"""Fit a calibration to points seen by both cameras, and measure it on points that it has not seen."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from avir_landmarks.calibration import Calibration, Method
from avir_landmarks.errors import LandmarkError
from avir_landmarks.rig import Rig
from avir_landmarks.shape import Similarity, from_xy

FEWEST_POINTS = 8
_ROUNDS = 8
_FOLDS = 14
# Points at one distance say nothing of the parallax, so the rig's own baseline counts for a little.
_BASELINE_DOUBT, _UNKNOWN_BASELINE_MM = 0.1, 200


class Matches(NamedTuple):
    """Matches are points seen by both cameras, such as one view of a board or one take's faces.

    `rgb` and `ir` are (N, 2) pixels, and `depth_mm` is (N,).
    """

    rgb: NDArray[Any]
    ir: NDArray[Any]
    depth_mm: NDArray[Any]
    depth_measured: bool = True
    """If this is false, the depth is a guess, and the whole group may be nearer or further."""


def joined(groups: Sequence[Matches]) -> Matches:
    """Join groups into one, whose depth counts as measured only if it is in all of them."""
    rgb, ir, depth_mm, measured = zip(*groups, strict=True)
    return Matches(np.concatenate(rgb), np.concatenate(ir), np.concatenate(depth_mm), all(measured))


def fit(groups: Sequence[Matches], rig: Rig, method: Method = "depth") -> Calibration:
    """Fit a calibration by least squares, in which stray points count for less."""
    rgb, ir, depth = (column.astype(float) for column in joined(groups)[:3])
    if len(rgb) < FEWEST_POINTS or np.linalg.svd(rgb - rgb.mean(0), compute_uv=False)[1] < len(rgb) ** 0.5:
        raise LandmarkError(f"A calibration needs at least {FEWEST_POINTS} points, not all on one line.")
    weights = np.ones(len(rgb))
    if method == "depth" and not (rig.baseline_mm or any(group.depth_measured for group in groups)):
        return _fit_loose(groups, rig)
    for _ in range(_ROUNDS):
        if method == "offset":
            calibration = _fit_offset(rgb, ir, weights)
        else:
            calibration = _fit_depth(rgb, ir, depth, weights, rig)
            depth = np.concatenate([_best_depth(calibration, group) for group in groups])
        residuals = np.linalg.norm(calibration.rgb_to_ir(rgb, depth) - ir, axis=1)
        weights = (1 + (residuals / (2.5 * np.median(residuals) + 1e-6)) ** 2) ** -0.5
    return structs.replace(calibration, ir_focal=rig.ir_focal)


def errors(calibration: Calibration, group: Matches) -> NDArray[Any]:
    """Give the (N, 2) offsets of the mapped colour points from the IR points, in IR pixels."""
    misses = np.asarray(calibration.rgb_to_ir(group.rgb, _best_depth(calibration, group)) - group.ir)
    return misses - misses.mean(0) if calibration.method == "loose" else misses


def held_out_errors(groups: Sequence[Matches], rig: Rig, method: Method) -> NDArray[Any]:
    """Give each point's error, as (N,) IR pixels, under a fit that left its group out.

    The array is empty if there is only one group.
    """
    folds = min(len(groups), _FOLDS)
    if folds < 2:
        return np.zeros(0)
    found = []
    for fold in range(folds):
        training = [group for number, group in enumerate(groups) if number % folds != fold]
        calibration = fit(training, rig, method)
        found += [errors(calibration, group) for group in groups[fold::folds]]
    return np.asarray(np.linalg.norm(np.concatenate(found), axis=1))


def _best_depth(calibration: Calibration, group: Matches) -> NDArray[Any]:
    parallax = np.array(calibration.parallax)
    if group.depth_measured or not parallax.any():
        return group.depth_mm
    residual = np.median(group.ir - calibration.rgb_to_ir(group.rgb, group.depth_mm), axis=0)
    inverse_depth = 1 / group.depth_mm
    # A guess from a face's size is not out by more than this.
    return np.asarray(
        1
        / np.clip(
            inverse_depth + residual @ parallax / (parallax @ parallax),
            0.75 * inverse_depth,
            1.33 * inverse_depth,
        )
    )


def _fit_depth(
    rgb: NDArray[Any], ir: NDArray[Any], depth: NDArray[Any], weights: NDArray[Any], rig: Rig
) -> Calibration:
    scale = _fit_offset(rgb, ir, weights).matrix[0][0]
    usual = np.array(rig.baseline_mm or (0, 0)) * scale * rig.colour_focal
    doubt = _BASELINE_DOUBT * np.linalg.norm(usual) or _UNKNOWN_BASELINE_MM * scale * rig.colour_focal
    design, pull = np.column_stack([rgb, np.ones(len(rgb)), 1 / depth]) * weights[:, None], 1 / doubt
    solution = np.linalg.lstsq(
        np.vstack([design, [0, 0, 0, pull]]), np.vstack([ir * weights[:, None], pull * usual])
    )[0]
    across, down = solution[:3].T.tolist()
    return Calibration((tuple(across), tuple(down)), tuple(solution[3].tolist()))


def _fit_loose(groups: Sequence[Matches], rig: Rig) -> Calibration:
    """Fit one turn and scale to the shapes of the faces, wherever each one lies."""
    rgb, ir = (
        np.concatenate([points - points.mean(0) for points in column])
        for column in ([group.rgb for group in groups], [group.ir for group in groups])
    )
    turn = Similarity.fit(from_xy(rgb), from_xy(ir)).factor
    linear, whole = np.array([[turn.real, -turn.imag], [turn.imag, turn.real]]), joined(groups)
    across, down = np.column_stack([linear, np.median(whole.ir - whole.rgb @ linear.T, 0)]).tolist()
    return Calibration((tuple(across), tuple(down)), (0, 0), "loose", ir_focal=rig.ir_focal)


def _fit_offset(rgb: NDArray[Any], ir: NDArray[Any], weights: NDArray[Any]) -> Calibration:
    """Fit by the thesis's method: one scale and one offset, whatever the distance."""
    rgb_centre, ir_centre = (np.average(points, 0, weights**2) for points in (rgb, ir))
    spread = (rgb - rgb_centre) * weights[:, None]
    scale = float(np.vdot(spread, (ir - ir_centre) * weights[:, None]) / np.vdot(spread, spread))
    x, y = (ir_centre - scale * rgb_centre).tolist()
    return Calibration(((scale, 0, x), (0, scale, y)), (0, 0), "offset")
