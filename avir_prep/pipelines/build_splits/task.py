"""The work done for one clip, in a worker. It is safe to repeat, and leaves its pixels in a file."""

from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from avir_landmarks.shape import to_xy
from avir_prep.corpus import FrameFlag
from avir_prep.dataset.shard import AUDIO, MEASUREMENTS, ShardWriter, StoredClip, StoredStream, write_shard
from avir_prep.errors import Rejected
from avir_prep.media.picture import Geometry
from avir_prep.pipelines.settings import Job, Settings
from avir_prep.quality.analysis import TakeAnalysis
from avir_prep.runtime.files import digest_of
from avir_prep.vision.crop import Crop, crop_mouths
from avir_prep.vision.gaps import NoFace, fill_gaps

_FRAMES_A_WRITE = 80


class StagedClip(NamedTuple):
    """A clip in a file of its own."""

    clip: StoredClip
    path: Path
    was_tracked: bool
    """This is false if its landmarks came from the cache."""


def build_clip(job: Job, settings: Settings, staging: Path, threads: int) -> StagedClip:
    """Crop and measure a take, and write it to a file in `staging`. Raises Rejected."""
    take, path = job.take, staging / f"{job.key}.h5"
    rejection = "rejections", take.speaker, digest_of(job.tracking_key, settings.gap_rule(take))
    if reason := settings.cache.load(*rejection, str):
        raise Rejected(reason)
    analysis = TakeAnalysis(take, settings.tracking, settings.cache, job.tracking_key, threads)
    try:
        with write_shard(path, settings.pixels, durable=False) as shard:
            _write_clip(shard, job, analysis, settings)
    except NoFace as failure:
        settings.cache.store(*rejection, str(failure))
        raise
    return StagedClip(shard.clips[0], path, not analysis.is_cached)


def _write_clip(shard: ShardWriter, job: Job, analysis: TakeAnalysis, settings: Settings) -> None:
    marked = fill_gaps(analysis.frames, settings.fps, settings.gap_rule(job.take))
    crops = crop_mouths(marked, settings.crop, settings.grey, analysis.calibration)
    flag_rows = []
    while block := list(islice(crops, _FRAMES_A_WRITE)):
        for name, geometry in analysis.geometries.items():
            _write_crops(shard, name, [pair[name] for pair in block], geometry, analysis.start_s)
        flag_rows += [[crop.flags.value for crop in pair.values()] for pair in block]
    sample_count = 0
    for samples in analysis.sound():
        shard.append(AUDIO, samples)
        sample_count += len(samples)
    measurements = analysis.measurements()
    packed = measurements.encode()
    shard.append(MEASUREMENTS, np.frombuffer(packed, np.uint8))
    flags = np.array(flag_rows, np.uint8)  # (frames, streams)
    streams = zip(analysis.geometries.items(), flags.T, strict=True)
    shard.end_clip(
        StoredClip(
            key=job.key,
            frame_count=len(flags),
            sample_count=sample_count,
            streams={name: _stored_stream(geometry, own) for (name, geometry), own in streams},
            ir_white=analysis.reader.white or 0,
            flag_counts={
                str(flag.name).lower(): int((flags & flag.value).any(1).sum()) for flag in FrameFlag
            },
            warnings=analysis.warnings,
            gaps=[(gap.start, gap.stop) for gap in measurements.gaps],
            content_digest=analysis.reader.content_digest,
            measurements_size=len(packed),
        )
    )


def _stored_stream(geometry: Geometry, flags: NDArray[np.uint8]) -> StoredStream:
    stretch = geometry.source_to_upright
    was_led = flags & (FrameFlag.TRANSFERRED | FrameFlag.FILLED).value == 0
    return StoredStream(*geometry.source_size, float(stretch[0, 0] / stretch[1, 1]), int(was_led.sum()))


def _write_crops(
    shard: ShardWriter, stream: str, crops: list[Crop], geometry: Geometry, start_s: float
) -> None:
    to_upright = geometry.source_to_upright
    upright = to_xy(np.array([crop.points for crop in crops]))
    shard.append(f"{stream}/frames", np.array([crop.pixels for crop in crops]))
    shard.append(f"{stream}/landmarks", (upright - to_upright[:2, 2]) / to_upright.diagonal()[:2])
    shard.append(f"{stream}/transforms", np.array([crop.to_crop for crop in crops])[:, :2] @ to_upright)
    shard.append(f"{stream}/source_times", np.array([crop.time_s - start_s for crop in crops]))
    shard.append(f"{stream}/flags", np.array([crop.flags for crop in crops]))
