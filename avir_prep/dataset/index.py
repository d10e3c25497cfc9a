"""Write index.h5, which holds everything about a dataset but its pixels and sound."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from avir_prep.corpus import PICTURES, SAMPLE_RATE
from avir_prep.dataset.format import (
    SHARDS,
    TABLES,
    Columns,
    PixelFormat,
    create_file,
    open_file,
    read_tables,
    write_tables,
)
from avir_prep.dataset.records import write_records
from avir_prep.dataset.segments import IndexEntry, Segment, Segments
from avir_prep.quality.clip_record import ClipRecord
from avir_prep.runtime.files import atomic_write


def write_index(
    path: Path,
    entries: Sequence[IndexEntry],
    records: Sequence[ClipRecord],
    segments: Segments,
    fps: float,
    pixels: PixelFormat,
    provenance: Mapping[str, object],
) -> None:
    """Write the index of the built clips in `entries`, with the `records` of all the inputs."""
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
    with create_file(path, pixels.version) as file:
        file.attrs.update(
            fps=float(fps),
            sample_rate=SAMPLE_RATE,
            channel_order="grey" if pixels.grey else "RGB",
            pixel_origin="centre of the top-left pixel",
        )
        file["provenance"] = json.dumps(provenance)
        write_records(file, records)
        write_tables(file, tables)


def remove_clips(path: Path, kept_records: Sequence[ClipRecord]) -> None:
    """Write the index again with only those inputs. It is a new file, since HDF5 keeps what is deleted."""
    with open_file(path) as index:
        attributes, provenance = dict(index.attrs), index["provenance"][()].decode()
        clips, words, segments, splits = read_tables(index)
    kept_ids = {record.id for record in kept_records}
    kept_clips = np.array([name in kept_ids for name in clips["id"]], bool)
    kept_segments = kept_clips[segments["clip"]]
    kept_words = np.repeat(kept_clips, segments["word_count"][: len(kept_clips)])

    def renumbered(rows: NDArray[Any], kept: NDArray[np.bool_]) -> NDArray[Any]:
        return np.concatenate([[0], kept.cumsum()]).take(rows)

    segments |= {
        "clip": renumbered(segments["clip"], kept_clips),
        "word_start": renumbered(segments["word_start"], kept_words),
    }
    tables = [
        {name: column[kept] for name, column in table.items()}
        for table, kept in [(clips, kept_clips), (words, kept_words), (segments, kept_segments)]
    ]
    tables.append(
        {label: renumbered(rows[kept_segments[rows]], kept_segments) for label, rows in splits.items()}
    )
    typed = (
        {name: (str if c.dtype.kind == "O" else c.dtype.type, c) for name, c in table.items()}
        for table in tables
    )
    with atomic_write(path) as partial, create_file(partial) as file:
        file.attrs.update(attributes)
        file["provenance"] = provenance
        write_records(file, kept_records)
        write_tables(file, dict(zip(TABLES, typed, strict=True)))
