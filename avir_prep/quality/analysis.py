"""Take a take's files through the tracker and the meters, decoding them once."""

from collections.abc import Iterator

from avir_prep.corpus import Take, to_samples
from avir_prep.media.audio import Samples
from avir_prep.quality.measurements import Measurements
from avir_prep.quality.measuring.take_meter import TakeMeter
from avir_prep.quality.measuring.video_meter import FaceCounter
from avir_prep.runtime.cache import Cache
from avir_prep.vision.settings import TrackingSettings
from avir_prep.vision.tracking import TrackedTake


class TakeAnalysis(TrackedTake):
    """Read `frames` to its end, then `sound`, and then ask for the `measurements`."""

    def __init__(
        self,
        take: Take,
        tracking: TrackingSettings,
        cache: Cache,
        key: str,
        threads: int,
        count_faces: FaceCounter | None = None,
    ) -> None:
        super().__init__(take, tracking, cache, key, threads)
        self._meter = TakeMeter(self.reader, tracking.fps, count_faces)
        self.frames = self._meter.video.watch(self.frames)

    def sound(self) -> Iterator[Samples]:
        """Yield blocks of 16 kHz samples that last as long as the video, or nothing if there is no sound."""
        count = to_samples(len(self._meter.video.times_s) / self._tracking.fps)
        for samples, _ in self.reader.audio(self.start_s, count):
            self._meter.audio.hear(samples)
            yield samples

    def measurements(self) -> Measurements:
        """Sum up the frames and the sound that were read."""
        return self._meter.measurements(self.sightings)
