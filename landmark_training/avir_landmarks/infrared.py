"""Define the one mapping from 16-bit infrared to 8 bits."""

import cv2
import numpy as np

from avir_landmarks.shape import Image

MAPPING = "255 * sqrt(value / white); white is 1.3 times the 99th percentile of unsaturated pixels"
SATURATED = 65000
_WHITE_PERCENTILE = 99
_HEADROOM = 1.3


def white_level(frame: Image) -> float:
    """Choose the value of an (H, W) uint16 frame to show as white.

    A near face is the brightest large thing in an actively lit picture.
    """
    values = frame[::2, ::2]
    unsaturated = values[values < SATURATED]
    bright = float(np.percentile(unsaturated, _WHITE_PERCENTILE)) if unsaturated.size else SATURATED
    return min(max(_HEADROOM * bright, 1), 65535)


def to_8_bits(frames: Image, white: float | None) -> Image:
    """Map uint16 IR of shape (..., H, W) to uint8, with `white` as 255.

    The sensor is linear, and a square root gives the tones of an ordinary camera. A take with no white level
    came from 8 bits and was only scaled up, so it is scaled down again.
    """
    if not white:
        return (frames >> 8).astype(np.uint8)
    rows = frames.reshape(-1, frames.shape[-1]).astype(np.float32)
    return cv2.convertScaleAbs(cv2.sqrt(rows), alpha=255 / white**0.5).reshape(frames.shape)
