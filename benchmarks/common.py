"""What the benchmarks share: the real data, the command, and the thesis's recipe to compare with."""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import cv2
import dlib
import numpy as np

from avir_prep.pipelines.resources import find_model

cv2.setNumThreads(1)


@contextmanager
def session(description: str) -> Iterator[tuple[Path, Path]]:
    """The folder of real recordings, and a scratch folder."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, default=Path(__file__).resolve().parents[2] / "shared" / "data")
    with TemporaryDirectory() as scratch:
        os.environ.update(AVIR_HOME=f"{scratch}/home", AVIR_CACHE=f"{scratch}/user-cache")
        yield parser.parse_args().data, Path(scratch)


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Confine this process and its children. Needs Linux."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[-count:])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def prep_command(*arguments: object) -> list[str]:
    return [sys.executable, "-m", "avir_prep", *map(str, arguments)]


def timed_prep(*arguments: object) -> float:
    start = time.perf_counter()
    subprocess.run(prep_command(*arguments), check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def timed_window(widget: str, *arguments: object) -> float:
    """From start-up until avir-collect first paints that widget, such as waveform.Waveform."""
    code = (
        "import os, sys; from avir_collect.cli import main\n"
        f"from avir_collect.ui import {widget.partition('.')[0]}\n"
        f"{widget}.paintEvent = lambda *_: os._exit(0); main(sys.argv[1:])"
    )
    start, offscreen = time.perf_counter(), os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    subprocess.run([sys.executable, "-c", code, *map(str, arguments)], check=True, env=offscreen)
    return time.perf_counter() - start


def run_prep(*arguments: object) -> None:
    """With its summary shown."""
    subprocess.run(prep_command(*arguments), check=True)


def repeated(videos: list[Path], count: int, root: Path) -> Path:
    """A corpus of `count` links that go round the videos, each under its own speaker."""
    for number, video in enumerate(islice(cycle(videos), count)):
        link = root / video.parent.name / f"{number}{video.suffix}"
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(video.resolve())
    return root


def decoded(video: Path) -> Iterator[av.VideoFrame]:
    with av.open(video) as container:
        container.streams.video[0].thread_count = 1
        yield from container.decode(video=0)


def pictures(video: Path) -> Iterator[np.ndarray]:
    for frame in decoded(video):
        yield np.ascontiguousarray(frame.to_ndarray(format="rgb24"))


def encode(path: Path, frames: Iterable[np.ndarray], **options: str) -> Path:
    """RGB pictures as H.264 at 25 fps."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 25, options=options)
        for index, picture in enumerate(frames):
            if index == 0:
                stream.codec_context.height, stream.codec_context.width = picture.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(stream.encode())
    return path


def looped(clip: Path, path: Path, times: int, seconds: float) -> None:
    """A clip of that length, again and again, without encoding it anew."""
    path.parent.mkdir(parents=True)
    with av.open(path, "w") as target:
        for turn in range(times):
            with av.open(clip) as source:
                if turn == 0:
                    streams = [target.add_stream_from_template(stream) for stream in source.streams]
                for packet in source.demux():
                    if packet.size and 0 <= packet.pts * packet.time_base < seconds:
                        shift = round(turn * seconds / packet.time_base)
                        packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                        packet.stream = streams[packet.stream_index]
                        target.mux(packet)


def with_noise(picture: np.ndarray, sigma: float) -> np.ndarray:
    noise = cv2.randn(np.empty(picture.shape[:2], np.int16), 0, sigma)
    return cv2.add(picture, cv2.merge([noise] * 3), dtype=cv2.CV_8U)


def as_1080p(video: Path, path: Path) -> Path:
    """A GRID clip enlarged, with sensor noise, at 20 Mbit/s."""
    wide = (
        cv2.copyMakeBorder(cv2.resize(picture, (1350, 1080)), 0, 0, 285, 285, cv2.BORDER_REPLICATE)
        for picture in pictures(video)
    )
    return encode(path, (with_noise(picture, 2) for picture in wide), preset="veryfast", b="20M")


class ThesisRecipe:
    """The detector without upsampling, and the predictor, on every frame."""

    def __init__(self) -> None:
        self.detector = dlib.get_frontal_face_detector()
        self.predictor = dlib.shape_predictor(str(find_model("dlib")))

    def landmarks(self, video: Path) -> np.ndarray:
        """(T, 68, 2), NaN where no face is detected. The crop is cut too, since it is part of the cost."""
        track = []
        for picture in pictures(video):
            points = np.full((68, 2), np.nan)
            if faces := self.detector(picture, 0):
                points = np.array([(p.x, p.y) for p in self.predictor(picture, faces[0]).parts()], float)
                cv2.getRectSubPix(picture, (176, 144), points[48:].mean(0))
            track.append(points)
        return np.array(track)
