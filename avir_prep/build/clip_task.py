"""The work done for one clip, in a worker. It is safe to repeat, and hands back a path, not pixels."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import cv2
import numpy as np

from avir_landmarks.errors import LandmarkError
from avir_landmarks.shape import to_xy
from avir_prep.build.settings import Job, Settings
from avir_prep.corpus import SAMPLE_RATE, FrameFlag, to_samples
from avir_prep.dataset.shard import AUDIO, ShardWriter, StoredClip, write_shard
from avir_prep.errors import Rejected
from avir_prep.media.audio import read_audio
from avir_prep.media.container import MediaError
from avir_prep.media.picture import Geometry
from avir_prep.media.timing import resample
from avir_prep.media.video import read_frames
from avir_prep.stages.crop import Crop, crop_mouths
from avir_prep.stages.landmarks import Landmarking

_FRAMES_A_WRITE = 80
_UNREMARKABLE_SILENCE_S = 0.1


def build_clip(job: Job, settings: Settings, staged: Path, threads: int) -> tuple[StoredClip, bool]:
    """Write the clip to `staged`, and say whether it had to be tracked. Raises Rejected."""
    cv2.setNumThreads(1)
    try:
        with write_shard(staged, settings.pixels, durable=False) as shard:
            tracked = _write_clip(shard, job, settings, threads)
        return shard.clips[0], tracked
    except MediaError as error:
        raise Rejected(f"it cannot be decoded ({error.strerror})") from error
    except (Rejected, LandmarkError, OSError):
        raise  # The last two would fail every clip, so they stop the build.
    except Exception as error:
        raise Rejected(f"AVIR failed on it, which is a bug worth reporting ({error!r})") from error


def _write_clip(shard: ShardWriter, job: Job, settings: Settings, threads: int) -> bool:
    frames = resample(read_frames(job.take.rgb, threads, job.take.mirrored), settings.fps)
    first = next(frames)
    geometry, start_s = first.picture.geometry, first.time_s
    landmarking = Landmarking(
        settings.model, settings.fps, settings.max_gap_s, settings.cache, job.take.speaker, job.tracking_key
    )
    crops = crop_mouths(landmarking.run(chain([first], frames)), settings.crop, settings.grey)
    flags = _write_crops(shard, crops, geometry, start_s)

    sample_count = to_samples(flags.total() / settings.fps)
    heard = 0
    for samples, recorded in read_audio(job.take.audio, start_s, sample_count):
        shard.append(AUDIO, samples)
        heard += recorded
    warnings = list(landmarking.warnings)
    if heard and (silent_s := (sample_count - heard) / SAMPLE_RATE) > _UNREMARKABLE_SILENCE_S:
        warnings.append(f"{silent_s:.2f} s had no sound and are silent")
    counts = {
        str(flag.name).lower(): sum(n for both, n in flags.items() if flag in both) for flag in FrameFlag
    }
    width, height = geometry.source_size
    aspect = float(geometry.source_to_upright[0, 0] / geometry.source_to_upright[1, 1])
    shard.end_clip(
        StoredClip(
            job.key, flags.total(), sample_count if heard else 0, width, height, aspect, counts, warnings
        )
    )
    return not landmarking.was_cached


def _write_crops(
    shard: ShardWriter, crops: Iterator[Crop], geometry: Geometry, start_s: float
) -> Counter[FrameFlag]:
    to_upright = geometry.source_to_upright
    flags: Counter[FrameFlag] = Counter()
    while block := list(islice(crops, _FRAMES_A_WRITE)):
        upright = to_xy(np.array([crop.points for crop in block]))
        shard.append("rgb/frames", np.array([crop.pixels for crop in block]))
        shard.append("rgb/landmarks", (upright - to_upright[:2, 2]) / to_upright.diagonal()[:2])
        shard.append("rgb/transforms", np.array([crop.to_crop for crop in block])[:, :2] @ to_upright)
        shard.append("rgb/source_times", np.array([crop.time_s - start_s for crop in block]))
        shard.append("rgb/flags", np.array([crop.flags for crop in block]))
        flags.update(crop.flags for crop in block)
    return flags
