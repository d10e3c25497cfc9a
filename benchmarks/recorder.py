"""The recorder on a simulated Kinect and two cores: fidelity, a long take, many short ones, and 50 kills."""

import random
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import av
import cv2
import numpy as np
import psutil

from avir_collect.devices.simulated import SimulatedKinect
from avir_prep.corpus.store import Store, stream_path
from avir_prep.media.raw import Sample
from avir_prep.media.recording import StreamFile
from avir_prep.runtime.files import file_digest
from avir_prep.simulate.performance import video_performance
from common import decoded, on_cores, session

SOAK_S = 600
SHORT_TAKES = 150
KILLS = 50


def rehearsal(corpus: Path, *arguments: object, **options: object) -> psutil.Popen:
    command = [sys.executable, "-m", "avir_collect", "rehearse", corpus, *arguments]
    return psutil.Popen([str(part) for part in command], **options)


def fidelity(video: Path, scratch: Path) -> None:
    device, raw, stored = SimulatedKinect(video_performance(video)), 0, 0
    for name, frames in device.frames.items():
        path, layout, start = stream_path(scratch, name), device.streams[name], time.perf_counter()
        file = StreamFile(path, layout)
        for index, pixels in enumerate(frames):
            file.write(Sample(name, 0, 1 / 30, pixels), index / 30, 0, 0)
        spent_ms = (time.perf_counter() - start) / len(frames) * 1000
        file.close()
        raw, stored = raw + sum(frame.nbytes for frame in frames), stored + path.stat().st_size
        pairs = zip(frames, decoded(path), strict=True)
        if name == "rgb":
            rgb = ([f.to_ndarray(format="rgb24") for f in (layout.frame(a), b)] for a, b in pairs)
            result = f"worst RGB PSNR {min(cv2.PSNR(*pair) for pair in rgb):.1f} dB"
        else:
            result = f"bit for bit: {all(np.array_equal(a, b.to_ndarray()) for a, b in pairs)}"
        print(f"{name}: {spent_ms:.1f} ms a frame; {result}")
    print(f"{raw / stored:.1f}x smaller than raw", flush=True)


def soak(video: Path, scratch: Path) -> None:
    process = rehearsal(scratch / "soak", "--takes", 1, "--seconds", SOAK_S, "--video", video)
    time.sleep(20)
    held = []
    process.cpu_percent()
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            held.append((process.memory_info().rss / 1e6, process.cpu_percent() / 100))
        time.sleep(5)
    memory, cores = np.array(held[1:-1]).T
    print(
        f"Soak: {np.median(memory[:12]):.0f} MB in the first minute and {np.median(memory[-12:]):.0f} MB "
        f"in the last; {cores.mean():.2f} cores",
        flush=True,
    )
    shutil.rmtree(scratch / "soak")


def short_takes(video: Path, scratch: Path) -> None:
    rehearsal(scratch / "short", "--takes", SHORT_TAKES, "--video", video).wait()
    shutil.rmtree(scratch / "short")


def last_time_s(path: Path) -> float:
    """Of the last frame that decodes."""
    last_s = 0.0
    with suppress(av.FFmpegError, OSError, IndexError), av.open(path) as container:
        for frame in container.decode(container.streams[0]):
            last_s = frame.time
    return last_s


def kills(scratch: Path) -> None:
    chance, losses, checked = random.Random(0), [], 0
    for number in range(KILLS):
        corpus = scratch / f"kill-{number}"
        process = rehearsal(corpus, "--takes", 30, "--seconds", 1.3, stdout=subprocess.DEVNULL)
        started, saved, deadline = {}, {}, float("inf")
        while time.monotonic() < deadline:
            for staged in corpus.glob(".staging/*/*"):
                started.setdefault(staged, time.monotonic())
            saved |= {folder: None for folder in corpus.glob("takes/*/*/*/1") if folder not in saved}
            if started and deadline == float("inf"):
                deadline = time.monotonic() + chance.uniform(0, 2.6)
            time.sleep(0.005)
        process.kill()
        killed = time.monotonic()
        process.wait()

        store = Store(corpus)
        before = {path: file_digest(path) for folder in saved for path in folder.iterdir()}
        in_progress = [started.get(staged, killed) for staged in store.unpublished()]
        salvaged = store.salvage_all()
        assert before == {path: file_digest(path) for path in before}
        for take in store.takes("s01"):
            if take.status == "complete":
                checked += 1
                for name, counts in take.streams.items():
                    assert last_time_s(stream_path(store.folder_of(take), name)) > counts.last_s - 0.02
        for take, start in zip(salvaged, in_progress, strict=False):
            folder = store.folder_of(take)
            kept_s = min(last_time_s(stream_path(folder, name)) for name in ("rgb", "ir", "depth", "audio"))
            losses.append(killed - start + 0.3 - kept_s)  # A take begins with 0.3 s of pre-roll.
    print(
        f"{KILLS} kills: all {checked} saved takes whole; {len(losses)} takes in progress lost "
        f"{np.median(losses):.2f} s typically and {max(losses):.2f} s at most"
    )


if __name__ == "__main__":
    with session(__doc__) as (data, scratch), on_cores(2):
        face = min(data.glob("grid-720/*/*.mpg"))
        fidelity(face, scratch)
        soak(face, scratch)
        short_takes(face, scratch)
        kills(scratch)
