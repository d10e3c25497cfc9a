"""Find the events of an XEF file, reading only their headers. The footer and indexes are not relied on."""

import re
import struct
from array import array
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, NamedTuple
from uuid import UUID

from avir_prep.errors import Rejected

TICKS_A_SECOND = 10_000_000
LARGEST_EVENT = 2**25

_FILE_HEADER = struct.Struct("<8sIIQ")
_HEADER = struct.Struct("<HHIQII")
_DESCRIPTION = struct.Struct("<HH16s4x256s2xHI4x")
_INDEX_ID = 0xFFFF
_INDEX_ENTRY = 24
_MOST_STREAMS = 64
_SEARCH_BLOCK = 2**22
# What a data event's header looks like: a small id, a flag, and two lengths and a time of sane size.
_HEADER_PATTERN = re.compile(rb"(?=[\x01-\x3f]\0[\0\1]\0...[\0-\2].{6}\0\0.{7}[\0-\2])", re.DOTALL)


class Event(NamedTuple):
    """An event is one timed payload of a stream, such as a picture. Its sizes are in bytes."""

    offset: int
    """The payload starts at this byte of the file."""
    ticks: int
    stored_size: int
    size: int
    compressed: bool


@dataclass
class Stream:
    """A stream holds what the file says of one kind of data, and the events found for it."""

    id: int
    guid: UUID
    name: str
    tag_size: int
    index_capacity: int
    compressed: bool
    described_at: int
    has_marker: bool = False
    _events: "array[int]" = field(default_factory=lambda: array("Q"))

    def __len__(self) -> int:
        return len(self._events) // 5

    def events(self) -> list[Event]:
        """List the stream's events in the file's order."""
        columns = (self._events[column::5] for column in range(5))
        return [Event(*row[:4], bool(row[4])) for row in zip(*columns, strict=True)]  # type: ignore[call-arg]


@dataclass
class Scan:
    """A scan holds the streams found in a file of `size` bytes, and any damage met on the way."""

    size: int
    streams: dict[int, Stream] = field(default_factory=dict)
    stopped_at: int = 0
    ending: str = ""
    """This says why reading stopped, and is empty if the recording was closed properly."""
    skipped: list[tuple[int, int]] = field(default_factory=list)
    """These spans of bytes were damaged, and passed over."""
    suspect: set[int] = field(default_factory=set)
    """Damage directly follows the events at these offsets, and so may reach into them."""


def scan(path: Path) -> Scan:
    """Find a file's streams and events. Raise Rejected unless it is a Kinect v2 recording."""
    with path.open("rb", buffering=0) as file:
        return _Scanner(file, path.stat().st_size).run()


class _Record(NamedTuple):
    end: int
    stream: Stream
    event: Event | None = None
    """This is None for a stream's description and for its marker."""


class _Scanner:
    def __init__(self, file: BinaryIO, size: int) -> None:
        self._file = file
        self._scan = Scan(size)
        if not size:
            raise Rejected("the file is empty")
        start = self._read(0, _FILE_HEADER.size)
        if len(start) < _FILE_HEADER.size or not start.startswith(b"EVENTS1\0"):
            raise Rejected("it is not a Kinect Studio recording; other programs use .xef too")
        _, version, _, self._footer = _FILE_HEADER.unpack(start)
        if version != 5:
            made_by = "a Kinect v1" if version == 3 else f"an unknown version ({version}) of Kinect Studio"
            raise Rejected(f"it was recorded by {made_by}, and only Kinect v2 files can be read")

    def run(self) -> Scan:
        result = self._scan
        position = _FILE_HEADER.size
        last = None
        while position < result.size and not self._is_footer(position):
            record = self._record_at(position)
            if record and record.end <= result.size:
                self._accept(record)
                position, last = record.end, record
            elif not record and (end := self._index_end(position)):
                position, last = end, None
            else:
                # Bytes may be missing from the event before, so the search starts inside it.
                inside = last.event.offset if last and last.event else position + 1
                found = self._resynchronise(inside)
                if not record and result.size - position >= _HEADER.size:
                    result.suspect.add(inside)
                if found is None:
                    result.stopped_at = position
                    cut = record or result.size - position < _HEADER.size + _DESCRIPTION.size
                    result.ending = (
                        "it is cut short" if cut else "the rest is damaged, or has an impossible length field"
                    )
                    return result
                if last and found < position:
                    del last.stream._events[-5:]
                result.skipped.append((inside if found < position else position, found))
                position, last = found, None
        result.stopped_at = position
        result.ending = "" if position < result.size else "it was never closed, or is cut short"
        return result

    def _read(self, position: int, count: int) -> bytes:
        self._file.seek(position)
        return self._file.read(count)

    def _accept(self, record: _Record) -> None:
        stream = record.stream
        if stream.id not in self._scan.streams:
            self._scan.streams[stream.id] = stream
            return
        stream.has_marker = True
        if record.event:
            stream._events.extend(record.event)

    def _is_footer(self, position: int) -> bool:
        start = self._read(position, 6)
        # A count of streams, and then the first stream's record.
        return position == self._footer or (start[1:] == b"\0\xff\xff\xff\xff" and start[0] <= _MOST_STREAMS)

    def _record_at(self, position: int) -> _Record | None:
        header = self._read(position, _HEADER.size)
        if len(header) < _HEADER.size or not any(header):
            return None
        number, flags, stored_size, ticks, _, size = _HEADER.unpack(header)
        if number >= _MOST_STREAMS or flags > 0xFF or max(stored_size, size) > LARGEST_EVENT:
            return None
        body = position + _HEADER.size
        stream = self._scan.streams.get(number)
        if stream is None:
            return self._description_at(body, number) if stored_size == _DESCRIPTION.size else None
        if stored_size == _DESCRIPTION.size and position == stream.described_at:
            return _Record(body + stored_size, stream)
        if not stream.has_marker and size == 0 and stored_size <= 8:
            return _Record(body + stored_size, stream)
        compressed = bool(flags & 1) or (stream.compressed and stored_size != size)
        if not compressed and stored_size != size:
            return None
        body += stream.tag_size
        return _Record(body + stored_size, stream, Event(body, ticks, stored_size, size, compressed))

    def _description_at(self, position: int, number: int) -> _Record | None:
        payload = self._read(position, _DESCRIPTION.size)
        if len(payload) < _DESCRIPTION.size:
            return None
        described, flags, guid, name, tag_size, capacity = _DESCRIPTION.unpack(payload)
        if described != number or tag_size > 1024:
            return None
        title = name.decode("utf-16-le", "replace").partition("\0")[0]
        stream = Stream(
            number, UUID(bytes_le=guid), title, tag_size, capacity, bool(flags & 1), position - _HEADER.size
        )
        return _Record(position + _DESCRIPTION.size, stream)

    def _index_end(self, position: int) -> int | None:
        """Find the end of an index block here, which says neither whose it is nor whether it is padded."""
        header = self._read(position, _HEADER.size + 8)
        if len(header) < _HEADER.size or _HEADER.unpack_from(header)[:2] != (_INDEX_ID, 0):
            return None
        body = position + _HEADER.size
        count = _HEADER.unpack_from(header)[2]
        # Its first entry is the offset of one of its stream's events.
        first = int.from_bytes(header[_HEADER.size :], "little")
        listed = self._record_at(first) if count and first < position else None
        if listed:
            for entries in count, listed.stream.index_capacity:
                end = min(body + entries * (_INDEX_ENTRY + listed.stream.tag_size), self._scan.size)
                if self._is_boundary(end) or self._record_at(end):
                    return end
        streams = self._scan.streams.values()
        counts = {count, 1024, *(stream.index_capacity for stream in streams)}
        tags = {0, 4, 24, *(stream.tag_size for stream in streams)}
        ends = sorted({body + entries * (_INDEX_ENTRY + tag) for entries in counts for tag in tags})
        return next((end for end in ends if self._starts_something(end)), None)

    def _starts_something(self, position: int) -> bool:
        """A record counts only if something follows it too, since tags and pixels can look like a header."""
        record = self._record_at(position) if position < self._scan.size else None
        if record is None:
            return self._is_boundary(position)
        if record.end > self._scan.size:
            return False
        is_new = record.stream.id not in self._scan.streams
        is_empty = record.event is not None and not record.event.size
        return is_new or (
            not is_empty and (self._is_boundary(record.end) or bool(self._record_at(record.end)))
        )

    def _is_boundary(self, position: int) -> bool:
        if position > self._scan.size - _HEADER.size:
            return position <= self._scan.size
        header = self._read(position, _HEADER.size)
        return self._is_footer(position) or (header[:4] == b"\xff\xff\0\0" and not any(header[12:]))

    def _resynchronise(self, start: int) -> int | None:
        for base in range(start, self._scan.size, _SEARCH_BLOCK):
            for match in _HEADER_PATTERN.finditer(self._read(base, _SEARCH_BLOCK + _HEADER.size - 1)):
                position = base + match.start()
                if self._record_at(position) and self._starts_something(position):
                    return position
        return None
