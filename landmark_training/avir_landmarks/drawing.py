"""Draw pictures for people to inspect. They are uint8, and (H, W) grey or (H, W, 3) RGB."""

from collections.abc import Mapping, Sequence
from math import ceil

import cv2
import numpy as np

from avir_landmarks.shape import Image, Points

Colour = tuple[int, int, int]
GREEN = (60, 230, 90)
YELLOW = (255, 225, 40)
RED = (255, 70, 70)
WHITE = (220, 220, 220)
AMBER = (255, 190, 0)

_CAPTION = 18
_MARGIN = 4
_BACKGROUND = (32, 32, 32)


def as_rgb(picture: Image) -> Image:
    """Give a new (H, W, 3) RGB copy of a grey or RGB picture."""
    return cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB) if picture.ndim == 2 else picture.copy()


def with_points(picture: Image, marks: Mapping[Colour, Points]) -> Image:
    """Give an RGB copy with a dot at each finite point, in that point's colour."""
    marked = as_rgb(picture)
    for colour, points in marks.items():
        for point in (16 * points[np.isfinite(points)]).tolist():
            cv2.circle(marked, (round(point.real), round(point.imag)), 24, colour, cv2.FILLED, cv2.LINE_AA, 4)
    return marked


def draw_label(picture: Image, text: str, above: complex) -> None:
    """Write a short label in amber on black into an RGB picture, centred just below a point."""
    x, y = round(above.real), min(round(above.imag) + 20, len(picture) - 16)
    cv2.circle(picture, (x, y), 15, (0, 0, 0), cv2.FILLED, cv2.LINE_AA)
    cv2.putText(picture, text, (x - 7, y + 8), cv2.FONT_HERSHEY_SIMPLEX, 0.8, AMBER, 2, cv2.LINE_AA)


def captioned(picture: Image, caption: str, colour: Colour = WHITE) -> Image:
    """Give an RGB copy with a border, and a caption below. A long caption loses its start."""
    tile = cv2.copyMakeBorder(
        as_rgb(picture), _MARGIN, _CAPTION, _MARGIN, _MARGIN, cv2.BORDER_CONSTANT, value=_BACKGROUND
    )
    room = picture.shape[1] // 7
    if len(caption) > room:
        caption = f"..{caption[2 - room :]}"
    cv2.putText(
        tile, caption, (_MARGIN, len(tile) - 5), cv2.FONT_HERSHEY_SIMPLEX, 0.4, colour, 1, cv2.LINE_AA
    )
    return tile


def sheet(tiles: Sequence[Image]) -> bytes:
    """Lay out RGB tiles of one size as a JPEG that is a little wider than it is tall."""
    height, width = tiles[0].shape[:2]
    columns = min(ceil((1.5 * len(tiles) * height / width) ** 0.5), len(tiles))
    blank = np.full_like(tiles[0], _BACKGROUND)
    spare_places = -len(tiles) % columns
    filled = list(tiles) + [blank] * spare_places
    whole = np.vstack(
        [np.hstack(filled[start : start + columns]) for start in range(0, len(filled), columns)]
    )
    return jpeg(whole, 92)


def jpeg(picture: Image, quality: int) -> bytes:
    """Encode a grey or RGB picture, at a quality from 0 to 100."""
    pixels = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR) if picture.ndim == 3 else picture
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
