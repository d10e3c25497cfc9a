"""Write pictures and sound as files that ordinary players open."""

import wave
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from avir_landmarks.shape import Image
from avir_prep.corpus import SAMPLE_RATE
from avir_prep.media.audio import Samples

X264 = {"crf": "20", "preset": "superfast"}


class Mp4:
    """H.264, with AAC if it has sound. Pictures are RGB or grey arrays, or frames, with even sides."""

    def __init__(self, path: Path, fps: float, with_sound: bool, threads: int = 1) -> None:
        self._container = av.open(path, "w", "mp4")
        self._video: Any = self._container.add_stream("libx264", Fraction(fps).limit_denominator(1001), X264)
        self._video.thread_type, self._video.thread_count = "FRAME", threads
        self._sound: Any = (
            self._container.add_stream("aac", SAMPLE_RATE, {"aac_coder": "fast"}, layout="mono")
            if with_sound
            else None
        )
        self._reformatter = VideoReformatter()
        self._frames = self._samples = 0

    def write(self, picture: Image | av.VideoFrame, samples: Samples | None = None) -> None:
        if not isinstance(picture, av.VideoFrame):
            frame = av.VideoFrame.from_ndarray(picture, "rgb24" if picture.ndim == 3 else "gray")
            picture = self._reformatter.reformat(
                frame,
                format="yuv420p",
                dst_colorspace=Colorspace.ITU601,
                dst_color_range=ColorRange.MPEG,
                threads=1,
            )
        context = self._video.codec_context
        if not self._frames:
            context.width, context.height = picture.width, picture.height
            context.colorspace, context.color_range = 6, picture.color_range  # BT.601.
        picture.pts, picture.time_base, picture.pict_type = self._frames, 1 / context.framerate, 0
        self._container.mux(self._video.encode(picture))
        self._frames += 1
        if samples is not None and len(samples):
            block = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
            block.sample_rate, block.pts = SAMPLE_RATE, self._samples
            self._container.mux(self._sound.encode(block))
            self._samples += len(samples)

    def close(self) -> None:
        with self._container:
            for stream in filter(None, (self._video, self._sound)) if self._frames else ():
                self._container.mux(stream.encode())


@contextmanager
def wav_writer(path: Path) -> Iterator[Callable[[Samples], None]]:
    with path.open("wb") as raw, wave.open(raw, "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        yield lambda samples: file.writeframesraw(samples.tobytes())
