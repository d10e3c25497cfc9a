"""Write one stream of a take so that a kill at any moment costs only its last frames."""

import os
import threading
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
    """Choose the encoder, its pixel format and its options."""
    if video.layout in ("gray", "gray16le"):
        return "ffvhuff", video.layout, {}  # A fifth larger than FFV1, and ten times as quick both ways.
    if not lossless:
        return "libx264", "yuv422p", _X264 | {"qp": "18"}
    if video.layout in ("bgr24", "rgb24"):
        return "libx264rgb", video.layout, _X264 | {"qp": "0"}
    return "libx264", "yuv422p", _X264 | {"qp": "0"}


class StreamFile:
    """This writes a stream's media file and time table. All but `sync` and `sever` are for one thread."""

    def __init__(self, path: Path, stream_format: StreamFormat, lossless: bool = False) -> None:
        self._format = stream_format
        self._last_tick = -1
        self._handles = threading.Lock()  # Or a sync could meet a file that has just closed.
        self._reformatter = VideoReformatter()
        self._files = [path.open("xb", buffering=0), path.with_suffix(".csv").open("xb", buffering=0)]
        self._media = _WholeWrites(self._files[0])
        self._table = self._files[1]
        self._table.write(b"time_s,period_s,arrival_s,dropped_before\n")
        self._container = av.open(self._media, "w", *_MUXERS[path.suffix], buffer_size=2**21)
        self._stream: Any
        if isinstance(stream_format, AudioFormat):
            self._stream = self._container.add_stream("pcm_f32le", stream_format.rate, layout="mono")
            return
        name, pixel_format, options = _codec(stream_format, lossless)
        self._stream = self._container.add_stream(name, round(stream_format.fps), options)
        context = self._stream.codec_context
        context.width, context.height = stream_format.width, stream_format.height
        context.pix_fmt = pixel_format
        context.time_base = Fraction(1, _TICKS_A_SECOND)
        context.thread_count = 1
        if pixel_format == "yuv422p":
            context.colorspace = 6  # BT.601, which players would not assume at this size.
            context.color_range = ColorRange.JPEG if stream_format.full_range else ColorRange.MPEG

    def write(self, sample: Sample, time_s: float, arrival_s: float, dropped_before: int) -> None:
        """Encode a sample at `time_s`, and add its row to the time table."""
        frame: av.AudioFrame | av.VideoFrame
        if isinstance(self._format, AudioFormat):
            ticks_a_second = self._format.rate
            frame = self._format.frame(sample.data, time_s)
        else:
            ticks_a_second = _TICKS_A_SECOND
            context = self._stream.codec_context
            frame = self._format.frame(sample.data)
            if context.pix_fmt != self._format.layout:
                frame = self._reformatter.reformat(
                    frame, format=context.pix_fmt, dst_color_range=context.color_range, threads=1
                )
        self._last_tick = max(round(time_s * ticks_a_second), self._last_tick + 1)
        frame.pts, frame.time_base = self._last_tick, Fraction(1, ticks_a_second)
        for packet in self._stream.encode(frame):
            packet.duration = round(sample.period_s / packet.time_base)
            self._container.mux(packet)
        self._table.write(f"{time_s:.6f},{sample.period_s:.6f},{arrival_s:.6f},{dropped_before}\n".encode())

    def sync(self) -> None:
        """Wait until both files are on the disk, unless they have been closed."""
        with self._handles:
            for file in self._files:
                if not file.closed:
                    os.fsync(file.fileno())

    def close(self) -> None:
        """Flush the encoder, finish both files and wait until they are on the disk."""
        self._container.mux(self._stream.encode())
        self._container.close()
        self.sync()
        self.sever()

    def sever(self) -> None:
        """Let go of the files as they are. A stalled encoder that wakes up later cannot change them."""
        with self._handles:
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
