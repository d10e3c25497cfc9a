"""Resample video by time. This is the only place where frames are dropped or repeated."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import repeat
from math import floor

from avir_prep.corpus import FrameFlag
from avir_prep.errors import Rejected
from avir_prep.media.picture import Picture

LONGEST_FREEZE_S = 2.0
LONGEST_CLIP_S = 3600


@dataclass(frozen=True, slots=True)
class Frame:
    """A frame is a picture with its time, its duration and its flags."""

    picture: Picture
    time_s: float
    """The time is on the source's own clock, which its audio shares."""
    duration_s: float
    flags: FrameFlag
    is_smeared: bool = False
    """Whether it was predicted from a picture that the file lacks, and so shows little but grey."""


def resample(
    frames: Iterable[Frame],
    fps: float,
    start_s: float | None = None,
    longest_freeze_s: float = LONGEST_FREEZE_S,
) -> Iterator[Frame]:
    """Yield a frame every 1/fps from the start: the nearest within half a period, or the last one again."""
    source = iter(frames)
    latest = next(source, None)
    if latest is None:
        raise Rejected("no picture in it can be decoded")
    origin_s = latest.time_s if start_s is None else start_s

    def position(time_s: float) -> float:
        return (time_s - origin_s) * fps

    def fill(until: int, best: Frame, latest: Frame) -> Iterator[Frame]:
        """Yield `best` for the current slot, and hold `latest` over the empty slots before `until`."""
        yield best
        is_repeat = latest is best
        for _ in range(slot + 1, until):
            yield replace(latest, flags=latest.flags | FrameFlag.REPEATED) if is_repeat else latest
            is_repeat = True

    slot = max(floor(position(latest.time_s) + 0.499), 0)
    best = latest
    # The first frame also stands in for any slots before it.
    yield from repeat(replace(latest, flags=latest.flags | FrameFlag.REPEATED), slot)
    for frame in source:
        _check_step(latest.time_s - origin_s, frame.time_s - origin_s, longest_freeze_s)
        nearest = floor(position(frame.time_s) + 0.499)
        if nearest > slot:
            yield from fill(nearest, best, latest)
            slot, best = nearest, frame
        elif abs(position(frame.time_s) - slot) < abs(position(best.time_s) - slot):
            best = frame
        latest = frame
    end = floor(position(latest.time_s + min(latest.duration_s, LONGEST_FREEZE_S)) + 0.5)
    if latest.time_s >= origin_s:
        end = max(end, 1)
    if end > slot:
        yield from fill(end, best, latest)


def _check_step(before_s: float, after_s: float, longest_freeze_s: float) -> None:
    if after_s - before_s > longest_freeze_s:
        raise Rejected(f"it has no picture from {before_s:.2f} s to {after_s:.2f} s; cut it there")
    if after_s < before_s - 0.25:
        raise Rejected(f"its clock runs backwards at {before_s:.2f} s, as in joined files; cut it there")
    check_length(after_s)


def check_length(seconds: float) -> None:
    """Raise Rejected if a clip of this length is too long."""
    if seconds > LONGEST_CLIP_S + 1:  # Headers count the padding of audio codecs.
        raise Rejected(f"it is longer than {LONGEST_CLIP_S // 60} minutes; give it subtitles, or cut it")
