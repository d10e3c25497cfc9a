"""Simulate a Kinect v2 in real time, so that the recorder can be tried and tested without one."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from random import Random

import numpy as np
from msgspec import structs

from avir_collect.devices import Deliver, Device
from avir_prep.corpus import SAMPLE_RATE
from avir_prep.corpus.sensor import SensorProfile
from avir_prep.media.raw import Sample, kinect_streams
from avir_prep.simulate.kinect import COLOUR_DELAY_S, Scene, Sensor
from avir_prep.simulate.performance import FPS, Performance

_SUB_FRAME = 256
_SUB_FRAMES_KEPT = 3

_DISTANCE_MM = 620


@dataclass
class Faults:
    """These are the ways in which a simulated Kinect misbehaves. They may be changed while it runs."""

    colour_at_15_fps: bool = False
    dropped_frames: float = 0
    """This share of the video frames is lost."""
    lost_audio: float = 0
    """This share of the blocks of sound is lost."""
    audio_drift: float = 0
    """At 0.001, the microphone runs 0.1% fast."""
    unplugged: bool = False


class SimulatedKinect(Device):
    """This device loops a performance that it renders beforehand. Its takes are marked as simulated.

    `colour_scale` shrinks the colour picture from full HD.
    """

    name = "simulated"
    simulated = True

    def __init__(
        self,
        performance: Performance,
        faults: Faults | None = None,
        colour_scale: float = 1,
    ) -> None:
        super().__init__()
        self.faults = faults or Faults()
        sensor = replace(Sensor(), colour=Sensor().colour.scaled(colour_scale))
        self.streams = kinect_streams(colour_size=sensor.colour.size)
        self.profile = structs.replace(SensorProfile.kinect(sensor.colour.size), advice="Plug it in again.")
        scene = Scene(performance.size, _DISTANCE_MM, sensor)
        self.frames = {
            "rgb": [scene.colour(picture) for picture in performance.pictures],
            "ir": [scene.infrared(picture) for picture in performance.pictures],
            "depth": [scene.depth() for _ in performance.pictures],
        }
        self._audio = performance.audio
        self._started = time.perf_counter()
        self._rewound = 0

    def rewind(self) -> None:
        """Play the performance from its start."""
        self._rewound = int(self._clock() * FPS) + 1

    def readers(self) -> list[Callable[[Deliver], None]]:
        """List a loop for each picture stream, and one for the sound."""
        return [*(partial(self._read_video, stream) for stream in self.frames), self._read_audio]

    def _clock(self) -> float:
        return time.perf_counter() - self._started

    def _wait_until(self, time_s: float) -> bool:
        time.sleep(max(time_s - self._clock(), 0))
        return not self.stopping.is_set()

    def _read_video(self, stream: str, deliver: Deliver) -> None:
        frames, random = self.frames[stream], Random(stream)
        delay_s = COLOUR_DELAY_S if stream == "rgb" else 0
        index = 0
        while self._wait_until(index / FPS + delay_s):
            # Like the real runtime, it keeps only the latest frame for a reader that comes late.
            index = max(index, int((self._clock() - delay_s) * FPS))
            step = 2 if stream == "rgb" and self.faults.colour_at_15_fps else 1
            is_skipped = index % step != 0
            if not (is_skipped or self.faults.unplugged or random.random() < self.faults.dropped_frames):
                pixels = frames[(index - self._rewound) % len(frames)].copy()
                deliver(Sample(stream, index / FPS + delay_s, step / FPS, pixels))
            index += 1

    def _read_audio(self, deliver: Deliver) -> None:
        random, time_s = Random("audio"), 0.0
        while True:
            instants = np.arange(_SUB_FRAME + 1) / (SAMPLE_RATE * (1 + self.faults.audio_drift))
            if not self._wait_until(time_s + instants[-1]):
                return
            expired = self._clock() - time_s > (_SUB_FRAMES_KEPT + 1) * instants[-1]
            if not (expired or self.faults.unplugged or random.random() < self.faults.lost_audio):
                places = np.rint((time_s - self._rewound / FPS + instants[:-1]) * SAMPLE_RATE).astype(int)
                deliver(
                    Sample("audio", time_s, _SUB_FRAME / SAMPLE_RATE, self._audio.take(places, mode="wrap"))
                )
            time_s += float(instants[-1])
