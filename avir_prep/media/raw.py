"""Pictures and sound as a sensor delivers them."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal, NamedTuple

import av
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter
from numpy.typing import NDArray

from avir_landmarks.shape import Image


@dataclass(frozen=True)
class VideoFormat:
    layout: Literal["yuyv422", "bgr24", "gray16le"]
    width: int
    height: int
    fps: float
    full_range: bool = False

    def frame(self, pixels: Image) -> av.VideoFrame:
        frame = av.VideoFrame.from_ndarray(pixels, self.layout)
        if self.layout == "yuyv422":
            frame.color_range = ColorRange.JPEG if self.full_range else ColorRange.MPEG
        return frame


@dataclass(frozen=True)
class AudioFormat:
    """Mono float32."""

    rate: int

    def frame(self, samples: NDArray[Any], time_s: float) -> av.AudioFrame:
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.sample_rate, frame.time_base, frame.pts = (
            self.rate,
            Fraction(1, self.rate),
            round(time_s * self.rate),
        )
        return frame


StreamFormat = VideoFormat | AudioFormat


class Sample(NamedTuple):
    """One frame, or one block of sound. Nobody changes `data` once it is delivered."""

    stream: str
    time_s: float
    """On the device's clock, which all its streams share."""
    period_s: float
    """How long until the next one is due."""
    data: NDArray[Any]


class Shrinker:
    """Makes small RGB pictures for a preview, at the least cost."""

    def __init__(self, width: int) -> None:
        self._width, self._reformatter = width, VideoReformatter()

    def __call__(self, video: VideoFormat, pixels: Image) -> Image:
        # Dropping rows first spares swscale from reading them.
        rows = np.ascontiguousarray(pixels[:: max(video.width // self._width, 1)])
        width = min(self._width, video.width)
        small = self._reformatter.reformat(
            video.frame(rows), width, width * video.height // video.width, "rgb24", threads=1
        )
        return np.asarray(small.to_ndarray())


def kinect_streams(
    full_range: bool = False, colour_size: tuple[int, int] = (1920, 1080)
) -> dict[str, StreamFormat]:
    return {
        "rgb": VideoFormat("yuyv422", *colour_size, 30, full_range),
        "ir": VideoFormat("gray16le", 512, 424, 30),
        "depth": VideoFormat("gray16le", 512, 424, 30),
        "audio": AudioFormat(16_000),
    }
