"""Define what the recorder sends to the checking process: a Begin, some SampledFrames, and an End."""

from pathlib import Path
from typing import NamedTuple

from avir_landmarks.shape import Image
from avir_prep.corpus.sensor import SensorProfile
from avir_prep.media.raw import Sample, StreamFormat
from avir_prep.quality.thresholds import Thresholds

SAMPLES_A_SECOND = 7.5


class Setup(NamedTuple):
    """The checking process gets this once, when it starts. `model` is the landmark model's path."""

    model: Path
    limits: Thresholds
    streams: dict[str, StreamFormat]
    profile: SensorProfile


class Begin(NamedTuple):
    """This opens a take, with its lighting's id and the text that is to be spoken."""

    lighting: str
    text: str


class SampledFrames(NamedTuple):
    """This is a colour frame, with the latest IR frame if there is one, at a device time in seconds."""

    time_s: float
    pictures: dict[str, Image]
    """The checker gets "rgb" shrunk, as (H, W, 3) uint8 RGB, and "ir" as the sensor's (H, W) grey."""


class End(NamedTuple):
    """This closes a take, with the device time of every frame, by stream, and all its sound.

    If there are no times, the take was given up and needs no verdict.
    """

    frame_times_s: dict[str, list[float]]
    sound: list[Sample]
