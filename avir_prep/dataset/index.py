"""Write index.h5: everything about a dataset but its pixels and sound."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from avir_prep.corpus import PICTURES, SAMPLE_RATE
from avir_prep.dataset.format import SHARDS, Columns, PixelFormat, create_file, write_tables
from avir_prep.dataset.segments import Entry, Segment, Segments


def write_index(
    path: Path,
    entries: Sequence[Entry],
    segments: Segments,
    fps: float,
    pixels: PixelFormat,
    provenance: Mapping[str, object],
) -> None:
    takes = [entry.take for entry in entries]
    words = [(word, entry.stored.frame_count / fps) for entry in entries for word in entry.take.words]
    stored: Columns = {
        name: (kind, [getattr(entry.stored, name) for entry in entries])
        for name, kind in [
            ("frame_count", int),
            ("sample_start", int),
            ("sample_count", int),
            ("ir_white", float),
        ]
    }
    for stream in PICTURES:
        parts = [entry.stored.streams.get(stream) for entry in entries]
        for name, kind in [
            ("start", int),
            ("source_width", int),
            ("source_height", int),
            ("pixel_aspect", float),
        ]:
            stored[f"{stream}_{name}"] = kind, [getattr(part, name, -1) for part in parts]
    tables: dict[str, Columns] = {
        "clips": {
            "id": (str, [take.id for take in takes]),
            "source": (str, [take.source for take in takes]),
            "source_sha256": (str, [entry.source_sha256 for entry in entries]),
            "speaker": (str, [take.speaker for take in takes]),
            "lighting": (str, [take.lighting for take in takes]),
            "set": (str, [take.prompt_set for take in takes]),
            "shard": (str, [f"{SHARDS}/{entry.shard}" for entry in entries]),
            **stored,
        },
        "words": {
            "word": (str, [word.word for word, _ in words]),
            "start_s": (float, [min(word.start_s, end_s) for word, end_s in words]),
            "end_s": (float, [min(word.end_s, end_s) for word, end_s in words]),
        },
        "segments": {
            name: (str if name in ("id", "text") else int, [getattr(row, name) for row in segments.rows])
            for name in Segment._fields
        },
        "splits": {name: (int, rows) for name, rows in segments.labels.items()},
    }
    with create_file(path) as file:
        file.attrs.update(
            fps=float(fps),
            sample_rate=SAMPLE_RATE,
            channel_order="grey" if pixels.grey else "RGB",
            pixel_origin="centre of the top-left pixel",
        )
        file["provenance"] = json.dumps(provenance)
        write_tables(file, tables)
