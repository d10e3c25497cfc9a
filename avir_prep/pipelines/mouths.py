"""Learn the size and rate of videos that are mouth crops already."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

import numpy as np

from avir_prep.corpus import Take
from avir_prep.errors import Rejected
from avir_prep.media.take_reader import TakeReader
from avir_prep.runtime.workers import Workers

_MOST_PROBED = 15
_ANY_FPS, _FRAMES_PROBED = 25, 12


def usual_format(takes: Sequence[Take], workers: Workers) -> tuple[tuple[int, int], float | None]:
    """Give the commonest size among a sample of the takes, and their frame rate if they all have one."""
    usable = [take for take in takes if not take.rejection]
    sample = usable[:: max(len(usable) // _MOST_PROBED, 1)][:_MOST_PROBED]
    formats = [
        own for own in workers.map(format_of, sample, lambda take: take.name) if not isinstance(own, Rejected)
    ]
    sizes, rates = Counter(size for size, _ in formats), {fps for _, fps in formats if fps}
    return max(sizes, key=lambda size: sizes[size], default=(1, 1)), rates.pop() if len(rates) == 1 else None


def format_of(take: Take) -> tuple[tuple[int, int], float]:
    """Give a take's width and height, and its frames a second, or 0 if it is too short to tell."""
    reader = TakeReader(take)
    first, *_ = islice(reader.frame_sets(_ANY_FPS), _FRAMES_PROBED)
    stream = reader.streams[0]
    steps_s = np.diff(reader.frame_times_s[stream])
    fps = 1 / float(steps_s.mean()) if len(steps_s) and steps_s.min() > 0 else 0
    # Containers round their time stamps, so only whole rates are trusted.
    is_whole = 1 <= round(fps) <= 120 and abs(fps - round(fps)) < 0.01 * fps
    return first.frames[stream].picture.geometry.size, round(fps) if is_whole else 0
