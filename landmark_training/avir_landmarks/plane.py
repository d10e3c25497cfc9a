"""One channel of a picture, sampled in upright coordinates without turning the whole picture."""

from dataclasses import dataclass
from math import ceil, floor

import cv2
import numpy as np

from avir_landmarks.shape import Image, Matrix

# Bilinear sampling begins to alias once it steps over this many source pixels.
_LONGEST_STEP = 1.5


@dataclass(frozen=True, slots=True)
class Plane:
    pixels: Image
    to_upright: Matrix
    """From `pixels` to the upright, un-mirrored picture with square pixels."""
    size: tuple[int, int]
    """Width and height of that upright picture."""
    black: int = 0
    """The value that this channel has in a black picture."""

    @classmethod
    def of(cls, pixels: Image) -> "Plane":
        """A plane from an array that is upright already."""
        return cls(pixels, np.eye(3), (pixels.shape[1], pixels.shape[0]))

    def sample(self, to_output: Matrix, size: tuple[int, int], black_border: bool = False) -> Image:
        """Warp to `size`. Beyond the picture comes its edge repeated, or black."""
        matrix = to_output @ self.to_upright
        pixels = self.pixels
        (a, b, _), (c, d, _), _ = matrix.tolist()
        step = abs(a * d - b * c) ** -0.5
        if step >= _LONGEST_STEP:
            pixels, matrix = _shrunk(pixels, matrix, size, step)
        border = cv2.BORDER_CONSTANT if black_border else cv2.BORDER_REPLICATE
        return cv2.warpAffine(pixels, matrix[:2], size, borderMode=border, borderValue=(self.black,))


def _shrunk(pixels: Image, matrix: Matrix, size: tuple[int, int], step: float) -> tuple[Image, Matrix]:
    """Average down the part of `pixels` that the output needs. Halving is OpenCV's fastest filter."""
    halvings = int(step / _LONGEST_STEP).bit_length()
    block = 1 << halvings
    spans = []
    inverse = cv2.invertAffineTransform(matrix[:2]).tolist()
    for (per_x, per_y, origin), length in zip(inverse, pixels.shape[1::-1], strict=True):
        middle = (origin + (per_x * size[0] + per_y * size[1]) / 2) / block
        reach = (abs(per_x) * size[0] + abs(per_y) * size[1]) / 2 / block + 2
        # Whole blocks of the source's own grid, so that a moving crop does not shimmer.
        spans.append(
            (max(floor(middle - reach), 0) * block, min(ceil(middle + reach), length // block) * block)
        )
    (left, right), (top, bottom) = spans
    if left >= right or top >= bottom:
        return pixels, matrix
    part = pixels[top:bottom, left:right]
    for _ in range(halvings):
        part = cv2.resize(part, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    centre = (block - 1) / 2
    return part, matrix @ np.array([[block, 0, left + centre], [0, block, top + centre], [0, 0, 1]])
