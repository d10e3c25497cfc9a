"""Tone-map HLG and PQ video, as phones record it, to the look of ordinary video.

The curves are those of ITU-R BT.2100. As BT.2408 advises, 203 nits is the white of a sheet of paper.
Brighter light is squeezed into the top few levels, so that a sunlit face keeps some detail.
"""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from avir_landmarks.shape import Image

PQ, HLG = 16, 18
"""These are FFmpeg's numbers for the two transfer curves."""
BT2020 = 9

_WHITE_NITS = 203
_HLG_PEAK_NITS, _HLG_GAMMA = 1000, 1.2
_KNEE = 0.75  # Of white. Dimmer light is left as it is.
_DISPLAY_GAMMA = 2.4
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)


def tone_map(rgb: Image, curve: int, primaries: int) -> Image:
    """Turn (H, W, 3) uint16 RGB with that curve into uint8 RGB for an ordinary display."""
    light = _light_table(curve)[rgb >> 4]
    if primaries == BT2020:
        light = np.asarray(cv2.transform(light, _BT2020_TO_BT709), np.float32)
    return _to_levels(light)


@cache
def luma_table(curve: int, is_full_range: bool) -> Image:
    """Give the full-range level for each 8-bit luma value, as `tone_map` gives it for greys."""
    levels = np.arange(256)
    signal = levels / 255 if is_full_range else np.clip((levels - 16) / 219, 0, 1)
    return _to_levels(_light_table(curve)[np.rint(signal * 4095).astype(int)])


@cache
def _light_table(curve: int) -> NDArray[np.float32]:
    """Give the light that each 12-bit value stands for, with white as 1."""
    signal = np.linspace(0, 1, 4096)
    if curve == PQ:
        root = signal ** (1 / 78.84375)
        nits = 10_000 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.15930176)
    else:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        nits = _HLG_PEAK_NITS * np.where(signal <= 0.5, signal**2 / 3, bright) ** _HLG_GAMMA
    return np.asarray(nits / _WHITE_NITS, np.float32)


def _to_levels(light: NDArray[np.float32]) -> Image:
    excess = np.maximum(light - _KNEE, 0) / (1 - _KNEE)
    squeezed = np.clip(light, 0, _KNEE) + (1 - _KNEE) * excess / (1 + excess)
    return np.asarray(np.rint(255 * squeezed ** (1 / _DISPLAY_GAMMA)), np.uint8)
