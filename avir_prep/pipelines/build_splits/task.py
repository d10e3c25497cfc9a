"""The work done for one clip, in a worker. It is safe to repeat, and hands back a path, not pixels."""

from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np

from avir_landmarks.shape import to_xy
from avir_prep.corpus import FrameFlag
from avir_prep.dataset.shard import AUDIO, ShardWriter, StoredClip, StoredStream, write_shard
from avir_prep.errors import Rejected
from avir_prep.media.picture import Geometry
from avir_prep.pipelines.settings import Job, Settings
from avir_prep.quality.analysis import TakeAnalysis
from avir_prep.runtime.files import digest_of
from avir_prep.vision.crop import Crop, crop_mouths
from avir_prep.vision.tracking import LONGEST_BRIDGE_S, NoFace, fill_gaps

_FRAMES_A_WRITE = 80


def build_clip(job: Job, settings: Settings, staged: Path, threads: int) -> tuple[StoredClip, bool]:
    """Write the clip to `staged`, and say whether it had to be tracked. Raises Rejected."""
    take, limits = job.take, settings.limits
    tolerance = (LONGEST_BRIDGE_S, 1) if take.accepted else (limits.longest_gap_s, limits.most_missing)
    rejection = "rejections", take.speaker, digest_of(job.tracking_key, tolerance)
    if reason := settings.cache.load(*rejection, str):
        raise Rejected(reason)
    exam = TakeAnalysis(take, settings.tracking, limits, settings.cache, job.tracking_key, threads)
    try:
        with write_shard(staged, settings.pixels, durable=False) as shard:
            _write_clip(shard, job.key, exam, tolerance, settings)
    except NoFace as failure:
        settings.cache.store(*rejection, str(failure))
        raise
    return shard.clips[0], not exam.is_cached


def _write_clip(
    shard: ShardWriter, key: str, exam: TakeAnalysis, tolerance: tuple[float, float], settings: Settings
) -> None:
    marked = fill_gaps(exam.measured, settings.fps, *tolerance)
    crops = crop_mouths(marked, settings.crop, settings.grey, exam.calibration)
    flags: Counter[tuple[FrameFlag, ...]] = Counter()
    while block := list(islice(crops, _FRAMES_A_WRITE)):
        for name, geometry in exam.geometries.items():
            _write_crops(shard, name, [pair[name] for pair in block], geometry, exam.start_s)
        flags.update(tuple(crop.flags for crop in pair.values()) for pair in block)

    sample_count = 0
    for samples in exam.sound():
        shard.append(AUDIO, samples)
        sample_count += len(samples)

    counts = {
        str(flag.name).lower(): sum(n for pair, n in flags.items() if any(flag in both for both in pair))
        for flag in FrameFlag
    }
    streams = {
        name: StoredStream(
            *geometry.source_size,
            pixel_aspect=float(geometry.source_to_upright[0, 0] / geometry.source_to_upright[1, 1]),
            led=sum(
                n for pair, n in flags.items() if not pair[place] & (FrameFlag.TRANSFERRED | FrameFlag.FILLED)
            ),
        )
        for place, (name, geometry) in enumerate(exam.geometries.items())
    }
    white = exam.reader.white or 0
    shard.end_clip(
        StoredClip(key, flags.total(), sample_count, streams, white, counts, exam.warnings, exam.inspection())
    )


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
