"""The colour, IR, depth and sound of an XEF file, as timed frames."""

import struct
import zlib
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from uuid import UUID

import av
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from avir_prep.corpus import SAMPLE_RATE, FrameFlag
from avir_prep.errors import Rejected
from avir_prep.media.picture import Geometry, Picture
from avir_prep.media.timing import Frame
from avir_prep.media.xef.scan import TICKS_A_SECOND, Event, scan
from avir_prep.wording import count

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
_LONGEST_PAUSE = 60 * TICKS_A_SECOND


class Xef:
    """Raises Rejected if the file has no pictures. Events that cannot be read are counted and passed over."""

    def __init__(self, path: Path, full_range: bool = False) -> None:
        self._path, self._full_range = path, full_range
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
        return bool(self._events.get(kind))

    def warnings(self) -> list[str]:
        """What was lost. Complete once the streams have been read."""
        result, found = self.scan, []
        if result.ending:
            found.append(f"reading stopped at byte {result.stopped_at:,} of {result.size:,}: {result.ending}")
        if result.skipped:
            size = sum(end - start for start, end in result.skipped)
            found.append(f"{size:,} damaged bytes were skipped, first at byte {result.skipped[0][0]:,}")
        lost = (
            f"{count(number, f'{kind} event')} could not be read"
            for kind, number in self._lost.items()
            if number
        )
        return [*found, *lost]

    def frames(self, kind: str) -> Iterator[Frame]:
        """Un-mirrored."""
        events, reformatter, geometry = self._events[kind], VideoReformatter(), None
        period_s = (
            float(np.median(np.diff([event.ticks for event in events]))) / TICKS_A_SECOND
            if events[1:]
            else 1 / 30
        )
        decoder = av.CodecContext.create("mjpeg", "r")
        decoder.options = {"max_pixels": str(2048 * 1088)}
        for event, payload in self._payloads(kind):
            frame = (
                _from_jpeg(decoder, payload)
                if kind == "rgb" and self._is_jpeg
                else self._from_raw(kind, payload)
            )
            if frame is None or (geometry and (frame.width, frame.height) != geometry.stored_size):
                self._lost[kind] += 1
                continue
            geometry = geometry or Geometry(frame, 1, mirrored=True)
            flags = FrameFlag.DAMAGED if frame.is_corrupt else FrameFlag(0)
            yield Frame(Picture(frame, geometry, reformatter), event.ticks / TICKS_A_SECOND, period_s, flags)
        if geometry is None:
            raise Rejected(
                f"none of its {kind} frames can be read: they have the wrong size, "
                "or unpack to more than they declare"
            )

    def sound(self) -> Iterator[av.AudioFrame]:
        for event, payload in self._payloads("audio"):
            used = _AUDIO_HEADER.unpack_from(payload)[0] if len(payload) >= _AUDIO_HEADER.size else -1
            if not 0 <= used <= (len(payload) - _AUDIO_HEADER.size) // _SUB_FRAME.itemsize:
                self._lost["audio"] += 1
                continue
            parts = np.frombuffer(payload, _SUB_FRAME, used, _AUDIO_HEADER.size)
            counters = parts["ticks"].tolist()
            for counter, mono in zip(counters, parts["mono"], strict=True):
                # The counter has its own origin; an event's time is that of its first sub-frame.
                if 0 <= counter - counters[0] < TICKS_A_SECOND:
                    frame = av.AudioFrame.from_ndarray(
                        np.clip(np.nan_to_num(mono), -1, 1)[None], "flt", "mono"
                    )
                    frame.sample_rate, frame.time_base = SAMPLE_RATE, Fraction(1, TICKS_A_SECOND)
                    frame.pts = event.ticks + counter - counters[0]
                    yield frame

    def _payloads(self, kind: str) -> Iterator[tuple[Event, bytes]]:
        with self._path.open("rb", buffering=0) as file:
            for event in self._events.get(kind, ()):
                file.seek(event.offset)
                payload = file.read(event.stored_size)
                if event.compressed:
                    payload = _inflate(payload, event.size)
                if len(payload) == event.size:
                    yield event, payload
                else:
                    self._lost[kind] += 1

    def _from_raw(self, kind: str, payload: bytes) -> av.VideoFrame | None:
        width, height, layout = _RAW[kind]
        if len(payload) != 2 * width * height:
            return None
        frame = av.VideoFrame(width, height, layout)
        frame.planes[0].update(payload)
        if kind == "rgb":
            frame.color_range = ColorRange.JPEG if self._full_range else ColorRange.MPEG
        return frame


def _inflate(packed: bytes, size: int) -> bytes:
    """Never more than a byte past the declared size."""
    try:
        return zlib.decompressobj().decompress(packed, size + 1)
    except zlib.error:
        return b"\0" * (size == 0)


def _from_jpeg(decoder: av.VideoCodecContext, payload: bytes) -> av.VideoFrame | None:
    try:
        return next(iter(decoder.decode(av.Packet(payload))), None) if payload else None
    except av.FFmpegError:
        return None


def _in_time_order(events: list[Event]) -> list[Event]:
    """Leave out events whose damaged time does not lie between their neighbours'."""
    kept: list[Event] = []
    for event, following in zip(events, [*events[1:], None], strict=True):
        before = kept[-1].ticks if kept else -1
        if event.ticks <= before or event.ticks >= 2**48 or (kept and event.ticks - before > _LONGEST_PAUSE):
            continue
        if following and (
            before < following.ticks < event.ticks
            or (not kept and following.ticks - event.ticks > _LONGEST_PAUSE)
        ):
            continue
        kept.append(event)
    return kept
