"""Cut the mouth out of each frame."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from avir_landmarks.shape import Image, Matrix, Points, Similarity
from avir_prep.corpus import FrameFlag
from avir_prep.media.timing import Frame
from avir_prep.stages.landmarks import Marked
from avir_prep.stages.placement import PLACEMENTS
from avir_prep.stages.presets import CROP_SIZES


class Crop(NamedTuple):
    """`points` and `to_crop` refer to the upright picture with square pixels."""

    pixels: Image
    points: Points
    to_crop: Matrix
    time_s: float
    flags: FrameFlag


def crop_mouths(marked: Iterable[Marked], preset: str, grey: bool) -> Iterator[Crop]:
    place, lookahead = PLACEMENTS[preset]
    size = CROP_SIZES[preset]
    track: list[Points] = []
    waiting: deque[Frame] = deque()

    def cut_oldest() -> Crop:
        index = len(track) - len(waiting)
        frame, to_crop = waiting.popleft(), place(track, index)
        matrix = to_crop.matrix()
        pixels = (frame.picture.grey if grey else frame.picture.rgb)(matrix, size)
        flags = frame.flags
        if _leaves_picture(to_crop, size, frame.picture.geometry.size):
            flags |= FrameFlag.OFF_EDGE
        return Crop(pixels, track[index], matrix, frame.time_s, flags)

    for frame, points in marked:
        track.append(points)
        waiting.append(frame)
        if len(waiting) > lookahead:
            yield cut_oldest()
    while waiting:
        yield cut_oldest()


def _leaves_picture(to_crop: Similarity, crop_size: tuple[int, int], picture_size: tuple[int, int]) -> bool:
    to_picture, (width, height) = to_crop.inverse(), picture_size
    corners = (to_picture(complex(x, y)) for x in (0, crop_size[0] - 1) for y in (0, crop_size[1] - 1))
    return not all(0 <= corner.real <= width - 1 and 0 <= corner.imag <= height - 1 for corner in corners)
