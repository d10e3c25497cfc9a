"""A take's files on their way through the tracker and the checks."""

from collections.abc import Iterator

from avir_prep.cache import Cache
from avir_prep.corpus import Take, to_samples
from avir_prep.findings import Inspection
from avir_prep.media.audio import Samples
from avir_prep.quality.inspector import Inspector
from avir_prep.quality.thresholds import Thresholds
from avir_prep.quality.watching import Census
from avir_prep.stages.landmarks import Landmarking
from avir_prep.stages.tracking_settings import Tracking


class Examination(Landmarking):
    """Read `measured` to its end, then `sound`, and then ask for the `inspection`."""

    def __init__(
        self,
        take: Take,
        tracking: Tracking,
        limits: Thresholds,
        cache: Cache,
        key: str,
        threads: int,
        census: Census | None = None,
    ) -> None:
        super().__init__(take, tracking, cache, key, threads)
        self._inspector = Inspector(self.footage, tracking.fps, take.lighting, limits, census)
        self.measured = self._inspector.watcher.watch(self.measured)

    def sound(self) -> Iterator[Samples]:
        """As long as the video, or nothing if there is none."""
        count = to_samples(len(self._inspector.watcher.times_s) / self._tracking.fps)
        for samples, _ in self.footage.audio(self.start_s, count):
            self._inspector.listener.hear(samples)
            yield samples

    def inspection(self) -> Inspection:
        return self._inspector.inspection(self.sightings)
