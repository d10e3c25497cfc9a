"""Run trackers over a take's moments. Colour and IR back each other up."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import repeat
from statistics import median
from typing import Literal, NamedTuple, TypeVar

import numpy as np

from avir_landmarks.plane import Plane
from avir_landmarks.shape import Points
from avir_landmarks.track import Tracker
from avir_landmarks.transfer import WORST_MISFIT, Transfer, lighting_quality
from avir_prep.corpus import FrameFlag
from avir_prep.errors import Rejected
from avir_prep.media.take_reader import FrameSet, Streams

_SLOW_COLOUR_FRAMES = 8
_HYSTERESIS = 0.9

T = TypeVar("T")
TrackerInput = Plane | Literal["repeat", "skip"]


class TrackedFrames(NamedTuple):
    """This holds one moment's frames, with the face's points in each."""

    frame_set: FrameSet
    points: Points | None
    """The points are (streams, 68) complex, or None if no stream shows the face."""
    seen_in_ir: Points | None = None
    """The predictor found these points in the IR picture itself."""


@dataclass
class Sightings:
    """Sightings say when the trackers first met another face, or a sudden change in this one.

    The times count from the take's start.
    """

    other_face_s: float | None = None
    abrupt_change_s: float | None = None


def follow(
    frame_sets: Iterable[FrameSet],
    pictures: Streams,
    trackers: dict[str, Tracker],
    transfer: Transfer | None,
    sightings: Sightings,
) -> Iterator[TrackedFrames]:
    """Yield each moment with its points, and fill in `sightings`.

    `transfer` is for a take with both streams.
    """
    if transfer:
        tracked = _follow_both(frame_sets, pictures, trackers, transfer)
    else:
        tracked = _follow_one(frame_sets, pictures, *trackers.values())
    origin_s = None
    for item in tracked:
        if origin_s is None:
            origin_s = item.frame_set.time_s
        for tracker in trackers.values():
            if tracker.saw_other_faces and sightings.other_face_s is None:
                sightings.other_face_s = item.frame_set.time_s - origin_s
            if tracker.saw_abrupt_change and sightings.abrupt_change_s is None:
                sightings.abrupt_change_s = item.frame_set.time_s - origin_s
        yield item


def check_fit(transfer: Transfer) -> None:
    """Raise Rejected if the calibration has typically missed this take's face by too much."""
    if not transfer.misfits:
        return
    miss = median(transfer.misfits)
    if miss > WORST_MISFIT:
        raise Rejected(
            f"the calibration misses its face by {miss:.0%} of the eye distance; "
            "if it is from another sensor, build that sensor's takes apart"
        )


def _follow_one(frame_sets: Iterable[FrameSet], reader: Streams, tracker: Tracker) -> Iterator[TrackedFrames]:
    (stream,) = reader.streams
    for frame_set, points in _tracked(
        frame_sets, tracker, lambda frame_set: _view(frame_set, stream, reader)
    ):
        yield TrackedFrames(frame_set, None if points is None else points[None])


def _follow_both(
    frame_sets: Iterable[FrameSet], reader: Streams, trackers: dict[str, Tracker], transfer: Transfer
) -> Iterator[TrackedFrames]:
    """Colour leads while it is well lit and at full rate, having more detail. IR leads otherwise."""
    colour_leads = False
    slow_for = 0

    def colour_view(item: tuple[FrameSet, Points | None]) -> TrackerInput:
        nonlocal colour_leads, slow_for
        frame_set, in_ir = item
        colour_repeats, ir_repeats = (
            FrameFlag.REPEATED in frame.flags for frame in frame_set.frames.values()
        )
        slow_for = _SLOW_COLOUR_FRAMES if colour_repeats and not ir_repeats else max(slow_for - 1, 0)
        if in_ir is not None and not (colour_repeats and ir_repeats):
            quality = 0.0
            if not slow_for:
                luma = frame_set.frames["rgb"].picture.luma
                quality = lighting_quality(luma, transfer.roughly_to_rgb(in_ir))
            colour_leads = quality >= (_HYSTERESIS if colour_leads else 1)
            if not colour_leads:
                return "skip"
        return _view(frame_set, "rgb", reader)

    with_ir = _tracked(frame_sets, trackers["ir"], lambda frame_set: _view(frame_set, "ir", reader))
    for (frame_set, in_ir), in_rgb in _tracked(with_ir, trackers["rgb"], colour_view):
        depth = frame_set.depth.picture.infrared if frame_set.depth else None
        if in_rgb is not None:
            both = [in_rgb, transfer.to_ir(in_rgb, depth, in_ir)]
            yield TrackedFrames(frame_set.flagged(FrameFlag.TRANSFERRED, "ir"), np.array(both), in_ir)
        elif in_ir is not None:
            both = [transfer.to_rgb(in_ir, depth), in_ir]
            yield TrackedFrames(frame_set.flagged(FrameFlag.TRANSFERRED, "rgb"), np.array(both), in_ir)
        else:
            yield TrackedFrames(frame_set, None)


def _view(frame_set: FrameSet, stream: str, reader: Streams) -> TrackerInput:
    frame = frame_set.frames[stream]
    if FrameFlag.REPEATED in frame.flags:
        return "repeat"
    return reader.visible_ir(frame) if stream == "ir" else frame.picture.luma


def _tracked(
    items: Iterable[T], tracker: Tracker, view: Callable[[T], TrackerInput]
) -> Iterator[tuple[T, Points | None]]:
    """Pair items with the tracker's late results. A repeated frame shares those of its original."""
    waiting: deque[list[T]] = deque()
    results: deque[Points | None] = deque()
    for item in items:
        plane = view(item)
        if plane == "repeat" and waiting:
            waiting[-1].append(item)
            continue
        while results:
            yield from zip(waiting.popleft(), repeat(results.popleft()))
        waiting.append([item])
        results.extend(tracker.push(plane) if isinstance(plane, Plane) else [*tracker.finish(), None])
    for copies, points in zip(waiting, [*results, *tracker.finish()], strict=True):
        yield from zip(copies, repeat(points))
