"""Write one stream of a take so that a kill at any moment costs only its last frames."""

import os
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.video.reformatter import ColorRange, VideoReformatter

from avir_prep.media.raw import AudioFormat, Sample, StreamFormat, VideoFormat

_TICKS_A_SECOND = 1000  # Matroska's own resolution. The time table has the rest.
# Matroska holds a cluster in memory until the next begins.
_MATROSKA = "matroska", {"flush_packets": "1", "cluster_time_limit": "20"}
_MUXERS = {".mkv": _MATROSKA, ".mka": _MATROSKA, ".nut": ("nut", {"flush_packets": "1"})}
_X264 = {"preset": "ultrafast", "tune": "zerolatency", "g": "30"}


def _codec(video: VideoFormat, lossless: bool) -> tuple[str, str, dict[str, str]]:
    """The encoder, its pixel format and its options."""
    if video.layout == "gray16le":
        return "ffvhuff", "gray16le", {}  # A fifth larger than FFV1, and ten times as quick both ways.
    if not lossless:
        return "libx264", "yuv422p", _X264 | {"qp": "18"}
    if video.layout == "bgr24":
        return "libx264rgb", "bgr24", _X264 | {"qp": "0"}
    return "libx264", "yuv422p", _X264 | {"qp": "0"}


class StreamFile:
    """A media file and its time table. All but `sever` are for one thread."""

    def __init__(self, path: Path, stream_format: StreamFormat, lossless: bool = False) -> None:
        self._format, self._last_tick, self._reformatter = stream_format, -1, VideoReformatter()
        self._files = [path.open("xb", buffering=0), path.with_suffix(".csv").open("xb", buffering=0)]
        self._media, self._table = _WholeWrites(self._files[0]), self._files[1]
        self._table.write(b"time_s,period_s,arrival_s,dropped_before\n")
        self._container = av.open(self._media, "w", *_MUXERS[path.suffix], buffer_size=2**21)
        self._stream: Any
        if isinstance(stream_format, AudioFormat):
            self._stream = self._container.add_stream("pcm_f32le", stream_format.rate, layout="mono")
            return
        name, pixel_format, options = _codec(stream_format, lossless)
        self._stream = self._container.add_stream(name, round(stream_format.fps), options)
        context = self._stream.codec_context
        context.width, context.height, context.pix_fmt = (
            stream_format.width,
            stream_format.height,
            pixel_format,
        )
        context.time_base, context.thread_count = Fraction(1, _TICKS_A_SECOND), 1
        if pixel_format == "yuv422p":
            context.colorspace = 6  # BT.601, which players would not assume at this size.
            context.color_range = ColorRange.JPEG if stream_format.full_range else ColorRange.MPEG

    def write(self, sample: Sample, time_s: float, arrival_s: float, dropped_before: int) -> None:
        frame: av.AudioFrame | av.VideoFrame
        if isinstance(self._format, AudioFormat):
            frame, ticks = self._format.frame(sample.data, time_s), self._format.rate
        else:
            context, ticks = self._stream.codec_context, _TICKS_A_SECOND
            frame = self._format.frame(sample.data)
            if context.pix_fmt != self._format.layout:
                frame = self._reformatter.reformat(
                    frame, format=context.pix_fmt, dst_color_range=context.color_range, threads=1
                )
        self._last_tick = max(round(time_s * ticks), self._last_tick + 1)
        frame.pts, frame.time_base = self._last_tick, Fraction(1, ticks)
        for packet in self._stream.encode(frame):
            packet.duration = round(sample.period_s / packet.time_base)
            self._container.mux(packet)
        self._table.write(f"{time_s:.6f},{sample.period_s:.6f},{arrival_s:.6f},{dropped_before}\n".encode())

    def sync(self) -> None:
        for file in self._files:
            os.fsync(file.fileno())

    def close(self) -> None:
        self._container.mux(self._stream.encode())
        self._container.close()
        self.sync()
        self.sever()

    def sever(self) -> None:
        """Let go of the files as they are. A stalled encoder that wakes up later cannot change them."""
        for file in self._files:
            with suppress(OSError):
                file.close()


class _WholeWrites:
    """An unbuffered write may stop short as a disk fills, and FFmpeg would take it for whole."""

    def __init__(self, file: Any) -> None:
        self._file = file

    def write(self, data: bytes) -> int:
        rest = memoryview(data)
        while rest and not self._file.closed:
            rest = rest[self._file.write(rest) :]
        return len(data)

    def seek(self, offset: int, whence: int = 0) -> int:
        return 0 if self._file.closed else int(self._file.seek(offset, whence))

    def tell(self) -> int:
        return 0 if self._file.closed else int(self._file.tell())
