"""The work done for one clip, in a worker. It is safe to repeat, and hands back a path, not pixels."""

from collections import Counter
from itertools import chain, groupby, islice
from pathlib import Path

import numpy as np

from avir_landmarks.shape import to_xy
from avir_prep.build.settings import Job, Settings
from avir_prep.corpus import SAMPLE_RATE, FrameFlag, to_samples
from avir_prep.dataset.shard import AUDIO, ShardWriter, StoredClip, StoredStream, write_shard
from avir_prep.media.footage import Footage
from avir_prep.media.picture import Geometry
from avir_prep.stages.crop import Crop, crop_mouths
from avir_prep.stages.landmarks import Landmarking, calibration_for

_FRAMES_A_WRITE = 80
_UNREMARKABLE_SILENCE_S = 0.1
_UNREMARKABLE_FREEZE_S = 0.2


def build_clip(job: Job, settings: Settings, staged: Path, threads: int) -> tuple[StoredClip, bool]:
    """Write the clip to `staged`, and say whether it had to be tracked. Raises Rejected."""
    landmarking = Landmarking(settings.tracking, settings.cache, job.take.speaker, job.tracking_key)
    with write_shard(staged, settings.pixels, durable=False) as shard:
        _write_clip(shard, job.key, Footage(job.take, threads), landmarking, settings)
    return shard.clips[0], not landmarking.is_cached


def _write_clip(
    shard: ShardWriter, key: str, footage: Footage, landmarking: Landmarking, settings: Settings
) -> None:
    paired = len(footage.streams) == 2
    moments = footage.moments(settings.fps, depth=paired and not landmarking.is_cached)
    first = next(moments)
    start_s, calibration = first.time_s, calibration_for(first, settings.tracking) if paired else None
    geometries = {name: frame.picture.geometry for name, frame in first.frames.items()}
    marked = landmarking.run(chain([first], moments), footage, calibration)
    crops = crop_mouths(marked, settings.crop, settings.grey, calibration)

    marks: list[tuple[FrameFlag, ...]] = []
    while block := list(islice(crops, _FRAMES_A_WRITE)):
        for name, geometry in geometries.items():
            _write_crops(shard, name, [pair[name] for pair in block], geometry, start_s)
        marks += (tuple(crop.flags for crop in pair.values()) for pair in block)
    flags = Counter(marks)

    sample_count, heard, loudest = to_samples(flags.total() / settings.fps), 0, 0
    for samples, recorded in footage.audio(start_s, sample_count):
        shard.append(AUDIO, samples)
        heard, loudest = heard + recorded, max(loudest, int(samples.max()))
    warnings = [*footage.warnings, *landmarking.warnings]
    if (frozen_s := _longest_freeze(marks) / settings.fps) > _UNREMARKABLE_FREEZE_S:
        warnings.append(f"one picture stands still for {frozen_s:.2f} s, where the source has no others")
    if heard and not loudest:
        warnings.append("its sound is pure silence")
    if heard and (silent_s := (sample_count - heard) / SAMPLE_RATE) > _UNREMARKABLE_SILENCE_S:
        warnings.append(f"{silent_s:.2f} s had no sound and are silent")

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
        for place, (name, geometry) in enumerate(geometries.items())
    }
    sound = sample_count if heard else 0
    shard.end_clip(StoredClip(key, flags.total(), sound, streams, footage.white or 0, counts, warnings))


def _longest_freeze(marks: list[tuple[FrameFlag, ...]]) -> int:
    runs = (groupby(stream, lambda flags: FrameFlag.REPEATED in flags) for stream in zip(*marks, strict=True))
    return max((len(list(run)) for stream in runs for repeated, run in stream if repeated), default=0)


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
