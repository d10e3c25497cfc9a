"""Compute the thesis's 42 features of a mouth video.

docs/exports.md gives the choices that it leaves open.
"""

from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

FEATURES_A_SECOND = 100

_SIDE = 16
_COSINES = cv2.dct(np.eye(_SIDE), flags=cv2.DCT_ROWS).T  # A row for each frequency.
# The lowest frequencies by diagonal, as (vertical, horizontal), without the first.
_KEPT = [(down, order - down) for order in range(1, 5) for down in range(order + 1)]
_BASIS = np.array([np.outer(_COSINES[down], _COSINES[across]).ravel() for down, across in _KEPT]).T


def dct_features(frames: Iterable[NDArray[np.uint8]], fps: float) -> NDArray[np.float32]:
    """Turn uint8 frames, (T, H, W) grey or (T, H, W, 3) RGB, into (100 T / fps, 42) float32.

    The columns are 14 static DCT coefficients, then their deltas, then their delta-deltas.
    """
    from scipy.interpolate import make_interp_spline  # Slow to import, and most exports need none of it.

    small = np.array([_shrunk(frame).ravel() for frame in frames])
    static = small @ _BASIS
    deviation = static.std(0)
    static = (static - static.mean(0)) / np.where(deviation > 1e-6, deviation, np.inf)

    count = max(round(len(small) * FEATURES_A_SECOND / fps), 1)
    frame_positions = np.minimum(np.arange(count) * fps / FEATURES_A_SECOND, len(small) - 1)
    static = make_interp_spline(np.arange(len(small)), static, k=min(3, len(small) - 1))(frame_positions)
    deltas = _deltas(static)
    return np.hstack([static, deltas, _deltas(deltas)], dtype=np.float32)


def _shrunk(frame: NDArray[np.uint8]) -> NDArray[Any]:
    grey = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) if frame.ndim == 3 else frame
    return cv2.resize(cv2.equalizeHist(grey), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)


def _deltas(values: NDArray[Any]) -> NDArray[Any]:
    padded = np.pad(values, ((2, 2), (0, 0)), "edge")
    return np.asarray((padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / 10)
