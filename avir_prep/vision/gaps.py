"""Bridge the frames in which no face is found."""

from collections.abc import Iterable, Iterator

import numpy as np

from avir_landmarks.shape import Points
from avir_prep.corpus import FrameFlag
from avir_prep.errors import Rejected
from avir_prep.media.streams import FrameSet
from avir_prep.vision.gap_rule import GapRule
from avir_prep.vision.pairing import TrackedFrames

Marked = tuple[FrameSet, Points]
"""A set of frames with its points, which are (streams, 68)."""


class NoSpeaker(Rejected):
    """The take does not show one speaker throughout. That took tracking to learn, so it is worth caching."""


class UnclearSpeaker(NoSpeaker):
    """The take has several faces, and it is unclear which speaks."""


def fill_gaps(tracked: Iterable[TrackedFrames], fps: float, rule: GapRule) -> Iterator[Marked]:
    """Bridge a gap with a straight line, or at either end of the clip with the nearest points.

    Raises NoSpeaker as soon as the rule is broken.
    """
    waiting: list[FrameSet] = []
    before, missing, frame_count = None, 0, 0
    for frame_set, points, *_ in tracked:
        frame_count += 1
        if points is None:
            waiting.append(frame_set.flagged(FrameFlag.FILLED))
            missing += 1
            if fault := rule.gap_fault((frame_count - len(waiting), frame_count), fps):
                raise NoSpeaker(fault)
            continue
        if waiting:
            line = np.linspace(points if before is None else before, points, len(waiting) + 2)
            yield from zip(waiting, line[1:-1].astype(np.complex64), strict=True)
        yield frame_set, points
        waiting, before = [], points
    if fault := rule.share_fault(missing, frame_count):
        raise NoSpeaker(fault)
    assert before is not None
    for frame_set in waiting:
        yield frame_set, before
