"""Take a take's files through the tracker and the meters. With one face, they are decoded once."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TypeVar

import numpy as np
from msgspec.structs import replace

from avir_prep.corpus import Take, to_samples
from avir_prep.media.audio import Samples
from avir_prep.quality.measurements import Measurements
from avir_prep.quality.measuring.take_meter import TakeMeter
from avir_prep.quality.speaker import find_cast, seems_to_speak
from avir_prep.runtime.cache import Cache
from avir_prep.vision.pairing import SeveralFaces, only_face
from avir_prep.vision.settings import TrackingSettings
from avir_prep.vision.tracking import Cast, TrackedTake, tracker_for

T = TypeVar("T")

_FRAMES_TO_BE_SURE = 5
_ROOM_FOR_SMALL_FACES = 400  # In a narrower picture, a face that the first search missed has no lips to read.


class TakeAnalysis(TrackedTake):
    """Read `frames` to its end, then `sound`, and then ask for the `measurements`."""

    def __init__(
        self, take: Take, tracking: TrackingSettings, cache: Cache, key: str, threads: int, cast: Cast | None
    ) -> None:
        super().__init__(take, tracking, cache, key, threads, cast)
        self._meter, self._sound_delay_s = TakeMeter(self.reader, tracking.fps), take.sound_delay_s
        self.frames = self.in_blocks(self._meter.video.watch(self.frames))

    def first_cut_s(self) -> float | None:
        """Give the time of the first cut among the frames read so far, if a few more have borne it out."""
        video = self._meter.video
        cuts = video.cuts() if self._tracking.model else []
        return video.times_s[cuts[0]] if cuts and cuts[0] < len(video.times_s) - _FRAMES_TO_BE_SURE else None

    def sound(self) -> Iterator[Samples]:
        """Yield blocks of 16 kHz samples that last as long as the video, or nothing if there is no sound."""
        count = to_samples(len(self._meter.video.times_s) / self._tracking.fps)
        for samples, _ in self.reader.audio(self.start_s, count):
            self._meter.audio.hear(samples)
            yield samples

    def measurements(self) -> Measurements:
        """Sum up the frames and the sound that were read.

        Raises SeveralFaces if the only face does not seem to speak, and a closer look finds another.
        """
        measurements = self._meter.measurements(self.speaker_doubt)
        if measurements.sound and self._sound_delay_s:
            measurements = replace(
                measurements, sound=replace(measurements.sound, delay_s=self._sound_delay_s)
            )
        if not self._tracking.model:
            has_face = np.ones_like(measurements.has_face)
            return replace(measurements, has_face=has_face, gaps=[], cuts_s=[], is_mouth_only=True)
        plane, lips = self._meter.video.last_plane(), measurements.lips
        if lips and not (self.had_cast or seems_to_speak(lips)) and max(plane.size) > _ROOM_FOR_SMALL_FACES:
            (scene,) = tracker_for(self.reader.streams[-1], self._tracking, closely=True).push(plane)
            only_face(scene)
        return measurements


def analyse(
    take: Take,
    tracking: TrackingSettings,
    cache: Cache,
    key: str,
    threads: int,
    use: Callable[[TakeAnalysis], T],
) -> T:
    """Give what `use` makes of a take's analysis.

    If a second face appears, `use` is interrupted, and called afresh once the speaker is known.
    """
    with suppress(SeveralFaces):
        analysis = TakeAnalysis(take, tracking, cache, key, threads, None)
        if analysis.had_cast or not (take.face and tracking.model):
            return use(analysis)
    return use(TakeAnalysis(take, tracking, cache, key, threads, find_cast(take, tracking, threads)))
