"""Parsing and converting simulated XEF files, against reading their bytes and against FFmpeg."""

import os
import shutil
import subprocess
import sys
import time
from collections import deque
from heapq import merge
from itertools import chain
from pathlib import Path
from statistics import median

import psutil

from avir_prep.media.writer import CRF
from avir_prep.media.xef.reader import Xef
from avir_prep.pipelines.convert.task import PRESET
from avir_prep.simulate.kinect import Scene
from avir_prep.simulate.performance import video_performance
from avir_prep.simulate.takes import samples
from common import on_cores, prep_command, session, timed_prep

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "support"))
from xef_writer import events_of, write_xef


def write(path: Path, events: list, loops: int) -> None:
    looped = [
        (name, ticks + turn * 30_000_000, payload) for turn in range(loops) for name, ticks, payload in events
    ]
    write_xef(path, looped)


def seconds(work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def forget(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def parsing(path: Path) -> None:
    def read() -> None:
        buffer = bytearray(2**22)
        with path.open("rb", buffering=0) as file:
            while file.readinto(buffer):
                pass

    def parse() -> None:
        xef = Xef(path)
        pictures = merge(*map(xef.frames, ("rgb", "ir", "depth")), key=lambda frame: frame.time_s)
        deque(chain(pictures, xef.sound()), 0)

    for cold in False, True:
        times: dict[object, list[float]] = {parse: [], read: []}
        with on_cores(1):
            for work in [parse, read] * 3:
                read()
                if cold:
                    forget(path)
                times[work].append(seconds(work))
        ours, plain = map(median, times.values())
        origin, rate = "the disk" if cold else "the page cache", path.stat().st_size / ours / 1e9
        print(f"Parsing every frame from {origin}: {rate:.1f} GB/s, {ours / plain:.2f}x reading the bytes")


def converting(path: Path, events: list, loops: int, scratch: Path) -> None:
    for name in "rgb", "ir":
        (scratch / name).write_bytes(b"".join(payload for kind, _, payload in events if kind == name) * loops)
    settings = ["-crf", CRF, "-preset", PRESET]

    def ffmpeg() -> None:
        for name, layout, size in ("rgb", "yuyv422", "1920x1080"), ("ir", "gray16le", "512x424"):
            source = ["-f", "rawvideo", "-pix_fmt", layout, "-s", size, "-r", "30", "-i", scratch / name]
            target = ["-vf", "format=yuv420p,hflip", "-c:v", "libx264", *settings, scratch / f"{name}.mp4"]
            subprocess.run(["ffmpeg", "-v", "error", "-y", *source, *target], check=True)

    for cores in 1, 2:
        with on_cores(cores):
            ours, theirs = timed_prep("convert", path, "--out", scratch / "out"), seconds(ffmpeg)
        shutil.rmtree(scratch / "out")
        print(
            f"{3 * loops} s of XEF on {cores} cores: convert {ours:.1f} s, "
            f"FFmpeg {theirs:.1f} s, {ours / theirs:.2f}x"
        )


def memory(path: Path, scratch: Path) -> None:
    process, peak = (
        psutil.Popen(prep_command("convert", path, "--out", scratch / "big"), stdout=subprocess.DEVNULL),
        0,
    )
    while process.poll() is None:
        try:
            peak = max(peak, sum(p.memory_full_info().pss for p in [process, *process.children()]))
        except psutil.NoSuchProcess:
            continue
        time.sleep(0.2)
    print(f"Converting {path.stat().st_size / 1e9:.1f} GB held {peak / 1e6:.0f} MB, in all its processes")


if __name__ == "__main__":
    with session(__doc__) as (data, scratch):
        performance = video_performance(min(data.glob("grid-720/*/*.mpg")))
        recording = events_of(samples(Scene(performance.size, 600), performance, "even"))
        write(scratch / "take.xef", recording, 3)
        parsing(scratch / "take.xef")
        converting(scratch / "take.xef", recording, 3, scratch)
        write(scratch / "take.xef", recording, 12)
        memory(scratch / "take.xef", scratch)
