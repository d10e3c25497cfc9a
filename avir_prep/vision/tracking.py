"""Find the 68 points in every frame of a take, by tracking or from the cache."""

from collections.abc import Iterable, Iterator
from dataclasses import astuple
from itertools import chain

import numpy as np

from avir_landmarks.calibration import Calibration
from avir_landmarks.models import load_models
from avir_landmarks.shape import POINT_COUNT
from avir_landmarks.track import Tracker
from avir_landmarks.transfer import Transfer
from avir_prep.corpus import FrameFlag, Take
from avir_prep.errors import Rejected
from avir_prep.media.take_reader import FrameSet, Streams, TakeReader
from avir_prep.runtime.cache import Cache
from avir_prep.vision.pairing import Sightings, TrackedFrames, check_fit, follow
from avir_prep.vision.settings import TrackingSettings

_STAGE = "landmarks"
_PATIENCE_S = 0.7


def trackers_for(streams: Streams, tracking: TrackingSettings) -> dict[str, Tracker]:
    """Make a tracker for each of a take's streams."""
    models = {"rgb": tracking.model, "ir": tracking.ir_model or tracking.model}
    patience = int(_PATIENCE_S * tracking.fps) + 1
    return {stream: Tracker(load_models(models[stream]), patience) for stream in streams.streams}


def calibration_for(frame_set: FrameSet, tracking: TrackingSettings) -> Calibration:
    """Give the build's calibration, or else a typical one if these frames are a Kinect's."""
    if tracking.calibration:
        return tracking.calibration
    if frame_set.frames["ir"].picture.geometry.size != (512, 424):
        raise Rejected("no take shows a face in both colour and IR, so give the build a --calibration")
    return Calibration.nominal(frame_set.frames["rgb"].picture.geometry.size[0])


class TrackedTake:
    """A take with its landmarks. Read `frames` once; `warnings` and `sightings` are complete after that."""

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
        frame_sets = chain(iter([first]), frame_sets)
        self.frames = self._recall(frame_sets) if self.is_cached else self._track(frame_sets)

    @property
    def is_cached(self) -> bool:
        """Whether the landmarks come from the cache."""
        return self._entry is not None

    @property
    def warnings(self) -> list[str]:
        """What the user should know about the take's files and calibration."""
        if self.calibration and self.calibration.method == "nominal":
            guessed = "nothing could be calibrated, so one stream's crops are placed as for a typical Kinect"
            return [*self.reader.warnings, guessed]
        return self.reader.warnings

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
