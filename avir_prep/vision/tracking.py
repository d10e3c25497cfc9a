"""Give every frame 68 points: tracked, filled across a short gap, or recalled from the cache."""

from collections.abc import Iterable, Iterator
from dataclasses import astuple
from itertools import chain

import numpy as np

from avir_landmarks.calibration import Calibration
from avir_landmarks.models import load_models
from avir_landmarks.shape import POINT_COUNT, Points
from avir_landmarks.track import Tracker
from avir_landmarks.transfer import Transfer
from avir_prep.corpus import FrameFlag, Take
from avir_prep.errors import Rejected
from avir_prep.media.take_reader import FrameSet, Streams, TakeReader
from avir_prep.runtime.cache import Cache
from avir_prep.vision.pairing import Sightings, TrackedFrames, check_fit, follow
from avir_prep.vision.settings import TrackingSettings

LONGEST_BRIDGE_S = 5
"""For a take that a reviewer accepts. A gap's frames wait in memory until the face returns."""

_STAGE = "landmarks"
_LEAST_PATIENCE_S = 0.7

Marked = tuple[FrameSet, Points]
"""The points are (streams, 68)."""


class NoFace(Rejected):
    """A rejection that took tracking to reach, and so is worth caching."""


def trackers_for(reader: Streams, tracking: TrackingSettings) -> dict[str, Tracker]:
    models = {"rgb": tracking.model, "ir": tracking.ir_model or tracking.model}
    patience = int(max(tracking.max_gap_s, _LEAST_PATIENCE_S) * tracking.fps) + 1
    return {stream: Tracker(load_models(models[stream]), patience) for stream in reader.streams}


def calibration_for(frame_set: FrameSet, tracking: TrackingSettings) -> Calibration:
    if tracking.calibration:
        return tracking.calibration
    if frame_set.frames["ir"].picture.geometry.size != (512, 424):
        raise Rejected("no take shows a face in both colour and IR, so give the build a --calibration")
    return Calibration.nominal(frame_set.frames["rgb"].picture.geometry.size[0])


class TrackedTake:
    """A take with its landmarks. Read `measured` once; `warnings` and `sightings` are complete after that."""

    def __init__(
        self, take: Take, tracking: TrackingSettings, cache: Cache, key: str, threads: int = 1
    ) -> None:
        self._tracking, self._cache, self._place = tracking, cache, (_STAGE, take.speaker, key)
        self._entry = cache.load_arrays(*self._place)
        self.reader, self.sightings = TakeReader(take, threads), Sightings()
        paired = len(self.reader.streams) == 2
        frame_sets = self.reader.frame_sets(tracking.fps, depth=paired and not self.is_cached)
        first = next(frame_sets)
        self.start_s, self.calibration = first.time_s, calibration_for(first, tracking) if paired else None
        self.geometries = {name: frame.picture.geometry for name, frame in first.frames.items()}
        self.measured = (self._recall if self.is_cached else self._track)(chain(iter([first]), frame_sets))

    @property
    def is_cached(self) -> bool:
        return self._entry is not None

    @property
    def warnings(self) -> list[str]:
        guessed = "nothing could be calibrated, so one stream's crops are placed as for a typical Kinect"
        return self.reader.warnings + [guessed] * (getattr(self.calibration, "method", "") == "nominal")

    def _recall(self, frame_sets: Iterable[FrameSet]) -> Iterator[TrackedFrames]:
        assert self._entry
        self.sightings = Sightings(
            *(None if np.isnan(time_s) else time_s for time_s in self._entry["sightings"].tolist())
        )
        for frame_set, points, carried_to in zip(
            frame_sets, self._entry["points"], self._entry["carried_to"].tolist(), strict=True
        ):
            frame_set = frame_set.flagged(FrameFlag.TRANSFERRED, carried_to) if carried_to else frame_set
            yield TrackedFrames(frame_set, None if np.isnan(points[0, 0]) else points)

    def _track(self, frame_sets: Iterable[FrameSet]) -> Iterator[TrackedFrames]:
        reader, transfer = self.reader, Transfer(self.calibration) if self.calibration else None
        absent = np.full((len(reader.streams), POINT_COUNT), np.nan, np.complex64)
        track, carried_to = [], []
        for item in follow(
            frame_sets, reader, trackers_for(reader, self._tracking), transfer, self.sightings
        ):
            track.append(absent if item.points is None else item.points)
            frames = item.frame_set.frames.items() if transfer else ()
            carried_to.append("".join(name for name, frame in frames if FrameFlag.TRANSFERRED in frame.flags))
            yield item
        if transfer:
            check_fit(transfer)
        sightings = np.array(astuple(self.sightings), float)
        self._cache.store_arrays(*self._place, points=track, carried_to=carried_to, sightings=sightings)


def fill_gaps(
    measured: Iterable[TrackedFrames], fps: float, max_gap_s: float, most_filled: float = 1
) -> Iterator[Marked]:
    """Bridge a gap with a straight line, or at either end of the clip with the nearest points."""
    waiting: list[FrameSet] = []
    before, filled = None, 0
    for index, (frame_set, points, _) in enumerate(measured):
        if points is None:
            waiting.append(frame_set.flagged(FrameFlag.FILLED))
            filled += 1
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
        yield frame_set, points
        waiting, before = [], points
    if before is None:
        raise NoFace("no face with a visible mouth in any frame")
    if filled > most_filled * (index + 1):
        raise NoFace(f"the face is missing from {filled} of its {index + 1} frames")
    for frame_set in waiting:
        yield frame_set, before
