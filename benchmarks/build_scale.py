"""Reruns, read speed, and memory on a ten-minute 1080p video."""

import random
import subprocess
import time
from pathlib import Path

import cv2
import numpy as np
import psutil

from avir_prep import open_dataset
from common import as_1080p, decoded, encode, looped, on_cores, prep_command, session, timed_prep


def reruns(source: Path, scratch: Path) -> None:
    command = "build-splits", source, "--protocol", "grid", "--split-by", "clip", "--cache", scratch / "cache"
    first, again = (timed_prep(*command, "--out", scratch / "thesis") for _ in range(2))
    other = timed_prep(*command, "--out", scratch / "small", "--crop", "auto-avsr", "--grey")
    print(
        f"800 clips: {first:.1f} s; unchanged {again:.2f} s ({again / first:.1%}); another crop {other:.1f} s"
    )


def reads(dataset: Path, scratch: Path) -> None:
    split = open_dataset(dataset)["train"]
    files = [
        encode(scratch / "mp4" / f"{number}.mp4", (cv2.cvtColor(f, cv2.COLOR_GRAY2RGB) for f in clip.rgb))
        for number, clip in enumerate(split[:100])
    ]
    choose = random.Random(0).choice
    readers = {
        "open_dataset": lambda: choose(split).rgb,
        "MP4": lambda: np.stack([frame.to_ndarray()[:96] for frame in decoded(choose(files))]),
    }
    rates = {}
    with on_cores(1):
        for name, read in readers.items():
            start = time.perf_counter()
            for _ in range(2000):
                assert read().shape[1:] == (96, 96)
            rates[name] = 2000 / (time.perf_counter() - start)
    ours, theirs = rates.values()
    print(f"Random 96x96 grey clips a second: {ours:.0f}, and {theirs:.0f} from MP4; {ours / theirs:.1f}x")


def memory(video: Path, scratch: Path) -> None:
    clip = as_1080p(video, scratch / "1080p.mp4")
    for times in (10, 200):
        source, out = scratch / f"long-{times}", scratch / f"long-{times}-out"
        looped(clip, source / "s" / "long.mp4", times, 3)
        peak, start = 0, time.perf_counter()
        process = psutil.Popen(
            prep_command("build-splits", source, "--out", out, "--no-cache"), stdout=subprocess.DEVNULL
        )
        while process.poll() is None:
            try:
                peak = max(peak, *(p.memory_info().rss for p in [process, *process.children()]))
            except psutil.NoSuchProcess:
                continue
            time.sleep(0.05)
        frames, seconds = open_dataset(out)["train"][0].frame_count, time.perf_counter() - start
        print(
            f"1080p, {frames / 25 / 60:g} min: {seconds:.0f} s; the largest process held {peak / 1e6:.0f} MB"
        )


if __name__ == "__main__":
    with session(__doc__) as (data, scratch):
        reruns(data / "grid-s1-800", scratch)
        reads(scratch / "small", scratch)
        memory(min(data.glob("grid-720/*/*.mpg")), scratch)
