"""The whole build-splits command against another program, turn about on one core.

RIVAL is a command that is given a folder of videos, and prints the seconds that it spent on them.
"""

import os
import resource
import shlex
import shutil
import subprocess
import time
from pathlib import Path
from statistics import median

import avir_prep
from common import on_cores, repeated, session, timed_prep

ROUNDS = 3
BUILD = "--crop", "auto-avsr", "--no-cache"


def compare(name: str, source: Path, out: Path, *options: str) -> None:
    ours, theirs = [], []
    for _ in range(ROUNDS):
        shutil.rmtree(out, ignore_errors=True)
        with on_cores(1):
            ours.append(timed_prep("build-splits", source, "--out", out, *BUILD, *options))
            rival = subprocess.run(
                [*shlex.split(os.environ["RIVAL"]), source], capture_output=True, check=True
            )
            theirs.append(float(rival.stdout.split()[0]))
    table = avir_prep.open_dataset(out).table()
    frames, ratios = table["frames"].sum(), [other / own for own, other in zip(ours, theirs, strict=True)]
    print(
        f"{name}, {table['frames'].count()} of {len(table)} clips built:",
        f"{frames / median(ours):.0f} frames a second against {frames / median(theirs):.0f};",
        f"{median(ratios):.1f}x ({min(ratios):.1f} to {max(ratios):.1f})",
        flush=True,
    )


def parents_share(source: Path, out: Path) -> None:
    """The workers are children, and their time is counted once they have ended."""
    start_s, before = time.process_time(), resource.getrusage(resource.RUSAGE_CHILDREN)
    avir_prep.build_splits(source, out, no_cache=True, progress=False)
    own_s, after = time.process_time() - start_s, resource.getrusage(resource.RUSAGE_CHILDREN)
    workers_s = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(f"The parent took {own_s:.1f} s of processor time, and the workers {workers_s:.1f} s.")


if __name__ == "__main__":
    with session(__doc__) as (data, scratch):
        grid = sorted([*data.glob("grid/*/*.mpg"), *data.glob("grid-more/*/*.mpg")])
        compare("GRID", repeated(grid, len(grid), scratch / "grid"), scratch / "out")
        for video in grid:  # With no .align file, so the text comes from the name and is aligned.
            (folder := scratch / "named" / video.parent.name).mkdir(parents=True, exist_ok=True)
            (folder / video.name).symlink_to(video.resolve())
        compare(
            "GRID, with word times and misreads", scratch / "named", scratch / "out", "--protocol", "grid"
        )
        for name in "found/one", "found/short":
            compare(name, data / name, scratch / "out")
        parents_share(data / "grid-s1-800", scratch / "large")
