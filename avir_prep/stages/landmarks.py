"""Give every frame 68 points: tracked, filled across a short gap, or recalled from the cache."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import repeat
from pathlib import Path

import numpy as np

from avir_landmarks.models import FaceModels
from avir_landmarks.shape import Points
from avir_landmarks.track import Tracker
from avir_prep.cache import Cache
from avir_prep.corpus import FrameFlag
from avir_prep.errors import Rejected
from avir_prep.media.timing import Frame

_STAGE = "landmarks"
_MOST_FILLED = 1 / 3

Marked = tuple[Frame, Points]

_load_models = cache(FaceModels)


class NoFace(Rejected):
    """A rejection that took tracking to reach, and so is worth caching."""


@dataclass
class Landmarking:
    """The landmark stage of one clip. `warnings` is complete once the stream has ended."""

    model: Path
    fps: float
    max_gap_s: float
    cache: Cache
    speaker: str
    key: str
    warnings: tuple[str, ...] = ()
    was_cached: bool = False

    def run(self, frames: Iterable[Frame]) -> Iterator[Marked]:
        entry = self.cache.load(_STAGE, self.speaker, self.key)
        if entry is None:
            return self._track(frames)
        if "rejection" in entry:
            raise Rejected(str(entry["rejection"]))
        self.warnings, self.was_cached = tuple(map(str, entry["warnings"])), True
        return (
            (_filled(frame) if filled else frame, points)
            for frame, points, filled in zip(frames, entry["points"], entry["filled"], strict=True)
        )

    def _track(self, frames: Iterable[Frame]) -> Iterator[Marked]:
        tracker = Tracker(_load_models(self.model))
        track, filled = [], []
        try:
            for frame, points in fill_gaps(_measured(frames, tracker), self.fps, self.max_gap_s):
                track.append(points)
                filled.append(FrameFlag.FILLED in frame.flags)
                yield frame, points
            if sum(filled) > _MOST_FILLED * len(filled):
                raise NoFace(f"the face is missing from {sum(filled)} of its {len(filled)} frames")
        except NoFace as rejection:
            self.cache.store(_STAGE, self.speaker, self.key, rejection=str(rejection))
            raise
        if tracker.saw_other_faces:
            self.warnings += ("more than one face; the largest was followed",)
        if tracker.saw_abrupt_change:
            self.warnings += ("the face changes abruptly; check that it is one person throughout",)
        self.cache.store(_STAGE, self.speaker, self.key, points=track, filled=filled, warnings=self.warnings)


def _measured(frames: Iterable[Frame], tracker: Tracker) -> Iterator[tuple[Frame, Points | None]]:
    """Pair frames with the tracker's late results. A repeated frame shares those of its original."""
    waiting: deque[list[Frame]] = deque()
    results: deque[Points | None] = deque()
    for frame in frames:
        if FrameFlag.REPEATED in frame.flags:
            waiting[-1].append(frame)
            continue
        while results:
            yield from zip(waiting.popleft(), repeat(results.popleft()))
        waiting.append([frame])
        results.extend(tracker.push(frame.picture.luma))
    for copies, points in zip(waiting, [*results, *tracker.finish()], strict=True):
        yield from zip(copies, repeat(points))


def fill_gaps(
    measured: Iterable[tuple[Frame, Points | None]], fps: float, max_gap_s: float
) -> Iterator[Marked]:
    """Bridge a gap with a straight line, or at either end of the clip with the nearest points."""
    waiting: list[Frame] = []
    before = None
    for index, (frame, points) in enumerate(measured):
        if points is None:
            waiting.append(_filled(frame))
            if len(waiting) > max_gap_s * fps + 1e-6:
                gap = f"for more than {max_gap_s:g} s"
                if before is None:
                    raise NoFace(f"no face with a visible mouth {gap} from the start")
                raise NoFace(
                    f"the speaker's face is lost {gap}, from {(index + 1 - len(waiting)) / fps:.2f} s"
                )
            continue
        if waiting:
            line = np.linspace(points if before is None else before, points, len(waiting) + 2)
            yield from zip(waiting, line[1:-1].astype(np.complex64), strict=True)
        yield frame, points
        waiting, before = [], points
    if before is None:
        raise NoFace("no face with a visible mouth in any frame")
    for frame in waiting:
        yield frame, before


def _filled(frame: Frame) -> Frame:
    return replace(frame, flags=frame.flags | FrameFlag.FILLED)
