"""Describe pictures and sound as a sensor delivers them."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal, NamedTuple

import av
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter
from numpy.typing import NDArray

from avir_landmarks.rig import KINECT_IR_SIZE
from avir_landmarks.shape import Image


@dataclass(frozen=True)
class VideoFormat:
    """A video format gives the pixel layout, size and rate of a sensor's pictures."""

    layout: Literal["yuyv422", "bgr24", "rgb24", "gray", "gray16le"]
    width: int
    height: int
    fps: float
    full_range: bool = False

    @property
    def bytes_a_second(self) -> float:
        """The rate at which its pictures fill memory."""
        return self.width * self.height * self.fps * {"gray": 1, "bgr24": 3, "rgb24": 3}.get(self.layout, 2)

    def frame(self, pixels: Image) -> av.VideoFrame:
        """Make a frame from (H, W, 2) uint8 YUY2, (H, W, 3) uint8 BGR or RGB, or (H, W) grey."""
        frame = av.VideoFrame.from_ndarray(pixels, self.layout)
        if self.layout == "yuyv422":
            frame.color_range = ColorRange.JPEG if self.full_range else ColorRange.MPEG
        return frame


@dataclass(frozen=True)
class AudioFormat:
    """A sensor's sound is mono float32, at `rate` samples a second."""

    rate: int

    def frame(self, samples: NDArray[Any], time_s: float) -> av.AudioFrame:
        """Make a frame that starts at `time_s` from (N,) float32 samples."""
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.sample_rate = self.rate
        frame.time_base = Fraction(1, self.rate)
        frame.pts = round(time_s * self.rate)
        return frame


StreamFormat = VideoFormat | AudioFormat


class Sample(NamedTuple):
    """A sample is one frame, or one block of sound. Nobody changes `data` once it is delivered."""

    stream: str
    time_s: float
    """The time is on the device's clock, which all its streams share."""
    period_s: float
    """The stream's next sample is due after this long."""
    data: NDArray[Any]


class Shrinker:
    """A shrinker makes small RGB pictures for a preview, at the least cost."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._reformatter = VideoReformatter()

    def __call__(self, video: VideoFormat, pixels: Image) -> Image:
        """Shrink a sensor's picture to (H, W, 3) uint8 RGB."""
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
    """Give the formats of a Kinect v2's four streams, by name."""
    return {
        "rgb": VideoFormat("yuyv422", *colour_size, 30, full_range),
        "ir": VideoFormat("gray16le", *KINECT_IR_SIZE, 30),
        "depth": VideoFormat("gray16le", *KINECT_IR_SIZE, 30),
        "audio": AudioFormat(16_000),
    }
