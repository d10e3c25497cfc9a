"""Read a dataset. Pixels and sound load when first asked for."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Generic, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from avir_prep.corpus import PICTURES, FrameFlag, Word, to_samples
from avir_prep.dataset.format import INDEX, missing, open_file, read_tables
from avir_prep.dataset.shard import AUDIO
from avir_prep.errors import AvirError
from avir_protocols.words import spoken_words

__all__ = ["AvirError", "Clip", "Dataset", "FrameFlag", "Split", "Word", "open_dataset"]

Number = TypeVar("Number", bound=np.generic)

_FRAMES_A_BLOCK = 250
_MOST_OPEN_SHARDS = 100  # macOS allows a process 256 files by default.


def open_dataset(path: str | os.PathLike[str]) -> "Dataset":
    """Open a folder that `avir-prep build-splits` wrote."""
    return Dataset(Path(path).absolute())


class Dataset:
    def __init__(self, path: Path) -> None:
        if not (path / INDEX).is_file():
            raise AvirError(
                f"{path} is not a dataset: it has no {INDEX}. Make one with avir-prep build-splits."
            )
        self.path = path
        with open_file(path / INDEX) as index:
            self.fps = float(index.attrs["fps"])
            self.provenance: dict[str, Any] = json.loads(index["provenance"][()])
            self._clips, self._words, self._segments, self._splits = read_tables(index)
        self.shard_names: list[str] = sorted(set(self._clips["shard"]))
        self.speakers: list[str] = sorted(set(self._clips["speaker"]))
        for shard in self.shard_names:
            if not (path / shard).is_file():
                raise missing(path / shard)
        self._shards = _OpenShards(path)

    @property
    def splits(self) -> tuple[str, ...]:
        return tuple(self._splits)

    def __getitem__(self, label: str) -> "Split":
        if label not in self._splits:
            raise KeyError(f"There is no split {label!r}. This dataset has: {', '.join(self.splits)}.")
        return Split(self, self._splits[label])

    def label_like(self, typed: str) -> str:
        """The label that a user means, in whatever case."""
        for label in self.splits:
            if label.lower() == typed.lower():
                return label
        raise AvirError(f"There is no label {typed!r}. This dataset has: {', '.join(self.splits)}.")

    def __iter__(self) -> Iterator[str]:
        return iter(self.splits)

    def __repr__(self) -> str:
        sizes = ", ".join(f"{label}={len(rows)}" for label, rows in self._splits.items())
        return f"Dataset({str(self.path)!r}, {sizes})"

    def close(self) -> None:
        """Let go of open files, which Windows would not let a rebuild delete. Reading reopens them."""
        self._shards.clear()


class Split(Sequence["Clip"]):
    def __init__(self, dataset: Dataset, rows: NDArray[np.int64]) -> None:
        self._dataset, self._rows = dataset, rows

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: int) -> "Clip": ...
    @overload
    def __getitem__(self, index: slice) -> "Split": ...
    def __getitem__(self, index: int | slice) -> "Clip | Split":
        if isinstance(index, slice):
            return Split(self._dataset, self._rows[index])
        return Clip(self._dataset, int(self._rows[index]))

    def where(self, **wanted: str | Iterable[str]) -> "Split":
        """The clips with that `lighting`, `speaker` or `set`, or with any of several."""
        rows, clips = self._rows, self._dataset._clips
        for column, values in wanted.items():
            if column not in ("lighting", "speaker", "set"):
                raise TypeError(
                    f"A split cannot be filtered by {column!r}, only by lighting, speaker and set."
                )
            values = [values] if isinstance(values, str) else list(values)
            if unknown := set(values) - (known := set(clips[column])):
                raise KeyError(
                    f"No clip has the {column} {min(unknown)!r}. There are: {', '.join(sorted(known))}."
                )
            rows = rows[np.isin(clips[column][self._dataset._segments["clip"][rows]], values)]
        return Split(self._dataset, rows)

    def __repr__(self) -> str:
        return f"Split({len(self)} clips)"


class _PerFrame(Generic[Number]):
    """An array of a clip that loads when first asked for, and is None if the clip lacks that stream."""

    def __init__(self, stream: str, part: str) -> None:
        self._stream, self._part = stream, part

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, clip: "Clip | None", owner: type) -> NDArray[Number] | None:
        if clip is None:
            return None
        array: NDArray[Number] | None = clip.read(self._stream, self._part)
        vars(clip)[self._name] = array
        return array


class Clip:
    """A whole clip, or a run of its frames. It pickles without its dataset's index."""

    def __init__(self, dataset: Dataset, row: int) -> None:
        segment = {name: column.item(row) for name, column in dataset._segments.items()}
        clip = {name: column.item(segment["clip"]) for name, column in dataset._clips.items()}
        self.id: str = segment["id"]
        self.text: str = segment["text"]
        self.speaker: str = clip["speaker"]
        self.source: str = clip["source"]
        self.lighting: str = clip["lighting"]
        self.prompt_set: str = clip["set"]
        self.fps = dataset.fps
        self.frame_count: int = segment["frame_count"]

        self._shards, self._shard = dataset._shards, clip["shard"]
        start_s = segment["frame_offset"] / self.fps
        starts = {stream: clip[f"{stream}_start"] for stream in PICTURES}
        self._starts = {
            stream: start + segment["frame_offset"] for stream, start in starts.items() if start >= 0
        }
        self.streams = tuple(self._starts)
        self._ir_white: float = clip["ir_white"]
        count = to_samples(self.frame_count / self.fps)
        offset = min(to_samples(start_s), clip["sample_count"] - count)
        self._samples = _span(clip["sample_start"] + offset, count) if clip["sample_count"] else None
        rows = _span(segment["word_start"], segment["word_count"])
        columns = (dataset._words[name][rows].tolist() for name in Word._fields)
        seconds = self.frame_count / self.fps
        # A window leaves out a frame that its word shares with a neighbour, so times are held within it.
        self.words = [
            Word(word, *(round(min(max(time_s - start_s, 0), seconds), 6) for time_s in span))
            for word, *span in zip(*columns, strict=True)
        ]
        self.has_audio = self._samples is not None

    @cached_property
    def spoken_text(self) -> str:
        """The words as they were said, in lower case and without punctuation."""
        return " ".join(spoken_words(" ".join(word.word for word in self.words) or self.text))

    def read(self, stream: str, part: str, frames: slice = slice(None)) -> Any:
        """Some successive frames of one of a stream's arrays, or None if the clip lacks that stream."""
        if stream not in self._starts:
            return None
        start, stop, _ = frames.indices(self.frame_count)
        return self._shards.read(
            self._shard, f"{stream}/{part}", _span(self._starts[stream] + start, max(stop - start, 0))
        )

    def visible(self, stream: str, frames: slice = slice(None)) -> NDArray[np.uint8]:
        """A stream's frames at 8 bits. IR is mapped as it was for tracking, alike for the whole take."""
        pixels: NDArray[Any] = self.read(stream, "frames", frames)
        if stream == "rgb":
            return pixels
        from avir_landmarks.infrared import to_8_bits

        return to_8_bits(pixels, self._ir_white)

    def blocks(self) -> list[slice]:
        """Divide the clip into runs of frames that are small enough to hold in memory at once."""
        starts = range(0, self.frame_count, _FRAMES_A_BLOCK)
        return [slice(start, min(start + _FRAMES_A_BLOCK, self.frame_count)) for start in starts]

    def pictures(self, stream: str) -> Iterator[NDArray[np.uint8]]:
        """Yield each frame as `visible` gives it, without holding a long clip in memory."""
        for block in self.blocks():
            yield from self.visible(stream, block)

    rgb = _PerFrame[np.uint8]("rgb", "frames")
    """(T, H, W, 3) in RGB order, or (T, H, W) in a grey dataset."""
    ir = _PerFrame[np.uint16]("ir", "frames")
    """(T, H, W)"""
    rgb_landmarks = _PerFrame[np.float32]("rgb", "landmarks")
    """(T, 68, 2), x then y, in the upright source picture."""
    ir_landmarks = _PerFrame[np.float32]("ir", "landmarks")
    rgb_transforms = _PerFrame[np.float32]("rgb", "transforms")
    """(T, 2, 3): each frame's affine map from the upright source picture into its crop."""
    ir_transforms = _PerFrame[np.float32]("ir", "transforms")
    rgb_flags = _PerFrame[np.uint8]("rgb", "flags")
    """(T,): a sum of FrameFlag values for each frame."""
    ir_flags = _PerFrame[np.uint8]("ir", "flags")

    @cached_property
    def audio(self) -> NDArray[np.int16] | None:
        """(S,) at 16 kHz, as long as the video."""
        return self.read_audio()

    def read_audio(self) -> NDArray[np.int16] | None:
        """As `audio`, but not kept in memory."""
        return self._samples and self._shards.read(self._shard, AUDIO, self._samples)

    def __repr__(self) -> str:
        return f"Clip({self.id!r}, {self.frame_count} frames, {self.text!r})"


def _span(start: int, count: int) -> slice:
    return slice(start, start + count)


class _OpenShards:
    """The arrays that this process has open. Neither a fork nor a pickle carries them along."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self.clear()

    def __reduce__(self) -> tuple[Any, ...]:
        return _shards_of, (self._root,)

    def clear(self) -> None:
        self._process = os.getpid()
        self._open: dict[str, tuple[Any, dict[str, Any]]] = {}

    def read(self, shard: str, name: str, rows: slice) -> NDArray[Any]:
        file, arrays = self._file(shard)
        try:
            if name not in arrays:
                arrays[name] = file[name]
            values: NDArray[Any] = arrays[name][rows]
            if len(values) != rows.stop - rows.start:
                raise OSError("it is shorter than the index says")
        except (OSError, KeyError) as error:
            raise AvirError(
                f"{self._root / shard} is damaged ({error}). Restore it, or delete it and build again."
            ) from error
        return values

    def _file(self, shard: str) -> tuple[Any, dict[str, Any]]:
        if self._process != os.getpid():
            self.clear()
        entry = self._open.get(shard)
        if entry is None:
            if len(self._open) >= _MOST_OPEN_SHARDS:
                self._open.pop(next(iter(self._open)), None)  # h5py closes a file with its last reference.
            entry = self._open[shard] = open_file(self._root / shard), {}
        return entry


@lru_cache(maxsize=4)
def _shards_of(root: Path) -> _OpenShards:
    """Clips that are sent to a process one at a time share its open files."""
    return _OpenShards(root)
