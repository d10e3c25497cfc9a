"""Write pictures and sound as files that ordinary players open."""

import wave
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from avir_landmarks.shape import Image
from avir_prep.corpus import SAMPLE_RATE
from avir_prep.media.audio import Samples

CRF = "20"


def as_yuv(picture: Image, reformatter: VideoReformatter) -> av.VideoFrame:
    """Give an RGB or grey picture as H.264 takes it. An odd side gets its last pixels once more."""
    if any(odd := [side % 2 for side in picture.shape[:2]]):
        picture = np.pad(picture, [(0, more) for more in (*odd, 0)[: picture.ndim]], "edge")
    frame = av.VideoFrame.from_ndarray(picture, "rgb24" if picture.ndim == 3 else "gray")
    return reformatter.reformat(
        frame, format="yuv420p", dst_colorspace=Colorspace.ITU601, dst_color_range=ColorRange.MPEG, threads=1
    )


class Mp4:
    """This writes H.264, with AAC if it has sound."""

    def __init__(
        self, path: Path, fps: float, with_sound: bool, threads: int = 1, preset: str = "superfast"
    ) -> None:
        rate, options = Fraction(fps).limit_denominator(1001), {"crf": CRF, "preset": preset}
        self._container = av.open(path, "w", "mp4")
        self._video: Any = self._container.add_stream("libx264", rate, options)
        encoder = self._video.codec_context
        encoder.thread_type, encoder.thread_count = "FRAME", threads
        self._sound: Any = None
        if with_sound:
            self._sound = self._container.add_stream("aac", SAMPLE_RATE, {"aac_coder": "fast"}, layout="mono")
        self._reformatter = VideoReformatter()
        self._frames = self._samples = 0

    def write(self, picture: Image | av.VideoFrame, samples: Samples | None = None) -> None:
        """Add a picture, with any (N,) int16 samples at 16 kHz that go with it.

        The picture is a frame, or a uint8 array of (H, W, 3) RGB or (H, W) grey.
        """
        if not isinstance(picture, av.VideoFrame):
            picture = as_yuv(picture, self._reformatter)
        context = self._video.codec_context
        if not self._frames:
            context.width, context.height = picture.width, picture.height
            context.colorspace = 6  # BT.601.
            context.color_range = picture.color_range
        picture.pts = self._frames
        picture.time_base = 1 / context.framerate
        picture.pict_type = 0  # The encoder chooses, whatever type a decoded frame had.
        self._container.mux(self._video.encode(picture))
        self._frames += 1
        if samples is not None and len(samples):
            block = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
            block.sample_rate = SAMPLE_RATE
            block.pts = self._samples
            self._container.mux(self._sound.encode(block))
            self._samples += len(samples)

    def close(self) -> None:
        """Flush the encoders and finish the file."""
        with self._container:
            if not self._frames:
                return
            self._container.mux(self._video.encode())
            if self._sound:
                self._container.mux(self._sound.encode())


@contextmanager
def wav_writer(path: Path) -> Iterator[Callable[[Samples], None]]:
    """Open a 16 kHz mono WAV file, and give a function that adds (N,) int16 samples to it."""
    with path.open("wb") as raw, wave.open(raw, "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        yield lambda samples: file.writeframesraw(samples.tobytes())
