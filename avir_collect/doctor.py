"""Check a PC for recording, and say how to mend what is missing."""

import os
import platform
import shutil
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple

import numpy as np

from avir_collect.capture import Capture
from avir_collect.device_choice import DeviceChoice
from avir_collect.devices import STREAM_TITLES
from avir_collect.devices.microphone import list_inputs
from avir_collect.sound import load_sounddevice
from avir_collect.ui import check_qt
from avir_landmarks.shape import Image
from avir_prep.corpus.store import stream_path
from avir_prep.errors import AvirError
from avir_prep.media.raw import Sample, StreamFormat, VideoFormat
from avir_prep.media.recording import StreamFile
from avir_prep.runtime.wording import count, describe_os_error
from avir_prep.runtime.workers import available_cores

_STARTS_WITHIN_S = 10
_SESSION_S = 15 * 60  # What the default script records of one speaker.
_PACKAGES = (
    "avir",
    "av",
    "numpy",
    "opencv-python-headless",
    "PyQt6",
    "sounddevice",
    "pykinect2024",
    "comtypes",
    "pyrealsense2",
)

Footage = dict[str, tuple[StreamFormat, list[Image]]]
"""For each picture stream, its format and about a second of its frames."""


class Diagnosis(NamedTuple):
    """A diagnosis is one line of the doctor's report: what was measured, with advice if it is not ok."""

    verdict: Literal["ok", "warn", "FAIL"]
    topic: str
    text: str


def describe_machine() -> Iterator[str]:
    """Yield the system's and packages' versions. No line names a person or a path, so all may be shared."""
    yield f"{platform.platform()}, {available_cores()} cores, Python {platform.python_version()}"
    for name in _PACKAGES:
        try:
            yield f"{name} {version(name)}"
        except PackageNotFoundError:
            yield f"{name} is not installed"


def examine(choice: DeviceChoice, folder: Path, lossless: bool) -> Iterator[Diagnosis]:
    """Test the window, the sensor, playback, the encoders and the disk that `folder` is on, in turn."""
    yield from _guarded("window", "FAIL", _window())
    footage: Footage = {}
    yield from _guarded("sensor", "FAIL", _sensor(choice, footage))
    yield from _guarded("playback", "warn", _playback())
    if not footage and choice.device == "kinect":  # What it will need is known without it.
        stand_in = DeviceChoice().simulated()
        footage = {name: (stand_in.streams[name], frames) for name, frames in stand_in.frames.items()}
    if footage:
        yield from _guarded("disk", "FAIL", _storage(footage, folder, lossless))


def _guarded(
    topic: str, verdict: Literal["warn", "FAIL"], diagnoses: Iterator[Diagnosis]
) -> Iterator[Diagnosis]:
    try:
        yield from diagnoses
    except AvirError as error:
        yield Diagnosis(verdict, topic, str(error))
    except OSError as error:
        yield Diagnosis(verdict, topic, describe_os_error(OSError(error.errno, error.strerror)))


def _judge(
    good: bool, topic: str, measured: str, advice: str, bad: Literal["warn", "FAIL"] = "FAIL"
) -> Diagnosis:
    return Diagnosis("ok", topic, measured) if good else Diagnosis(bad, topic, f"{measured} {advice}")


def _window() -> Iterator[Diagnosis]:
    check_qt()
    yield Diagnosis("ok", "window", "Qt loads, and there is a display.")


def _sensor(choice: DeviceChoice, footage: Footage) -> Iterator[Diagnosis]:
    device = choice.open()
    yield Diagnosis("ok", "sensor", f"{device.profile.name}: {device.describe()}.")
    with closing(Capture(device)) as capture:
        peak = _watch(capture, footage)
        if capture.restarts:
            measured = (
                f"It stopped and came back {count(capture.restarts, 'time')} within {device.watch_s:g} s."
            )
            yield Diagnosis("FAIL", "restarts", f"{measured} {device.restart_advice}")
            return
        advice = capture.advice + (f" Its last error was: {device.last_error}" if device.last_error else "")
        for name, stream in device.streams.items():
            rate, dropped = capture.rate(name), capture.dropped(name)
            topic = STREAM_TITLES[name] if isinstance(stream, VideoFormat) else "microphone"
            if not rate:
                yield Diagnosis("FAIL", topic, f"Nothing arrives. {advice}")
            elif not isinstance(stream, VideoFormat):
                measured = (
                    f"{stream.rate} Hz, peak {20 * np.log10(peak + 1e-6):.0f} dBFS, {dropped} blocks lost."
                )
                remedy = (
                    "Allow programs to use the microphone in the system's privacy settings, and unmute it."
                )
                if dropped:
                    yield Diagnosis("warn", topic, measured)
                else:
                    yield _judge(peak > 0, topic, measured, remedy)
            else:
                measured = f"{stream.width}x{stream.height} at {rate:.1f} fps, {dropped} dropped."
                remedy = advice if dropped else "More light restores the full rate."
                yield _judge(not dropped and rate > 0.9 * stream.fps, topic, measured, remedy, "warn")
        spread_s = capture.clock_spread_s()
        measured = f"The streams arrive within {spread_s * 1000:.0f} ms of each other."
        yield _judge(spread_s < 0.2, "clocks", measured, "Unplug the sensor, and plug it in again.")


def _watch(capture: Capture, footage: Footage) -> float:
    """Let the device run, keep a second of its pictures, and give the peak of its sound."""

    def wait_until_warm() -> None:
        deadline = time.monotonic() + _STARTS_WITHIN_S
        while not capture.is_warm and time.monotonic() < deadline:
            time.sleep(0.1)

    wait_until_warm()
    had_started, peak = capture.is_warm, 0.0
    frames: dict[str, dict[float, Image]] = defaultdict(dict)
    for _ in range(round(capture.device.watch_s / 0.1) if had_started else 1):
        time.sleep(0.1)
        for name, stream in capture.device.streams.items():
            for sample, *_ in capture.recent(name):
                if not isinstance(stream, VideoFormat):
                    peak = max(peak, float(np.abs(sample.data).max()))
                elif len(frames[name]) < stream.fps:
                    frames[name][sample.time_s] = sample.data
    if had_started:  # If it has just stopped, this shows whether it comes back.
        wait_until_warm()
    if "rgb" in frames:
        footage |= {name: (capture.device.streams[name], list(own.values())) for name, own in frames.items()}
    return peak


def _playback() -> Iterator[Diagnosis]:
    devices = load_sounddevice().query_devices()
    inputs = [f"{own.number} {own.name}" for own in list_inputs()]
    works = any(device["max_output_channels"] for device in devices)
    yield _judge(
        works,
        "playback",
        f"Sound output {'found' if works else 'not found'}.",
        "Takes will play silently.",
        "warn",
    )
    if inputs:
        yield Diagnosis("ok", "inputs", f"For --microphone: {'; '.join(inputs)}")


def _storage(footage: Footage, folder: Path, lossless: bool) -> Iterator[Diagnosis]:
    """Time the encoders and the disk on the device's own pictures."""
    existing = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.is_dir())
    with TemporaryDirectory(dir=existing, prefix=".avir-doctor-") as name:
        scratch, busy, needed = Path(name), {}, 0.0
        for stream, (video, frames) in footage.items():
            assert isinstance(video, VideoFormat)
            file = StreamFile(stream_path(scratch, stream), video, lossless)
            start, seconds = time.perf_counter(), len(frames) / video.fps
            for index, pixels in enumerate(frames):
                file.write(Sample(stream, 0, 1 / video.fps, pixels), index / video.fps, 0, 0)
            busy[stream] = (time.perf_counter() - start) / seconds
            file.close()
            needed += stream_path(scratch, stream).stat().st_size / seconds
        cores = available_cores()
        yield _judge(
            max(busy.values()) < 0.9 and sum(busy.values()) < 0.8 * cores,
            "encoders",
            f"The streams need {sum(busy.values()):.2f} of {cores} cores, "
            f"and colour {busy['rgb']:.2f} of one.",
            "Close other programs, plug the PC into the mains, "
            + ("or leave out --lossless." if lossless else "or use a faster one."),
        )

        block, start = os.urandom(2**22), time.perf_counter()
        with (scratch / "speed").open("wb", buffering=0) as sink:
            while sink.tell() < 4 * needed:
                sink.write(block)
            os.fsync(sink.fileno())
            speed = sink.tell() / (time.perf_counter() - start)
    measured = f"Writes {speed / 1e6:.0f} MB/s, and recording needs {needed / 1e6:.1f}."
    yield _judge(speed > 1.5 * needed, "disk speed", measured, "Record to an SSD, and copy afterwards.")
    room_s = shutil.disk_usage(existing).free / needed
    yield _judge(
        room_s > _SESSION_S,
        "disk space",
        f"Room for {room_s / 60:.0f} min.",
        "One speaker needs about 15.",
        "warn",
    )
