"""Find matching points in colour and IR pictures of a checkerboard."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from avir_landmarks.fitting import Matches
from avir_landmarks.shape import Image

_SEARCH = cv2.CALIB_CB_NORMALIZE_IMAGE | cv2.CALIB_CB_EXHAUSTIVE


def board_size(pictures: Iterable[Image]) -> tuple[int, int]:
    """Count the board's inner corners along its longer and its shorter side.

    An open search often finds only a part of a board, so the pictures vote.
    """
    votes: Counter[tuple[int, int]] = Counter()
    for grey in pictures:
        found, _, layout = cv2.findChessboardCornersSBWithMeta(
            _enlarged(grey), (3, 4), _SEARCH | cv2.CALIB_CB_LARGER
        )
        if found:
            votes[max(layout.shape), min(layout.shape)] += layout.size
    return max(votes, key=votes.__getitem__, default=(3, 4))


def find_corners(grey: Image, size: tuple[int, int]) -> NDArray[Any] | None:
    """Find a board's inner corners as (N, 2) pixels, or give None if it is not seen."""
    enlarged = _enlarged(grey)
    found, corners = cv2.findChessboardCornersSB(enlarged, size, flags=_SEARCH)
    if not found:
        return None
    return (corners.reshape(-1, 2) + 0.5) * len(grey) / len(enlarged) - 0.5


def _enlarged(grey: Image) -> Image:
    """Enlarge a small picture, since the squares are only a few IR pixels wide."""
    return cv2.resize(grey, None, fx=3, fy=3) if grey.shape[1] < 800 else grey


def match_view(rgb: NDArray[Any], ir: NDArray[Any], depth: Image) -> Matches:
    """Pair a board's (N, 2) corners in colour and IR, and read their depths from (H, W) millimetres.

    Raise ValueError if the corners do not correspond, or the board has no depth.
    """
    if len(rgb) != len(ir):
        raise ValueError(f"{len(rgb)} corners in colour, and {len(ir)} in IR")
    # The two lists may start at different corners, so pair them by their place on the board.
    first, second = ((points - points.mean(0)) / points.std(0) for points in (rgb, ir))
    nearest = np.linalg.norm(first[:, None] - second, axis=2).argmin(1)
    if len(set(nearest)) != len(ir):
        raise ValueError("its corners in colour and in IR do not form the same pattern")
    return Matches(rgb, ir[nearest], _plane_depth(ir[nearest], depth))


def _plane_depth(corners: NDArray[Any], depth: Image) -> NDArray[Any]:
    """White squares can have no depth, so fit the board's plane, on which 1/depth is linear."""
    board = np.zeros(depth.shape, np.uint8)
    cv2.fillConvexPoly(board, cv2.convexHull(np.rint(corners).astype(np.int32)), (1,))
    rows, columns = np.nonzero(board.astype(bool) & (depth > 0))
    if len(rows) < 50:
        raise ValueError("the board has no depth")
    design = np.column_stack([columns, rows, np.ones(len(rows))])
    inverse_depth = 1 / depth[rows, columns]
    kept = np.ones(len(rows), bool)
    for _ in range(3):
        plane = np.linalg.lstsq(design[kept], inverse_depth[kept])[0]
        residuals = np.abs(design @ plane - inverse_depth)
        kept = residuals <= 3 * np.median(residuals)
    return np.asarray(1 / (corners @ plane[:2] + plane[2]))
