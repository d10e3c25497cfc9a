"""A take's files on their way through the tracker and the checks."""

from collections.abc import Iterator

from avir_prep.corpus import Take, to_samples
from avir_prep.media.audio import Samples
from avir_prep.quality.checker import QualityChecker
from avir_prep.quality.findings import CheckResult
from avir_prep.quality.thresholds import Thresholds
from avir_prep.quality.video_meter import FaceCounter
from avir_prep.runtime.cache import Cache
from avir_prep.vision.settings import TrackingSettings
from avir_prep.vision.tracking import TrackedTake


class TakeAnalysis(TrackedTake):
    """Read `measured` to its end, then `sound`, and then ask for the `inspection`."""

    def __init__(
        self,
        take: Take,
        tracking: TrackingSettings,
        limits: Thresholds,
        cache: Cache,
        key: str,
        threads: int,
        census: FaceCounter | None = None,
    ) -> None:
        super().__init__(take, tracking, cache, key, threads)
        self._inspector = QualityChecker(self.reader, tracking.fps, take.lighting, limits, census)
        self.measured = self._inspector.video.watch(self.measured)

    def sound(self) -> Iterator[Samples]:
        """As long as the video, or nothing if there is none."""
        count = to_samples(len(self._inspector.video.times_s) / self._tracking.fps)
        for samples, _ in self.reader.audio(self.start_s, count):
            self._inspector.audio_meter.hear(samples)
            yield samples

    def inspection(self) -> CheckResult:
        return self._inspector.inspection(self.sightings)
