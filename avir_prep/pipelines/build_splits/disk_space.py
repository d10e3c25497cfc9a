"""Before any work is done, say that a build will be large, or refuse it if the disk cannot hold it."""

import shutil
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from math import prod
from pathlib import Path

import numpy as np
from rich.filesize import decimal

from avir_prep.corpus import PICTURES, SAMPLE_RATE
from avir_prep.errors import AvirError
from avir_prep.media.take_reader import declared_seconds
from avir_prep.pipelines.settings import Job, Settings
from avir_prep.runtime.progress import log
from avir_prep.runtime.workers import Workers

_FILES_TO_PROBE = 8
_BYTES_BESIDE_A_FRAME = 580
_COMPRESSED_SHARE, _ENCODED_SHARE = 0.8, 0.03
_LARGE_BYTES = 10**9


def check_disk_space(
    out: Path, sizes: dict[Job, int], repacked_bytes: int, settings: Settings, workers: Workers
) -> None:
    """Raise AvirError if the build would not fit on the disk of `out`.

    `sizes` has the source bytes of each job to do, and `repacked_bytes` is the size of the shards to copy.
    """
    frames_a_byte = _seconds_a_byte(sizes, workers) * settings.fps
    formats = {name: settings.pixels.frame(name) for name in PICTURES}
    pictures = {name: prod(shape) * np.dtype(kind).itemsize for name, (shape, kind) in formats.items()}
    shares = dict.fromkeys(PICTURES, _COMPRESSED_SHARE if settings.compress or settings.as_video else 1)
    if settings.as_video:
        shares["rgb"] = _ENCODED_SHARE
    needed = repacked_bytes
    for job, size in sizes.items():
        streams = sum(
            shares[name] * pictures[name] + _BYTES_BESIDE_A_FRAME
            for name in PICTURES
            if getattr(job.take, name)
        )
        needed += round(size * frames_a_byte * (streams + 2 * SAMPLE_RATE / settings.fps))
    smaller = (
        "--grey or a smaller --crop" if settings.as_video else "--store video, --grey or a smaller --crop"
    )
    if needed > (free := shutil.disk_usage(out).free):
        raise AvirError(
            f"This build needs about {decimal(needed)} in {out}, and {decimal(free)} is free. "
            f"Free some space, choose another --out, or store less with {smaller}."
        )
    if needed - repacked_bytes > _LARGE_BYTES:
        log.info(f"This build will be large: about {decimal(needed)}. To store less, use {smaller}.")


def _seconds_a_byte(sizes: dict[Job, int], workers: Workers) -> float:
    """Opening every file would be slow, so this probes those at even steps through all their bytes."""
    jobs: Sequence[Job] = list(sizes)
    ends = list(accumulate(sizes.values()))
    steps = ((step + 0.5) / _FILES_TO_PROBE * ends[-1] for step in range(_FILES_TO_PROBE))
    hits = Counter(jobs[bisect_left(ends, byte)] for byte in steps)
    durations = workers.map(declared_seconds, [job.take for job in hits], lambda take: take.source)
    rates = [
        count * seconds / sizes[job]
        for (job, count), seconds in zip(hits.items(), durations, strict=True)
        if isinstance(seconds, float) and seconds
    ]
    return sum(rates) / _FILES_TO_PROBE
