"""Cut the mouth out of each frame. Colour and IR get the same region of the face."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from avir_landmarks.calibration import Calibration
from avir_landmarks.shape import Image, Matrix, Points, mouth_centre
from avir_prep.corpus import FrameFlag
from avir_prep.errors import Rejected
from avir_prep.media.streams import FrameSet
from avir_prep.media.timing import Frame
from avir_prep.vision.gaps import Marked
from avir_prep.vision.placement import PLACEMENTS
from avir_prep.vision.presets import CROP_SIZES


class Crop(NamedTuple):
    """A crop is the mouth of one frame of one stream: uint8 grey or RGB, or uint16 IR.

    The (68,) `points` and the (3, 3) `to_crop` refer to the upright picture with square pixels.
    """

    pixels: Image
    points: Points | None
    to_crop: Matrix
    time_s: float
    flags: FrameFlag


def crop_mouths(
    marked: Iterable[Marked], preset: str, grey: bool, calibration: Calibration | None
) -> Iterator[dict[str, Crop]]:
    """Yield each moment's crops by stream. `calibration` is for a take with both streams."""
    place, lookahead = PLACEMENTS[preset]
    size = CROP_SIZES[preset]
    track: list[Points] = []
    waiting: deque[Marked] = deque()

    def cut_oldest() -> dict[str, Crop]:
        matrices = [place(track, len(track) - len(waiting)).matrix()]
        frame_set, points = waiting.popleft()
        if calibration:
            matrices.append(matrices[0] @ _ir_to_rgb(calibration, *points))
        rows = zip(frame_set.frames.items(), points, matrices, strict=True)
        return {name: _cut(frame, name, shape, matrix, size, grey) for (name, frame), shape, matrix in rows}

    for frame_set, points in marked:
        track.append(points[0])
        waiting.append((frame_set, points))
        if len(waiting) > lookahead:
            yield cut_oldest()
    while waiting:
        yield cut_oldest()


def uncropped(frame_sets: Iterable[FrameSet], size: tuple[int, int], grey: bool) -> Iterator[dict[str, Crop]]:
    """Yield each moment's whole pictures as its crops. Raises Rejected unless they are of that size."""
    for frame_set in frame_sets:
        for frame in frame_set.frames.values():
            if (own := frame.picture.geometry.size) != size:
                raise Rejected(
                    "it is {}x{}, and a dataset's crops all have one size, here {}x{}; ".format(*own, *size)
                    + "scale it, or build it apart"
                )
        yield {
            name: _cut(frame, name, None, np.eye(3), size, grey) for name, frame in frame_set.frames.items()
        }


def _ir_to_rgb(calibration: Calibration, in_rgb: Points, in_ir: Points) -> Matrix:
    """Give the calibration at the mouth's distance, which is where it brings the two mouths together."""
    matrix = np.eye(3)
    source, target = mouth_centre(in_ir), mouth_centre(in_rgb)
    matrix[:2, :2] = np.linalg.inv(calibration.linear)
    matrix[:2, 2] = (target.real, target.imag) - matrix[:2, :2] @ (source.real, source.imag)
    return matrix


def _cut(
    frame: Frame, stream: str, points: Points | None, to_crop: Matrix, size: tuple[int, int], grey: bool
) -> Crop:
    picture, flags = frame.picture, frame.flags
    if stream == "ir":
        pixels = picture.infrared.sample(to_crop, size, outside=0)
    elif grey:
        pixels = picture.grey(to_crop, size)
    else:
        pixels = picture.rgb(to_crop, size)
    if FrameFlag.TRANSFERRED in flags and (pixels[::4, ::4] == pixels[0, 0]).all():
        flags |= FrameFlag.BLANK
    if _leaves_picture(to_crop, size, picture.geometry.size):
        flags |= FrameFlag.OFF_EDGE
    return Crop(pixels, points, to_crop, frame.time_s, flags)


def _leaves_picture(to_crop: Matrix, crop_size: tuple[int, int], picture_size: tuple[int, int]) -> bool:
    (a, b, x), (c, d, y), _ = to_crop.tolist()
    area = a * d - b * c
    width, height = picture_size
    corners = ((u - x, v - y) for u in (0, crop_size[0] - 1) for v in (0, crop_size[1] - 1))
    return not all(
        0 <= (d * u - b * v) / area <= width - 1 and 0 <= (a * v - c * u) / area <= height - 1
        for u, v in corners
    )
