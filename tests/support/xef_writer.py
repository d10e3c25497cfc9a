"""Write XEF files from the published notes on the format. No real file has been seen."""

import struct
import zlib
from itertools import groupby
from uuid import UUID

import cv2
import numpy as np

TYPES = {
    "properties": ("8083a32f-d7b4-449b-99b9-44c6fcd97570", 24),
    "telemetry": ("0a3914e9-3b16-11e1-aac3-001e4fd58c0f", 0),
    "long_exposure": ("7e06d98e-d271-4a1f-9bfd-6648a700db75", 4),
    "depth": ("0a3914d6-3b16-11e1-aac3-001e4fd58c0f", 4),
    "ir": ("0a3914d7-3b16-11e1-aac3-001e4fd58c0f", 4),
    "rgb": ("2ba0d67d-be11-4534-9444-3fb21ae0f08b", 4),
    "jpeg": ("0a3914dc-3b16-11e1-aac3-001e4fd58c0f", 4),
    "audio": ("787c7abd-9f6e-4a85-8d67-6365ff80cc69", 4),
}


def events_of(samples, jpeg=False):
    """(stream, ticks, payload) for a simulated sensor's samples, in time order."""
    events = []
    for stream, time_s, _, data in samples:
        ticks = round(time_s * 10**7) + 240_000
        if stream == "audio":
            part = struct.pack("<8xQ64x", ticks + 77_000_000_000) + data.astype("<f4").tobytes()
            events.append((stream, ticks, struct.pack("<4I", 0x10000, 1, 1, 0) + part.ljust(14_416, b"\0")))
        elif stream == "rgb" and jpeg:
            picture = cv2.imencode(".jpg", cv2.cvtColor(data, cv2.COLOR_YUV2BGR_YUY2))[1]
            events.append(("jpeg", ticks, picture.tobytes() + bytes(40)))
        else:
            events.append((stream, ticks, np.ascontiguousarray(data).tobytes()))
    return sorted(events, key=lambda event: event[1])


def write_xef(
    path, events, names=None, *, archived=False, padded=True, closed=True, capacity=1024, version=5
):
    """Returns the span of bytes of each event."""
    names = ["properties", *(names or dict.fromkeys(name for name, _, _ in events))]
    entries, counters, spans = {name: [] for name in names}, dict.fromkeys(names, 0), []
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:

        def index(name):
            tag_size, count = TYPES[name][1], len(entries[name])
            body = b"".join(entry for entry, _ in entries[name]) + b"".join(tag for _, tag in entries[name])
            file.write(struct.pack("<HHII12x", 0xFFFF, 0, count, zlib.adler32(body)))
            file.write(body.ljust(capacity * (24 + tag_size) if padded else 0, b"\0"))
            entries[name] = []

        def event(name, ticks, payload, tagged=True, packed=False):
            stored, start = zlib.compress(payload, 1) if packed else payload, file.tell()
            counters[name] += tagged
            tag = (counters[name] * tagged).to_bytes(24, "little")[: TYPES[name][1]]
            header = names.index(name), packed, len(stored), ticks, zlib.adler32(stored), len(payload)
            file.write(struct.pack("<HHIQII", *header) + tag * tagged + stored)
            entries[name].append((struct.pack("<QQII", start, ticks, len(stored), len(payload)), tag))
            span = start, file.tell()
            if len(entries[name]) == capacity:
                index(name)
            return span

        def describe(name):
            guid, tag_size = TYPES[name]
            packed = archived and name != "properties"
            fields = (
                names.index(name),
                packed,
                UUID(guid).bytes_le,
                name.encode("utf-16-le"),
                0x3333,
                tag_size,
                capacity,
            )
            event(name, 0, struct.pack("<HH16s4x256sHHI4x", *fields), tagged=False)
            event(name, 0, b"", tagged=False, packed=packed)
            event("properties", 0, bytes(98))

        file.write(b"EVENTS1\0" + struct.pack("<IIQ", version, 0, 0))
        describe("properties")
        if archived:
            index("properties")
            for name, group in groupby(sorted(events, key=lambda item: item[0]), lambda item: item[0]):
                describe(name)
                spans += [event(*item, packed=True) for item in group]
        else:
            for name in names[1:]:
                describe(name)
            spans += [event(*item) for item in events]
        if closed:
            for name in names:
                index(name)
            footer = file.tell()
            file.write(struct.pack("<H", len(names)) + (b"\xff" * 4 + bytes(136)) * len(names))
            if not archived:
                file.seek(12)
                file.write(struct.pack("<IQ", len(names), footer))
    return spans
