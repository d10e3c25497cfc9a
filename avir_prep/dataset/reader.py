"""Open a dataset, and choose among its clips."""

import json
import operator
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, SupportsIndex, overload

import numpy as np
from numpy.typing import NDArray

from avir_prep.corpus import Word
from avir_prep.dataset.clip import Clip
from avir_prep.dataset.format import INDEX, RECORDS, missing, open_file, read_tables
from avir_prep.dataset.open_shards import OpenShards
from avir_prep.dataset.records import decode_records, recover_records
from avir_prep.errors import AvirError
from avir_prep.quality.clip_record import ClipRecord
from avir_prep.quality.findings import ADVICE
from avir_protocols.protocol import SPLITS

if TYPE_CHECKING:
    import pandas as pd

# For each name that `where` takes besides attributes: a record's values, and others that are valid.
_FILTERS: dict[str, tuple[Callable[[ClipRecord], list[str]], Iterable[str]]] = {
    "speaker": (lambda record: [record.speaker], ()),
    "lighting": (lambda record: [record.lighting], ()),
    "set": (lambda record: [record.prompt_set], ()),
    "language": (lambda record: [record.language], ()),
    "split": (lambda record: [record.split], SPLITS),
    "verdict": (lambda record: [record.verdict], ("pass", "warn")),
    "finding": (lambda record: [finding.code for finding in record.findings], ADVICE),
    "decision": (lambda record: [record.decision], ("accept", "")),
}


def open_dataset(path: str | os.PathLike[str]) -> "Dataset":
    """Open a folder that `build_splits` or `avir-prep build-splits` wrote."""
    dataset = Dataset(Path(path).absolute())
    for shard in dataset.shard_names:
        if not (dataset.path / shard).is_file():
            raise missing(dataset.path / shard)
    return dataset


class Dataset:
    """Mouth crops in named splits. `dataset["train"]` gives one, and iterating gives their names."""

    def __init__(self, path: Path) -> None:
        if not (path / INDEX).is_file():
            raise AvirError(
                f"{path} is not a dataset: it has no {INDEX}. Make one with avir-prep build-splits."
            )
        self.path = path
        with open_file(path / INDEX) as index:
            try:
                self.fps = float(index.attrs["fps"])
                self.provenance: dict[str, Any] = json.loads(index["provenance"][()])
                self._clips, self._words, self._segments, self._splits = read_tables(index)
                self._records = index[RECORDS][:] if RECORDS in index else None
            except (OSError, KeyError, ValueError, RuntimeError) as error:
                raise AvirError(
                    f"{path / INDEX} is damaged ({error}). Restore it, or run build-splits again."
                ) from error
        self.shard_names: list[str] = sorted(set(self._clips["shard"]))
        self.speakers: list[str] = sorted(set(self._clips["speaker"]))
        self.summary = ""
        """What the command would have printed, if this object came from `build_splits`."""
        self._shards = OpenShards(path)

    @property
    def splits(self) -> tuple[str, ...]:
        """The names of train, val and test, and of the protocol's labels."""
        return tuple(self._splits)

    @property
    def clips(self) -> "Split":
        """Every whole clip, of all the splits."""
        return Split(self, np.arange(len(self._clips["id"])))

    @cached_property
    def records(self) -> list[ClipRecord]:
        """What became of every input, built or rejected."""
        if self._records is not None:
            return decode_records(self._records)
        splits = {row: split for split in SPLITS for row in self._splits[split].tolist()}
        indexed = [
            _row(self._clips, row) | {"text": self._segments["text"][row], "split": splits.get(row, "")}
            for row in range(len(self._clips["id"]))
        ]
        return recover_records(self.path, indexed, self.provenance)

    @property
    def source_digests(self) -> dict[str, str]:
        """The SHA-256 of each built clip's video, by the clip's id."""
        return dict(zip(self._clips["id"], self._clips["source_sha256"], strict=True))

    def shards_of(self, records: Iterable[ClipRecord]) -> set[str]:
        """Name the shards that hold those of the records' clips that were built."""
        ids = {record.id for record in records}
        return {
            shard for name, shard in zip(self._clips["id"], self._clips["shard"], strict=True) if name in ids
        }

    def clip(self, clip_id: str) -> Clip:
        """Give the clip or window with that id, such as "s1/bbaf2n". Raises KeyError."""
        if clip_id in self._rows_by_id:
            return self._clip_at(self._rows_by_id[clip_id])
        reason = next((record.reason for record in self.records if record.id == clip_id), "")
        if reason:
            raise KeyError(f"{clip_id} was not built: {reason}.")
        raise KeyError(f"There is no clip {clip_id!r}. The id column of clips.csv lists them.")

    def table(self) -> "pd.DataFrame":
        """Give clips.csv as a pandas DataFrame, with a row for every input, built or rejected."""
        return _data_frame([record.cells() for record in self.records])

    def label_like(self, typed: str) -> str:
        """Give the label that a user means, in whatever case they typed it."""
        for label in self.splits:
            if label.lower() == typed.lower():
                return label
        raise AvirError(f"There is no label {typed!r}. This dataset has: {', '.join(self.splits)}.")

    def close(self) -> None:
        """Let go of open files, which Windows would not let a rebuild delete. Reading reopens them."""
        self._shards.clear()

    def __getitem__(self, label: str) -> "Split":
        if label not in self._splits:
            raise KeyError(f"There is no split {label!r}. This dataset has: {', '.join(self.splits)}.")
        return Split(self, self._splits[label])

    def __iter__(self) -> Iterator[str]:
        return iter(self.splits)

    def __repr__(self) -> str:
        sizes = [
            f"{label}={len(rows)}" for label, rows in self._splits.items() if len(rows) or label in SPLITS
        ]
        if rejected := sum(not record.usable for record in self.records):
            sizes.append(f"rejected={rejected}")
        return f"Dataset({str(self.path)!r}, {', '.join(sizes)})"

    @cached_property
    def _rows_by_id(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self._segments["id"])}

    @cached_property
    def _built_records(self) -> list[ClipRecord]:
        """The records in the order of the clips table."""
        by_id = {record.id: record for record in self.records if record.usable}
        return [by_id[name] for name in self._clips["id"]]

    def _clip_at(self, row: int) -> Clip:
        segment = _row(self._segments, row)
        own = slice(segment["word_start"], segment["word_start"] + segment["word_count"])
        words = [
            Word(*word)
            for word in zip(*(self._words[name][own].tolist() for name in Word._fields), strict=True)
        ]
        record = self._built_records[segment["clip"]]
        return Clip(segment, _row(self._clips, segment["clip"]), words, record, self.fps, self._shards)


class Split(Sequence[Clip]):
    """Some of a dataset's clips, in order. It pickles, so a DataLoader can use it under fork or spawn.

    An integer or an id gives a clip. A slice, a list of integers or ids, or a mask of booleans gives another
    Split, as do `where` and `+`.
    """

    def __init__(self, dataset: Dataset, rows: NDArray[np.int64]) -> None:
        self._dataset, self._rows = dataset, rows

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: SupportsIndex | str) -> Clip: ...
    @overload
    def __getitem__(self, index: slice | Iterable[Any]) -> "Split": ...
    def __getitem__(self, index: Any) -> "Clip | Split":
        if isinstance(index, str):
            return self[[index]][0]
        if isinstance(index, slice):
            return Split(self._dataset, self._rows[index])
        if np.ndim(index) == 0:
            return self._dataset._clip_at(int(self._rows[operator.index(index)]))
        chosen = np.asarray(index)
        if chosen.size and isinstance(chosen[0], str):
            return Split(self._dataset, self._rows_with_ids(chosen.tolist()))
        return Split(self._dataset, self._rows[chosen if chosen.size else slice(0)])

    def __add__(self, other: "Split") -> "Split":
        if not isinstance(other, Split):
            return NotImplemented
        ours, theirs = self._dataset, other._dataset
        is_same = ours is theirs or (
            ours.path == theirs.path and np.array_equal(ours._segments["id"], theirs._segments["id"])
        )
        if not is_same:
            raise ValueError(
                "Only splits of one dataset can be joined. For several, use list(one) + list(other)."
            )
        return Split(ours, np.concatenate([self._rows, other._rows]))

    def where(self, **wanted: object) -> "Split":
        """Keep the clips that have all those values. For any of several, give a list.

        The names are `speaker`, `lighting`, `set`, `language`, `split`, `verdict`, `finding`, `decision`,
        and any attribute. An unknown name raises TypeError, and a value that no clip has KeyError.
        """
        records, rows = self._dataset._built_records, self._rows
        for name, value in wanted.items():
            several = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
            values = {str(one) for one in several}
            of_clips, valid = _values_of(records, name)
            known = set(valid).union(*of_clips)
            if unknown := values - known:
                choices = sorted(filter(None, known))
                raise KeyError(f"No clip has the {name} {min(unknown)!r}. There are: {', '.join(choices)}.")
            matches = np.array([not values.isdisjoint(own) for own in of_clips], bool)
            rows = rows[matches[self._dataset._segments["clip"][rows]]]
        return Split(self._dataset, rows)

    def table(self) -> "pd.DataFrame":
        """Give a pandas DataFrame with a row a clip, and the columns of clips.csv, attributes included.

        A window has its own id, text, frames and seconds, and the rest from its whole clip.
        """
        rows = []
        for row in self._rows.tolist():
            segment = _row(self._dataset._segments, row)
            frames = segment["frame_count"]
            own = {
                "id": segment["id"],
                "text": segment["text"],
                "frames": frames,
                "seconds": frames / self._dataset.fps,
            }
            rows.append(self._dataset._built_records[segment["clip"]].cells() | own)
        columns = dict.fromkeys(name for record in self._dataset._built_records for name in record.cells())
        return _data_frame(rows, list(columns)).drop(
            columns=["status", "reason", "set_aside"], errors="ignore"
        )

    def __repr__(self) -> str:
        return f"Split({len(self)} clips)"

    def _rows_with_ids(self, ids: list[str]) -> NDArray[np.int64]:
        rows = np.array([self._dataset._rows_by_id.get(name, -1) for name in ids])
        if not (is_here := np.isin(rows, self._rows)).all():
            raise KeyError(f"This split has no clip {ids[is_here.argmin()]!r}.")
        return rows


def _values_of(records: list[ClipRecord], name: str) -> tuple[list[list[str]], Iterable[str]]:
    if name in _FILTERS:
        of_record, valid = _FILTERS[name]
        return [of_record(record) for record in records], valid
    attributes = {attribute for record in records for attribute in record.attributes}
    attribute = name if name in attributes else name.removeprefix("attribute_")
    if attribute not in attributes:
        raise TypeError(
            f"Clips cannot be chosen by {name!r}, only by: {', '.join([*_FILTERS, *sorted(attributes)])}."
        )
    return [[record.attributes.get(attribute, "")] for record in records], ()


def _row(table: dict[str, NDArray[Any]], row: int) -> dict[str, Any]:
    return {name: column.item(row) for name, column in table.items()}


def _data_frame(rows: list[dict[str, object]], columns: list[str] | None = None) -> "pd.DataFrame":
    import pandas as pd  # Slow to import, and training needs none of it.

    return pd.DataFrame(rows, columns=columns)
