"""Hand a few frames a second to a process that checks each take while it is recorded.

Capture only ever appends to a list here. If the checker falls behind it sees fewer frames, and if it dies
the take goes unchecked: neither reaches the recording.
"""

import multiprocessing
import os
import threading
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from avir_collect.capture import Arrival
from avir_collect.checking.messages import SAMPLES_A_SECOND, Begin, End, SampledFrames, Setup
from avir_collect.devices import Device
from avir_collect.priority import yield_to_capture
from avir_prep.media.raw import Sample, Shrinker, VideoFormat
from avir_prep.quality.findings import Finding
from avir_prep.quality.thresholds import Thresholds
from avir_prep.runtime.workers import prepare_worker

_SAMPLED_WIDTH = 960
_MOST_WAITING = 24  # About 110 MB of Kinect frames.


class TakeCheck:
    """This collects what the checker needs of one take, and holds its answer.

    `findings` is final once `done` is set, and is None if the take could not be checked.
    """

    def __init__(self, begin: Begin, needs_ir: bool) -> None:
        self.begin, self._needs_ir = begin, needs_ir
        self.waiting: SimpleQueue[SampledFrames | End] = SimpleQueue()
        self.findings: list[Finding] | None = None
        self.done = threading.Event()
        self._end = End(defaultdict(list), [])
        self._infrared: Sample | None = None
        self._due_s = float("-inf")

    def offer(self, arrival: Arrival) -> None:
        """Keep all sound and frame times, and queue a few frames a second. This never blocks."""
        sample = arrival.sample
        if sample.stream == "audio":
            self._end.sound.append(sample)
            return
        if sample.stream == "ir" and not self._needs_ir:
            return
        self._end.frame_times_s[sample.stream].append(sample.time_s)
        if sample.stream == "ir":
            self._infrared = sample
        elif (
            sample.stream == "rgb" and sample.time_s >= self._due_s and (self._infrared or not self._needs_ir)
        ):
            self._due_s = sample.time_s + 0.9 / SAMPLES_A_SECOND
            if self.waiting.qsize() < _MOST_WAITING:
                infrared = {"ir": self._infrared.data} if self._infrared else {}
                self.waiting.put(SampledFrames(sample.time_s, {"rgb": sample.data, **infrared}))

    def end(self, is_wanted: bool) -> None:
        """Say that the take is over. If no verdict is wanted, the checker skips its last steps."""
        self.waiting.put(self._end if is_wanted else End({}, []))


class Checker:
    """A checker owns the checking process, sends it one take at a time, and restarts it if it dies."""

    def __init__(self, device: Device, model: Path, limits: Thresholds) -> None:
        # Two loose cameras are calibrated only afterwards, so until then colour is checked alone.
        names = ("rgb", "audio", "ir") if device.profile.usual_calibration else ("rgb", "audio")
        self._setup = Setup(model, limits, {name: device.streams[name] for name in names}, device.profile)
        self._checks: SimpleQueue[TakeCheck | None] = SimpleQueue()
        self._closed = False
        self._start_process()
        self._thread = threading.Thread(target=self._relay, daemon=True)
        self._thread.start()

    def begin(self, lighting: str, text: str) -> TakeCheck:
        """Queue the check of a new take, given its lighting's id and the text that is to be spoken."""
        check = TakeCheck(Begin(lighting, text), "ir" in self._setup.streams)
        self._checks.put(check)
        return check

    def close(self) -> None:
        """End the checking process. Takes that are still waiting go unchecked."""
        self._closed = True
        self._checks.put(None)
        self.process.kill()
        self._thread.join(2)

    def _start_process(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._connection, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(theirs, self._setup, os.getpid()), daemon=True)
        self.process.start()
        theirs.close()

    def _relay(self) -> None:
        """Pass takes to the process, and fetch their findings.

        This thread keeps full priority. At a lower one it could be kept waiting while it holds the GIL, and
        capture would wait with it.
        """
        shrink, colour = Shrinker(_SAMPLED_WIDTH), self._setup.streams["rgb"]
        assert isinstance(colour, VideoFormat)
        while (check := self._checks.get()) and not self._closed:
            with suppress(OSError, EOFError):
                if not self.process.is_alive():
                    self._start_process()
                self._connection.send(check.begin)
                while not isinstance(message := check.waiting.get(), End):
                    message.pictures["rgb"] = shrink(colour, message.pictures["rgb"])
                    self._connection.send(message)
                self._connection.send(message)
                check.findings = self._connection.recv()
            check.done.set()


def _serve(connection: Any, setup: Setup, recorder_pid: int) -> None:
    prepare_worker(recorder_pid)
    yield_to_capture(twice=True)
    # Only here, since the face models and pocketsphinx hold the GIL, and must stay out of the recorder.
    from avir_collect.checking.server import serve

    serve(connection, setup)
