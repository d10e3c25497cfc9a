"""Refuse a build that the disk cannot hold, before any work is done."""

import shutil
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from math import prod
from pathlib import Path

from rich.filesize import decimal

from avir_prep.build.settings import Job, Settings
from avir_prep.build.workers import Workers
from avir_prep.corpus import SAMPLE_RATE
from avir_prep.errors import AvirError

_FILES_TO_PROBE = 8
_BYTES_BESIDE_A_FRAME = 580
_COMPRESSED_SHARE = 0.8


def check_disk_space(
    out: Path, sizes: dict[Job, int], kept_frames: Counter[str], settings: Settings, workers: Workers
) -> None:
    """`sizes` has the source bytes of each job to do, and `kept_frames` each speaker's reusable frames."""
    frames_a_byte = _seconds_a_byte(sizes, workers) * settings.fps
    new_frames: Counter[str] = Counter()
    for job, size in sizes.items():
        new_frames[job.take.speaker] += round(size * frames_a_byte)
    # A speaker with a new clip gets a new shard, and their new clips stay staged until it is whole.
    frames = new_frames.total() + max(new_frames.values()) + sum(kept_frames[name] for name in new_frames)
    picture = prod(settings.pixels.shape) * (_COMPRESSED_SHARE if settings.compress else 1)
    needed = round(frames * (picture + _BYTES_BESIDE_A_FRAME + 2 * SAMPLE_RATE / settings.fps))
    if needed > (free := shutil.disk_usage(out).free):
        raise AvirError(
            f"This build needs about {decimal(needed)} in {out}, and {decimal(free)} is free. "
            "Free some space, choose another --out, or store less with --grey or a smaller --crop."
        )


def _seconds_a_byte(sizes: dict[Job, int], workers: Workers) -> float:
    """Opening every file would be slow, so this probes those at even steps through all their bytes."""
    jobs: Sequence[Job] = list(sizes)
    ends = list(accumulate(sizes.values()))
    steps = ((step + 0.5) / _FILES_TO_PROBE * ends[-1] for step in range(_FILES_TO_PROBE))
    hits = Counter(jobs[bisect_left(ends, byte)] for byte in steps)
    durations = workers.map("avir_prep.media.container:declared_duration", [(job.take.rgb,) for job in hits])
    rates = [
        count * seconds / sizes[job]
        for (job, count), seconds in zip(hits.items(), durations, strict=True)
        if isinstance(seconds, float) and seconds
    ]
    return sum(rates) / _FILES_TO_PROBE
