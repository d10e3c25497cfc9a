"""Write index.h5: everything about a dataset but its pixels and sound."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from avir_prep.corpus import PICTURES, SAMPLE_RATE, Take
from avir_prep.dataset.format import SHARDS, PixelFormat, create_file
from avir_prep.dataset.shard import StoredClip
from avir_protocols.protocol import Label


@dataclass(frozen=True)
class Entry:
    take: Take
    split: str
    shard: str
    stored: StoredClip
    source_sha256: str


def write_index(
    path: Path,
    entries: Sequence[Entry],
    labels: Mapping[str, Label],
    fps: float,
    pixels: PixelFormat,
    provenance: Mapping[str, object],
) -> None:
    takes = [entry.take for entry in entries]
    words = [(word, entry.stored.frame_count / fps) for entry in entries for word in entry.take.words]
    word_counts = [len(take.words) for take in takes]
    stored: dict[str, tuple[type, Sequence[Any]]] = {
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
    tables: dict[str, dict[str, tuple[type, Sequence[Any]]]] = {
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
            "id": (str, [take.id for take in takes]),
            "clip": (int, range(len(takes))),
            "text": (str, [take.text for take in takes]),
            "frame_offset": (int, [0] * len(takes)),
            "frame_count": stored["frame_count"],
            "word_start": (int, list(accumulate(word_counts, initial=0))[:-1]),
            "word_count": (int, word_counts),
        },
        "splits": {
            name: (
                int,
                [
                    row
                    for row, entry in enumerate(entries)
                    if label.holds(
                        entry.split, entry.take.prompt_set, entry.take.lighting, entry.stored.streams
                    )
                ],
            )
            for name, label in labels.items()
        },
    }
    with create_file(path) as file:
        file.attrs.update(
            fps=float(fps),
            sample_rate=SAMPLE_RATE,
            channel_order="grey" if pixels.grey else "RGB",
            pixel_origin="centre of the top-left pixel",
        )
        file["provenance"] = json.dumps(provenance)
        for table, columns in tables.items():
            group = file.create_group(table, track_order=True)
            for name, (kind, values) in columns.items():
                group.create_dataset(
                    name, data=np.array(values, h5py.string_dtype() if kind is str else kind)
                )
