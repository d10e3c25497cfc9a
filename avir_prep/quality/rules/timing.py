"""The rules about time: lost frames, a slow camera, and sound that starts or ends apart."""

from collections.abc import Iterator

import numpy as np

from avir_prep.corpus import STREAM_NAMES
from avir_prep.quality.findings import Finding, found
from avir_prep.quality.signals import Series, beyond, running_median
from avir_prep.quality.thresholds import Thresholds
from avir_prep.runtime.wording import count

_LATE = 1.6  # Periods. A webcam's times jitter by less.


def cadence(stream: str, times_s: Series, may_be_slow: bool, limits: Thresholds) -> Iterator[Finding]:
    """Find dropped frames and a slow camera, from the times of a stream's own frames."""
    if len(times_s) < 3:
        return
    name, gaps = STREAM_NAMES[stream], np.diff(times_s).clip(1e-4)
    periods = running_median(gaps, 3)
    lost = np.where(gaps > _LATE * periods, np.rint(gaps / periods) - 1, 0)
    if (number := int(lost.sum())) > limits.most_dropped_frames:
        places = np.flatnonzero(lost)
        span = times_s[places[0]], times_s[places[-1] + 1]
        yield found("dropped_frames", span, number, f"it lacks {count(number, f'{name} frame')}")
    if not may_be_slow:
        fact = f"the {name} camera ran at {{:.0f}} fps"
        yield from beyond(
            "low_rate", times_s, 1 / periods, limits.lowest_fps - 0.5, fact, below=True, fewest=4
        )


def overlap(
    sound_s: tuple[float, float], video_s: tuple[float, float], delay_s: float, limits: Thresholds
) -> Iterator[Finding]:
    """Find sound that starts or ends apart from the video, by the streams' own clocks."""
    for verb, sound, video in zip(("starts", "ends"), sound_s, video_s, strict=True):
        if abs(late_s := sound - video) > limits.most_length_difference_s + abs(delay_s):
            fact = f"its sound {verb} {abs(late_s):.2f} s {'after' if late_s > 0 else 'before'} its video"
            yield found("unequal_length", (min(sound, video), max(sound, video)), late_s, fact)
