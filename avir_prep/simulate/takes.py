"""Write takes as the recorder would, without waiting for real time to pass."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from msgspec.structs import replace

from avir_landmarks.shape import Image
from avir_prep.corpus import SAMPLE_RATE
from avir_prep.corpus.records import StreamCounts, TakeRecord, write_record
from avir_prep.corpus.sensor import SensorProfile
from avir_prep.corpus.store import TAKE_RECORD, Store, stream_path
from avir_prep.media.raw import Sample, kinect_streams
from avir_prep.media.recording import StreamFile
from avir_prep.simulate.kinect import COLOUR_DELAY_S, Scene
from avir_prep.simulate.performance import FPS, Performance
from avir_protocols.script import Prompt

Light = Literal["even", "low", "side", "black"]
_BRIGHTNESS = {"even": 1, "side": 1, "low": 0.22, "black": 0.03}


def samples(scene: Scene, performance: Performance, light: Light) -> Iterator[Sample]:
    """Yield what a Kinect would deliver for a performance. In dim light, colour comes at 15 fps."""
    step = 2 if light in ("low", "black") else 1
    for index, picture in enumerate(performance.pictures):
        yield Sample("ir", index / FPS, 1 / FPS, scene.infrared(picture))
        yield Sample("depth", index / FPS, 1 / FPS, scene.depth())
        if index % step == 0:
            colour = scene.colour(_from_the_side(picture) if light == "side" else picture, _BRIGHTNESS[light])
            yield Sample("rgb", index / FPS + COLOUR_DELAY_S, step / FPS, colour)
    for start in range(0, len(performance.audio) - 255, 256):
        yield Sample("audio", start / SAMPLE_RATE, 256 / SAMPLE_RATE, performance.audio[start : start + 256])


def _from_the_side(picture: Image) -> Image:
    shade = np.interp(np.linspace(0, 1, picture.shape[1]), [0.42, 0.54], [1, 0.12]).astype(np.float32)
    return np.asarray(picture * shade[:, None], np.uint8)


def write_take(
    store: Store,
    speaker: str,
    light: Light,
    prompt: Prompt,
    scene: Scene,
    performance: Performance,
    attempt: int = 1,
) -> None:
    """Record a performance as a complete, simulated take, and publish it in the store."""
    sensor = SensorProfile.kinect(scene.sensor.colour.size)
    take = TakeRecord(
        speaker, light, prompt, attempt, "simulated", simulated=True, mirrored=True, sensor=sensor
    )
    staged = store.stage(take)
    streams = kinect_streams(colour_size=scene.sensor.colour.size)
    files = {name: StreamFile(stream_path(staged, name), stream) for name, stream in streams.items()}
    counts = {name: StreamCounts() for name in streams}
    for sample in samples(scene, performance, light):
        files[sample.stream].write(sample, sample.time_s, sample.time_s, 0)
        counts[sample.stream].add(sample.time_s, 0, slow=sample.period_s > 1.5 / FPS)
    for file in files.values():
        file.close()
    take = replace(take, status="complete", reason="", streams=counts)
    write_record(staged / TAKE_RECORD, take)
    store.publish(staged, take)
