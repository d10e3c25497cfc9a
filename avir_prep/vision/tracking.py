"""Find the speaker's 68 points in every frame of a take, by tracking or from the cache."""

from collections.abc import Iterable, Iterator
from itertools import chain
from math import prod
from typing import Any, NamedTuple, TypeVar

import numpy as np

from avir_landmarks.calibration import Calibration
from avir_landmarks.face_model import load_model
from avir_landmarks.rig import KINECT_IR_SIZE
from avir_landmarks.shape import POINT_COUNT
from avir_landmarks.track import Face, Scene, Tracker
from avir_landmarks.transfer import Transfer
from avir_prep.corpus import FrameFlag, Take
from avir_prep.errors import Rejected
from avir_prep.media.streams import FrameSet, Streams
from avir_prep.media.take_reader import TakeReader
from avir_prep.runtime.cache import Cache
from avir_prep.vision.pairing import (
    Pick,
    TrackedFrames,
    check_fit,
    follow_both,
    follow_one,
    only_face,
    scenes_of,
)
from avir_prep.vision.settings import TrackingSettings

T = TypeVar("T")

_PIXELS_A_BLOCK, _MOST_FRAMES_A_BLOCK = 8_000_000, 32
_STAGE = "landmarks"
_COLUMNS = "carried_to", "turns", "face_counts", "hidden_mouths"


class Cast(NamedTuple):
    """The faces of a take that has several, and which of them speaks."""

    scenes: list[Scene]
    """One for each frame of the last stream."""
    left_to_right: list[int]
    """The numbers of the faces that may be the speaker's. A reviewer counts them from 1."""
    speaker: int
    doubt: str
    """Why it is unclear who speaks. If so, `speaker` is only somebody to show and measure."""

    def pick(self, scene: Scene) -> Face | None:
        """Give the speaker's face."""
        return scene.get(self.speaker)


def tracker_for(stream: str, tracking: TrackingSettings, closely: bool = False) -> Tracker:
    """Make a tracker for the colour or the IR pictures of one take."""
    model = tracking.ir_model if stream == "ir" and tracking.ir_model else tracking.model
    assert model
    return Tracker(load_model(model), tracking.fps, closely)


def follow(
    frame_sets: Iterable[FrameSet],
    reader: Streams,
    tracking: TrackingSettings,
    transfer: Transfer | None,
    pick: Pick = only_face,
    scenes: list[Scene] | None = None,
) -> Iterator[TrackedFrames]:
    """Yield each moment with the speaker's points.

    `transfer` is for a take with both streams, and `scenes` for one whose last stream is tracked already.
    """
    seen: Iterable[tuple[FrameSet, Scene]]
    if scenes:
        seen = zip(frame_sets, scenes, strict=True)
    else:
        seen = scenes_of(frame_sets, reader, tracker_for(reader.streams[-1], tracking))
    if transfer:
        return follow_both(seen, pick, reader, tracker_for("rgb", tracking), transfer)
    return follow_one(seen, pick)


def calibration_for(take: Take, reader: TakeReader, frame_set: FrameSet) -> Calibration:
    """Give the take's calibration, or its sensor's maker's, or a typical one if it is a Kinect's."""
    if known := take.calibration or (reader.sensor.factory if reader.sensor else None):
        return known
    if frame_set.frames["ir"].picture.geometry.size != KINECT_IR_SIZE:
        raise Rejected("no take shows a face in both colour and IR, so give the build a --calibration")
    return Calibration.nominal(frame_set.frames["rgb"].picture.geometry.size[0])


class TrackedTake:
    """A take with its landmarks. Read `frames` once; `warnings` is complete after that.

    Without a `cast`, reading raises SeveralFaces if the take turns out to need one.
    """

    def __init__(
        self,
        take: Take,
        tracking: TrackingSettings,
        cache: Cache,
        key: str,
        threads: int = 1,
        cast: Cast | None = None,
    ) -> None:
        self._tracking, self._cache, self._place = tracking, cache, (_STAGE, take.speaker, key)
        self._entry, self.cast = None if cast else cache.load_arrays(*self._place), cast
        self.had_cast = bool(self._entry["had_cast"] if self._entry else cast)
        self.speaker_doubt = str(self._entry["doubt"]) if self._entry else cast.doubt if cast else ""
        self.reader = TakeReader(take, threads)
        paired = len(self.reader.streams) == 2 and tracking.model is not None
        frame_sets = self.reader.frame_sets(tracking.fps, depth=paired and not self.is_cached)
        first = next(frame_sets)
        self.start_s = first.time_s
        self.calibration = calibration_for(take, self.reader, first) if paired else None
        self.geometries = {name: frame.picture.geometry for name, frame in first.frames.items()}
        pixels = sum(prod(geometry.stored_size) for geometry in self.geometries.values())
        self._block = min(max(_PIXELS_A_BLOCK // pixels, 1), _MOST_FRAMES_A_BLOCK)
        frame_sets = self.in_blocks(chain(iter([first]), frame_sets))
        self.frames: Iterator[TrackedFrames]
        if tracking.model:
            self.frames = self.in_blocks(
                self._load(frame_sets) if self.is_cached else self._track(frame_sets)
            )
        else:
            self.frames = (TrackedFrames(frame_set, None, face_count=0) for frame_set in frame_sets)

    def in_blocks(self, items: Iterable[T]) -> Iterator[T]:
        """Yield a stage's items, made a block at a time so that its code stays in the CPU's cache."""
        block: list[T] = []
        try:
            for item in items:
                block.append(item)
                if len(block) == self._block:
                    yield from block
                    block.clear()
        except Rejected:
            yield from block  # What came before the fault may be worth seeing, or hold an earlier one.
            raise
        yield from block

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

    def _load(self, frame_sets: Iterable[FrameSet]) -> Iterator[TrackedFrames]:
        assert self._entry
        rows = zip(
            frame_sets, self._entry["points"], *(self._entry[name].tolist() for name in _COLUMNS), strict=True
        )
        for frame_set, points, carried_to, *rest in rows:
            frame_set = frame_set.flagged(FrameFlag.TRANSFERRED, carried_to) if carried_to else frame_set
            yield TrackedFrames(frame_set, None if np.isnan(points[0, 0]) else points, *rest)

    def _track(self, frame_sets: Iterable[FrameSet]) -> Iterator[TrackedFrames]:
        reader, transfer = self.reader, Transfer(self.calibration) if self.calibration else None
        pick, scenes = (self.cast.pick, self.cast.scenes) if self.cast else (only_face, None)
        absent = np.full((len(reader.streams), POINT_COUNT), np.nan, np.complex64)
        track, rows = [], []
        for item in follow(frame_sets, reader, self._tracking, transfer, pick, scenes):
            frames = item.frame_set.frames.items() if transfer else ()
            carried_to = "".join(name for name, frame in frames if FrameFlag.TRANSFERRED in frame.flags)
            track.append(absent if item.points is None else item.points)
            rows.append((carried_to, item.turn_degrees, item.face_count, item.has_hidden_mouth))
            yield item
        if transfer:
            check_fit(transfer)
        columns: dict[str, Any] = dict(zip(_COLUMNS, zip(*rows, strict=True), strict=True))
        self._cache.store_arrays(
            *self._place, points=track, doubt=self.speaker_doubt, had_cast=self.had_cast, **columns
        )
