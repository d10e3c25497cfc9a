"""What the recorder sends to the process that checks its takes: a Begin, some Glimpses, and an End."""

from pathlib import Path
from typing import NamedTuple

from avir_landmarks.shape import Image
from avir_prep.media.raw import Sample, StreamFormat
from avir_prep.quality.thresholds import Thresholds

SAMPLES_A_SECOND = 7.5


class Setup(NamedTuple):
    model: Path
    limits: Thresholds
    streams: dict[str, StreamFormat]
    mirrored: bool


class Begin(NamedTuple):
    lighting: str
    text: str


class SampledFrames(NamedTuple):
    time_s: float
    pictures: dict[str, Image]
    """Colour is small and RGB. IR is as the sensor gave it."""


class End(NamedTuple):
    """With no times, the take was given up and needs no verdict."""

    frame_times_s: dict[str, list[float]]
    sound: list[Sample]
