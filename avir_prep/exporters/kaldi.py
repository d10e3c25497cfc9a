"""Export a Kaldi data directory for each label, with the thesis's features."""

import struct
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from avir_prep.dataset.reader import Dataset
from avir_prep.exporters.base import Exporter, ExportItem
from avir_prep.features import FEATURES_A_SECOND, dct_features


class Kaldi(Exporter):
    """This exporter writes DCT features to feats.ark, beside WAV files and Kaldi's usual tables."""

    wants_text = True

    def prepare(self, dataset: Dataset, items: list[ExportItem]) -> Iterator[str]:
        """Name the labels that can have no wav.scp."""
        if labels := sorted({item.label for item in items if not item.clip.has_audio}):
            yield f"There is no wav.scp for {', '.join(labels)}, where some clips have no sound."

    def write_item(self, item: ExportItem) -> Any:
        """Write the clip's sound, and give its (rows, 42) features."""
        self.write_wav(f"{item.label}/wav/{item.name}.wav", item)
        return dct_features(item.pictures, item.clip.fps)

    def write_label(self, label: str, items: list[ExportItem], results: Iterator[Any]) -> None:
        """Write the label's data directory, from its clips' features."""
        locations, lengths = [], []
        with self.path(f"{label}/feats.ark").open("wb") as archive:
            for item, features in zip(items, results, strict=True):
                locations.append(f"{self.root / label / 'feats.ark'}:{archive.tell() + len(item.name) + 1}")
                lengths.append(len(features))
                archive.write(_archive_entry(item.name, features))
        tables: dict[str, list[Any]] = {
            "feats.scp": locations,
            "utt2num_frames": lengths,
            "utt2dur": [f"{item.clip.frame_count / item.clip.fps:.4f}" for item in items],
            "utt2spk": [item.speaker for item in items],
        }
        # Kaldi wants each file to list every utterance, or to be absent.
        if any(item.words for item in items):
            tables["text"] = [item.words for item in items]
        if all(item.clip.has_audio for item in items):
            tables["wav.scp"] = [self.root / label / "wav" / f"{item.name}.wav" for item in items]
        for name, values in tables.items():
            self.write_lines(
                f"{label}/{name}",
                (f"{item.name} {value}".rstrip() for item, value in zip(items, values, strict=True)),
            )
        speakers = groupby(items, lambda item: item.speaker)
        self.write_lines(
            f"{label}/spk2utt",
            (" ".join([name, *(item.name for item in utterances)]) for name, utterances in speakers),
        )
        self.write_lines(f"{label}/frame_shift", [str(1 / FEATURES_A_SECOND)])


def _archive_entry(name: str, features: Any) -> bytes:
    """Give a float32 matrix in Kaldi's binary form. Each of its two sizes follows its own length in bytes."""
    rows, columns = features.shape
    header = f"{name} \0BFM ".encode() + struct.pack("<bibi", 4, rows, 4, columns)
    return header + bytes(features.astype("<f4").tobytes())
