"""Take a take's files through the tracker and the meters. With one face, they are decoded once."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TypeVar

from avir_prep.corpus import Take, to_samples
from avir_prep.media.audio import Samples
from avir_prep.quality.measurements import Measurements
from avir_prep.quality.measuring.take_meter import TakeMeter
from avir_prep.quality.speaker import find_cast
from avir_prep.runtime.cache import Cache
from avir_prep.vision.pairing import SeveralFaces
from avir_prep.vision.settings import TrackingSettings
from avir_prep.vision.tracking import Cast, TrackedTake

T = TypeVar("T")


class TakeAnalysis(TrackedTake):
    """Read `frames` to its end, then `sound`, and then ask for the `measurements`."""

    def __init__(
        self, take: Take, tracking: TrackingSettings, cache: Cache, key: str, threads: int, cast: Cast | None
    ) -> None:
        super().__init__(take, tracking, cache, key, threads, cast)
        self._meter = TakeMeter(self.reader, tracking.fps)
        self.frames = self.in_blocks(self._meter.video.watch(self.frames))

    def sound(self) -> Iterator[Samples]:
        """Yield blocks of 16 kHz samples that last as long as the video, or nothing if there is no sound."""
        count = to_samples(len(self._meter.video.times_s) / self._tracking.fps)
        for samples, _ in self.reader.audio(self.start_s, count):
            self._meter.audio.hear(samples)
            yield samples

    def measurements(self) -> Measurements:
        """Sum up the frames and the sound that were read."""
        return self._meter.measurements(self.speaker_doubt)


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
        if analysis.is_cached or not take.face:
            return use(analysis)
    return use(TakeAnalysis(take, tracking, cache, key, threads, find_cast(take, tracking, threads)))
