"""Read the colour, IR, depth and sound of an XEF file as timed frames."""

import io
import struct
import zlib
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from uuid import UUID

import av
import numpy as np
from av.video.plane import VideoPlane
from av.video.reformatter import ColorRange, VideoReformatter

from avir_prep.corpus import SAMPLE_RATE, FrameFlag
from avir_prep.media.picture import Geometry, Picture
from avir_prep.media.timing import Frame
from avir_prep.media.xef.scan import TICKS_A_SECOND, Event, scan
from avir_prep.runtime.wording import count

_JPEG = UUID("0a3914dc-3b16-11e1-aac3-001e4fd58c0f")
KINDS = {
    UUID("2ba0d67d-be11-4534-9444-3fb21ae0f08b"): "rgb",
    _JPEG: "rgb",
    UUID("0a3914d7-3b16-11e1-aac3-001e4fd58c0f"): "ir",
    UUID("0a3914d6-3b16-11e1-aac3-001e4fd58c0f"): "depth",
    UUID("787c7abd-9f6e-4a85-8d67-6365ff80cc69"): "audio",
}
_RAW = {"rgb": (1920, 1080, "yuyv422"), "ir": (512, 424, "gray16le"), "depth": (512, 424, "gray16le")}
_SUB_FRAME = np.dtype(
    {"names": ["ticks", "mono"], "formats": ["<i8", ("<f4", 256)], "offsets": [8, 80], "itemsize": 14_416}
)
_AUDIO_HEADER = struct.Struct("<4xI8x")
_MOST_STRAYS = 2
_MOST_JITTER = TICKS_A_SECOND // 10
_TICK = Fraction(1, TICKS_A_SECOND)


class Xef:
    """This reads one recording, and raises Rejected for another kind of file.

    Events that cannot be read are counted and passed over.
    """

    def __init__(self, path: Path, full_range: bool = False) -> None:
        self._path = path
        self._full_range = full_range
        self.scan = scan(path)
        self._lost: Counter[str] = Counter()
        self._events: dict[str, list[Event]] = {}
        self._is_jpeg = False
        for guid, kind in KINDS.items():
            streams = [stream for stream in self.scan.streams.values() if stream.guid == guid and len(stream)]
            if streams and kind not in self._events:
                stream = max(streams, key=len)
                self._events[kind] = _in_time_order(stream.events())
                self._lost[kind] = len(stream) - len(self._events[kind])
                self._is_jpeg |= guid == _JPEG

    def has(self, kind: str) -> bool:
        """Tell whether the file has a stream of this kind.

        If none of its pictures reads, all count as lost.
        """
        if not self._events.get(kind):
            return False
        lost = self._lost[kind]
        if kind != "audio" and next(self.frames(kind), None) is None:
            del self._events[kind]
            return False
        self._lost[kind] = lost
        return True

    def warnings(self) -> list[str]:
        """Say what was lost. The list is complete once the streams have been read."""
        result = self.scan
        found = []
        if result.ending:
            found.append(f"reading stopped at byte {result.stopped_at:,} of {result.size:,}: {result.ending}")
        if result.skipped:
            size = sum(end - start for start, end in result.skipped)
            found.append(f"{size:,} damaged bytes were skipped, first at byte {result.skipped[0][0]:,}")
        lost = (
            f"{count(number, f'{kind} event')} could not be read: a wrong time or size, "
            "or data that does not unpack as declared"
            for kind, number in self._lost.items()
            if number
        )
        return [*found, *lost]

    def frames(self, kind: str) -> Iterator[Frame]:
        """Yield the frames of "rgb", "ir" or "depth", un-mirrored."""
        events = self._events[kind]
        reformatter = VideoReformatter()
        geometry = None
        if len(events) > 1:
            period_s = float(np.median(np.diff([event.ticks for event in events]))) / TICKS_A_SECOND
        else:
            period_s = 1 / 30
        decoder = av.CodecContext.create("mjpeg", "r")
        decoder.options = {"max_pixels": str(2048 * 1088)}
        suspect = self.scan.suspect
        decoded = self._jpegs(decoder) if kind == "rgb" and self._is_jpeg else self._raw_frames(kind)
        for event, frame in decoded:
            if frame is None or (geometry and (frame.width, frame.height) != geometry.stored_size):
                self._lost[kind] += 1
                continue
            geometry = geometry or Geometry(frame, 1, mirrored=True)
            flags = FrameFlag.DAMAGED if frame.is_corrupt or event.offset in suspect else FrameFlag(0)
            yield Frame(Picture(frame, geometry, reformatter), event.ticks / TICKS_A_SECOND, period_s, flags)

    def sound(self) -> Iterator[av.AudioFrame]:
        """Yield the sound as timed frames of 256 float32 samples, at 16 kHz mono."""
        origin = None
        with self._open() as file:
            for event in self._events.get("audio", ()):
                payload = _payload(file, event)
                used = _AUDIO_HEADER.unpack_from(payload)[0] if len(payload) >= _AUDIO_HEADER.size else -1
                if not 0 <= used <= (len(payload) - _AUDIO_HEADER.size) // _SUB_FRAME.itemsize:
                    self._lost["audio"] += 1
                    continue
                parts = np.frombuffer(payload, _SUB_FRAME, used, _AUDIO_HEADER.size)
                counters = parts["ticks"].tolist()
                if not counters:
                    continue
                # The counter is steady but has its own origin, which an event's time gives with some jitter.
                seen = event.ticks - counters[0]
                if origin is None or abs(seen - origin) > _MOST_JITTER:
                    origin = seen
                else:
                    origin += (seen - origin) // 50
                monos = np.fmax(np.fmin(parts["mono"], 1), -1)  # Which also replaces NaN.
                for number, counter in enumerate(counters):
                    if 0 <= counter - counters[0] < TICKS_A_SECOND:
                        frame = av.AudioFrame("flt", "mono", 256)
                        frame.planes[0].update(monos[number])
                        frame.sample_rate = SAMPLE_RATE
                        frame.time_base = _TICK
                        frame.pts = origin + counter
                        yield frame

    def _open(self) -> io.FileIO:
        return io.FileIO(self._path)

    def _jpegs(self, decoder: av.VideoCodecContext) -> Iterator[tuple[Event, av.VideoFrame | None]]:
        with self._open() as file:
            for event in self._events["rgb"]:
                yield event, _from_jpeg(decoder, _payload(file, event))

    def _raw_frames(self, kind: str) -> Iterator[tuple[Event, av.VideoFrame | None]]:
        width, height, layout = _RAW[kind]
        with self._open() as file:
            for event in self._events[kind]:
                frame = av.VideoFrame(width, height, layout)
                plane = VideoPlane(frame, 0)
                if kind == "rgb":
                    frame.color_range = ColorRange.JPEG if self._full_range else ColorRange.MPEG
                whole = event.size == plane.buffer_size
                if whole and event.compressed:
                    payload = _payload(file, event)
                    whole = bool(payload)
                    if whole:
                        plane.update(payload)
                elif whole:  # Straight into the frame, since a copy would cost as much as the reading.
                    file.seek(event.offset)
                    whole = file.readinto(plane) == event.size
                yield event, frame if whole else None


def _payload(file: io.FileIO, event: Event) -> bytes:
    """Read an event's payload, or give no bytes if it is not the size that it declares."""
    file.seek(event.offset)
    payload = file.read(event.stored_size)
    if event.compressed:
        payload = _inflate(payload, event.size)
    return payload if len(payload) == event.size else b""


def _inflate(packed: bytes, size: int) -> bytes:
    """Decompress a payload, to no more than a byte past the declared size."""
    try:
        return zlib.decompressobj().decompress(packed, size + 1)
    except zlib.error:
        return b""


def _from_jpeg(decoder: av.VideoCodecContext, payload: bytes) -> av.VideoFrame | None:
    try:
        return next(iter(decoder.decode(av.Packet(payload))), None) if payload else None
    except av.FFmpegError:
        return None


def _in_time_order(events: list[Event]) -> list[Event]:
    """Leave out events with damaged times: keep the longest rising run, less any strays at its ends."""
    ends: list[int] = []  # For each length, the run of that length that ends earliest.
    before: list[int | None] = []
    for number, event in enumerate(events):
        length = bisect_left(ends, event.ticks, key=lambda end: events[end].ticks)
        before.append(ends[length - 1] if length else None)
        ends[length : length + 1] = [number]
    run = []
    last = ends[-1] if ends else None
    while last is not None:
        run.append(events[last])
        last = before[last]
    kept = [event for event in reversed(run) if event.ticks < 2**48]
    gaps = [n for n in range(1, len(kept)) if kept[n].ticks - kept[n - 1].ticks > 2 * TICKS_A_SECOND]
    if len(kept) <= 3 * _MOST_STRAYS:
        return kept
    start = max((n for n in gaps if n <= _MOST_STRAYS), default=0)
    stop = min((n for n in gaps if n >= len(kept) - _MOST_STRAYS), default=len(kept))
    return kept[start:stop]
