"""Give every frame 68 points: tracked, filled across a short gap, or recalled from the cache."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from avir_landmarks.calibration import Calibration
from avir_landmarks.models import load_models
from avir_landmarks.shape import Points
from avir_landmarks.track import Tracker
from avir_prep.cache import Cache
from avir_prep.corpus import FrameFlag
from avir_prep.errors import Rejected
from avir_prep.media.footage import Footage, Moment
from avir_prep.stages.following import Measured, follow_both, follow_one
from avir_prep.stages.tracking_settings import Tracking

_STAGE = "landmarks"
_MOST_FILLED = 1 / 3
_OWN_FLAGS = FrameFlag.FILLED | FrameFlag.TRANSFERRED

Marked = tuple[Moment, Points]
"""The points are (streams, 68)."""


class NoFace(Rejected):
    """A rejection that took tracking to reach, and so is worth caching."""


def trackers_for(footage: Footage, tracking: Tracking) -> dict[str, Tracker]:
    models = {"rgb": tracking.model, "ir": tracking.ir_model or tracking.model}
    patience = int(tracking.max_gap_s * tracking.fps) + 1
    return {stream: Tracker(load_models(models[stream]), patience) for stream in footage.streams}


def calibration_for(moment: Moment, tracking: Tracking) -> Calibration:
    if tracking.calibration:
        return tracking.calibration
    if moment.frames["ir"].picture.geometry.size != (512, 424):
        raise Rejected("no take shows a face in both colour and IR, so give the build a --calibration")
    return Calibration.nominal(moment.frames["rgb"].picture.geometry.size[0])


@dataclass
class Landmarking:
    """The landmark stage of one clip. `warnings` is complete once the stream has ended."""

    tracking: Tracking
    cache: Cache
    speaker: str
    key: str
    warnings: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self._entry = self.cache.load(_STAGE, self.speaker, self.key)
        if self._entry and "rejection" in self._entry:
            raise Rejected(str(self._entry["rejection"]))

    @property
    def is_cached(self) -> bool:
        return self._entry is not None

    def run(
        self, moments: Iterable[Moment], footage: Footage, calibration: Calibration | None
    ) -> Iterator[Marked]:
        if self._entry is None:
            yield from self._track(moments, footage, calibration)
            return
        self.warnings = tuple(map(str, self._entry["warnings"]))
        for moment, points, flags in zip(
            moments, self._entry["points"], self._entry["flags"].tolist(), strict=True
        ):
            for stream, flag in zip(footage.streams, flags, strict=True):
                moment = moment.flagged(FrameFlag(flag), stream) if flag else moment
            yield moment, points

    def _track(
        self, moments: Iterable[Moment], footage: Footage, calibration: Calibration | None
    ) -> Iterator[Marked]:
        trackers = trackers_for(footage, self.tracking)
        measured = (
            follow_both(moments, footage, trackers, calibration)
            if calibration
            else follow_one(moments, footage, *trackers.values())
        )
        track, flags = [], []
        try:
            for moment, points in fill_gaps(measured, self.tracking.fps, self.tracking.max_gap_s):
                track.append(points)
                flags.append([int(frame.flags) & int(_OWN_FLAGS) for frame in moment.frames.values()])
                yield moment, points
            if (filled := sum(bool(row[0] & FrameFlag.FILLED) for row in flags)) > _MOST_FILLED * len(flags):
                raise NoFace(f"the face is missing from {filled} of its {len(flags)} frames")
        except NoFace as rejection:
            self.cache.store(_STAGE, self.speaker, self.key, rejection=str(rejection))
            raise
        if any(tracker.saw_other_faces for tracker in trackers.values()):
            self.warnings += ("more than one face; the largest was followed",)
        if any(tracker.saw_abrupt_change for tracker in trackers.values()):
            self.warnings += ("the face changes abruptly; check that it is one person throughout",)
        if calibration and calibration.method == "nominal":
            self.warnings += (
                "nothing could be calibrated, so one stream's crops are placed as for a typical Kinect",
            )
        self.cache.store(
            _STAGE,
            self.speaker,
            self.key,
            points=track,
            flags=np.array(flags, np.uint8),
            warnings=self.warnings,
        )


def fill_gaps(measured: Iterable[Measured], fps: float, max_gap_s: float) -> Iterator[Marked]:
    """Bridge a gap with a straight line, or at either end of the clip with the nearest points."""
    waiting: list[Moment] = []
    before = None
    for index, (moment, points, _) in enumerate(measured):
        if points is None:
            waiting.append(moment.flagged(FrameFlag.FILLED))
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
        yield moment, points
        waiting, before = [], points
    if before is None:
        raise NoFace("no face with a visible mouth in any frame")
    for moment in waiting:
        yield moment, before
