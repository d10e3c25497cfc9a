"""A shard holds clips end to end. It lists them by key, so that a later build can reuse them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from math import prod
from pathlib import Path
from typing import Any

import h5py
import msgspec
import numpy as np
from numpy.typing import NDArray

from avir_landmarks.shape import POINT_COUNT
from avir_prep.dataset.format import PixelFormat, create_file, open_file
from avir_prep.errors import Rejected
from avir_prep.quality.measurements import Measurements
from avir_prep.runtime.files import atomic_write

AUDIO = "audio"
MEASUREMENTS = "measurements"
VIDEO, PACKETS = "rgb/video", "rgb/packets"
"""In place of rgb/frames: H.264, and each frame's first byte, size and distance from its key frame."""
_COPY_BYTES = 2**19  # Stays in the processor's cache between the read and the write.
# Each array's row shape, type, and rows a chunk. Frames depend on the dataset.
_ARRAYS: dict[str, tuple[tuple[int, ...], type, int]] = {
    "landmarks": ((POINT_COUNT, 2), np.float32, 128),
    "transforms": ((2, 3), np.float32, 512),
    "source_times": ((), np.float64, 512),
    "flags": ((), np.uint8, 512),
    "video": ((), np.uint8, 2**15),
    "packets": ((3,), np.int64, 512),
    AUDIO: ((), np.int16, 2**15),
    MEASUREMENTS: ((), np.uint8, 2**15),
}
_PER_FRAME = ("frames", "packets", "landmarks", "transforms", "source_times", "flags")


@dataclass(frozen=True)
class StoredStream:
    """Where one stream of a clip starts in its shard, and the size of the picture that it was cut from."""

    source_width: int
    source_height: int
    pixel_aspect: float
    led: int
    """The number of frames whose landmarks were measured in this stream."""
    start: int = 0


@dataclass(frozen=True)
class StoredClip:
    """Where a clip lies in its shard, and what building it found."""

    key: str
    frame_count: int
    sample_count: int
    streams: dict[str, StoredStream]
    ir_white: float
    flag_counts: dict[str, int]
    warnings: list[str]
    gaps: list[tuple[int, int]]
    """The runs of frames whose landmarks were filled in."""
    content_digest: str
    """This is the same for copies of one video."""
    measurements_size: int
    sample_start: int = 0
    measurements_start: int = 0


class ShardWriter:
    """Appends clips to a shard. `clips` lists those that are whole."""

    def __init__(self, file: h5py.File, pixels: PixelFormat) -> None:
        self._file, self._pixels = file, pixels
        self.clips: list[StoredClip] = []
        self._arrays: dict[str, h5py.Dataset] = {}
        self._lengths: Counter[str] = Counter()

    def append(self, name: str, rows: NDArray[Any]) -> None:
        """Add rows to the array of that name, which is made if it is new."""
        start, array = self._grow(name, len(rows))
        # Without a cast or a broadcast to consider, the low-level write is several times quicker.
        rows = np.ascontiguousarray(rows, array.dtype)
        space = array.id.get_space()
        space.select_hyperslab((start,) + (0,) * (rows.ndim - 1), rows.shape)
        array.id.write(h5py.h5s.create_simple(rows.shape), space, rows)

    def append_frames(self, stream: str, pictures: NDArray[Any]) -> None:
        """Add a stream's next crops. As video, they are encoded together, and apart from all others."""
        if stream == "ir" or not self._pixels.as_video:
            self.append(f"{stream}/frames", pictures)
            return
        from avir_prep.media.packing import pack_frames  # Readers of raw frames need no FFmpeg.

        packets = pack_frames(pictures)
        sizes = np.array([len(packet) for packet in packets])
        starts = self._lengths[VIDEO] + sizes.cumsum() - sizes
        self.append(VIDEO, np.frombuffer(b"".join(packets), np.uint8))
        self.append(PACKETS, np.column_stack([starts, sizes, np.arange(len(sizes))]))

    @contextmanager
    def new_clip(self) -> Iterator[None]:
        """Take back all that is appended within this block, if it fails."""
        lengths = self._lengths.copy()
        try:
            yield
        except (Rejected, MemoryError):
            for name in self._arrays:
                self._grow(name, lengths[name] - self._lengths[name])
            raise

    def end_clip(self, clip: StoredClip) -> StoredClip:
        """Record that the rows appended last are this clip's, and say where they are."""
        streams = {
            name: replace(stream, start=self._lengths[f"{name}/flags"] - clip.frame_count)
            for name, stream in clip.streams.items()
        }
        self.clips.append(
            replace(
                clip,
                streams=streams,
                sample_start=self._lengths[AUDIO] - clip.sample_count,
                measurements_start=self._lengths[MEASUREMENTS] - clip.measurements_size,
            )
        )
        return self.clips[-1]

    def copy_clip(self, source: h5py.File, clip: StoredClip) -> StoredClip:
        """Append a whole clip from another shard, and say where it is now."""
        for name, stream in clip.streams.items():
            for array in (f"{name}/{part}" for part in _PER_FRAME):
                if array == PACKETS and array in source:
                    self._copy_video(source, stream.start, clip.frame_count)
                elif array in source:
                    self._copy(source, array, stream.start, clip.frame_count)
        if clip.sample_count:
            self._copy(source, AUDIO, clip.sample_start, clip.sample_count)
        self._copy(source, MEASUREMENTS, clip.measurements_start, clip.measurements_size)
        return self.end_clip(clip)

    def _copy_video(self, source: h5py.File, start: int, count: int) -> None:
        packets = source[PACKETS][start : start + count]
        first_byte = int(packets[0, 0])
        packets[:, 0] += self._lengths[VIDEO] - first_byte
        self._copy(source, VIDEO, first_byte, int(packets[:, 1].sum()))
        self.append(PACKETS, packets)

    def _copy(self, source: h5py.File, name: str, start: int, count: int) -> None:
        array = source[name]
        if self._is_compressed(name):
            (first, target), corner = self._grow(name, count), (0,) * (array.ndim - 1)
            for row in range(count):
                mask, packed = array.id.read_direct_chunk((start + row, *corner))
                target.id.write_direct_chunk((first + row, *corner), packed, mask)
        else:
            step = max(_COPY_BYTES // prod(array.shape[1:]), 1)
            for row in range(start, start + count, step):
                self.append(name, array[row : min(row + step, start + count)])

    def _is_compressed(self, name: str) -> bool:
        return (self._pixels.compressed or self._pixels.as_video) and name.endswith("/frames")

    def _grow(self, name: str, count: int) -> tuple[int, h5py.Dataset]:
        array = self._arrays[name] if name in self._arrays else self._create(name)
        start = self._lengths[name]
        self._lengths[name] += count
        array.id.set_extent((start + count, *array.id.shape[1:]))
        return start, array

    def _create(self, name: str) -> h5py.Dataset:
        stream, _, part = name.rpartition("/")
        # A compressed chunk is one frame, so that clips can be copied without being unpacked.
        compressed = self._is_compressed(name)
        shape, dtype, rows = _ARRAYS.get(part) or (*self._pixels.frame(stream), 1 if compressed else 16)
        packing = (
            {"compression": "gzip", "compression_opts": 1, "shuffle": stream == "ir"} if compressed else {}
        )
        self._arrays[name] = self._file.create_dataset(
            name,
            (0, *shape),
            dtype,
            maxshape=(None, *shape),
            chunks=(rows, *shape),
            fill_time="never",
            **packing,
        )
        return self._arrays[name]


@contextmanager
def write_shard(path: Path, pixels: PixelFormat, *, durable: bool) -> Iterator[ShardWriter]:
    """Yield a writer whose shard appears at `path` only once it is whole."""
    with atomic_write(path, durable=durable) as partial, create_file(partial, pixels.version) as file:
        if pixels.version > 1:
            file.attrs.update(frame_shape=pixels.frame("rgb")[0], has_landmarks=pixels.has_landmarks)
        writer = ShardWriter(file, pixels)
        yield writer
        contents = [msgspec.json.encode(clip) for clip in writer.clips]
        file.create_dataset("contents", data=contents, dtype=h5py.string_dtype())


def read_contents(path: Path) -> list[StoredClip]:
    """List the clips in a shard."""
    with open_file(path) as file:
        return [msgspec.json.decode(entry, type=StoredClip) for entry in file["contents"][:]]


def read_sound(path: Path, clip: StoredClip) -> NDArray[np.int16]:
    """Read a clip's 16 kHz samples."""
    with open_file(path) as file:
        return np.asarray(file[AUDIO][clip.sample_start : clip.sample_start + clip.sample_count])


def read_measurements(path: Path, clips: Iterable[StoredClip]) -> Iterator[Measurements]:
    """Read the measurements of those clips of a shard."""
    with open_file(path) as file:
        packed = file[MEASUREMENTS]
        for clip in clips:
            start = clip.measurements_start
            yield Measurements.decode(packed[start : start + clip.measurements_size].tobytes())
