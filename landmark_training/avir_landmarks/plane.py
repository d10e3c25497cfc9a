"""Sample one channel of a picture in upright coordinates, without turning the whole picture."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil, floor
from typing import NamedTuple

import cv2
import numpy as np

from avir_landmarks.shape import Image, Matrix

# Bilinear sampling begins to alias once it steps over this many source pixels.
_LONGEST_STEP = 1.5
_GLANCE_ROWS = 36


class Region(NamedTuple):
    """A region holds a warp, and the part of a plane that it reads."""

    rows: slice
    columns: slice
    halvings: int
    matrix: Matrix
    size: tuple[int, int]

    def warp(self, part: Image, outside: int | None = None) -> Image:
        """Warp `part`, which is these rows and columns.

        Beyond the picture comes `outside`, or its edge repeated.
        """
        for _ in range(self.halvings):  # Halving is OpenCV's fastest filter.
            part = cv2.resize(part, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        border = cv2.BORDER_REPLICATE if outside is None else cv2.BORDER_CONSTANT
        return cv2.warpAffine(part, self.matrix, self.size, borderMode=border, borderValue=(outside or 0,))


@dataclass(frozen=True)
class Plane:
    """A plane is one (H, W) channel of a picture as it is stored, with the map that sets it upright."""

    pixels: Image
    to_upright: Matrix
    """This (3, 3) matrix maps `pixels` to the upright, un-mirrored picture with square pixels."""
    size: tuple[int, int]
    """This is the width and height of that upright picture."""
    black: int = 0
    """The channel has this value in a black picture."""

    @classmethod
    def of(cls, pixels: Image) -> "Plane":
        """Make a plane from an array that is upright already."""
        return cls(pixels, np.eye(3), (pixels.shape[1], pixels.shape[0]))

    @property
    def gain(self) -> float:
        """This stretches the levels above black to the range from 0 to 255."""
        return 255 / 219 if self.black else 1

    @cached_property
    def glance(self) -> Image:
        """A grid of about 36 rows of the stored pixels, which shows cheaply how the picture changes."""
        step = max(len(self.pixels) // _GLANCE_ROWS, 1)
        return self.pixels[step // 2 :: step, step // 2 :: step].copy()

    def sample(self, to_output: Matrix, size: tuple[int, int], outside: int | None = None) -> Image:
        """Warp the upright picture by a (3, 3) matrix to `size`, which is a width and a height."""
        return self.read(self.region(to_output, size), outside)

    def read(self, region: Region, outside: int | None = None) -> Image:
        """Warp the plane through a region that was worked out before."""
        return region.warp(self.pixels[region.rows, region.columns], outside)

    def region(self, to_output: Matrix, size: tuple[int, int], alignment: int = 1) -> Region:
        """Work out what a warp to `size` reads, widened to multiples of `alignment`, a power of two."""
        (a, b, x), (c, d, y), _ = (to_output @ self.to_upright).tolist()
        area = a * d - b * c
        halvings = int(abs(area) ** -0.5 / _LONGEST_STEP).bit_length()
        block = 1 << halvings
        # Whole blocks of the source's own grid, so that a moving crop does not shimmer.
        unit = max(block, alignment)
        half_width, half_height = size[0] / 2, size[1] / 2
        spans = []
        for per_x, per_y, length in (d, -b, self.pixels.shape[1]), (-c, a, self.pixels.shape[0]):
            middle = (per_x * (half_width - x) + per_y * (half_height - y)) / area
            reach = (abs(per_x) * half_width + abs(per_y) * half_height) / abs(area) + 2 * block
            start = max(min(floor(middle - reach), length - 2 * block), 0) // unit * unit
            stop = max(ceil((middle + reach) / unit) * unit, start + unit)
            spans.append(slice(start, min(stop, length)))
        columns, rows = spans
        left, top = columns.start + (block - 1) / 2, rows.start + (block - 1) / 2
        matrix = [
            [a * block, b * block, a * left + b * top + x],
            [c * block, d * block, c * left + d * top + y],
        ]
        return Region(rows, columns, halvings, np.array(matrix), size)
