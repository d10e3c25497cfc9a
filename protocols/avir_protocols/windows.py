"""Slide a window of whole words along a clip."""

from collections.abc import Iterator, Sequence
from math import ceil, floor
from typing import NamedTuple

_PAUSE_KEPT_S = 0.2  # The lips move before a word is heard, and after.
_ROUNDING = 1e-6


class WordWindow(NamedTuple):
    """A window gives the index of its first word, and its frames within the clip."""

    first_word: int
    frame_offset: int
    frame_count: int


def windows(
    spans: Sequence[tuple[float, float]], size: int, fps: float, frame_count: int
) -> Iterator[WordWindow]:
    """Yield a window for each run of `size` words, given their starts and ends in seconds.

    A frame shared with a neighbour is left out, so a run that has no whole frame to itself gives no window. A
    run of all the words is the whole clip.
    """
    if size == len(spans):
        yield WordWindow(0, 0, frame_count)
        return
    for first in range(len(spans) - size + 1):
        last = first + size - 1
        start = max(floor((spans[first][0] - _PAUSE_KEPT_S) * fps + _ROUNDING), 0)
        stop = min(ceil((spans[last][1] + _PAUSE_KEPT_S) * fps - _ROUNDING), frame_count)
        if first:
            start = max(start, ceil(spans[first - 1][1] * fps - _ROUNDING))
        if last + 1 < len(spans):
            stop = min(stop, floor(spans[last + 1][0] * fps + _ROUNDING))
        if start < stop and start / fps < spans[last][1] and stop / fps > spans[first][0]:
            yield WordWindow(first, start, stop - start)
