"""A shard holds clips end to end. It lists them by key, so that a later build can reuse them."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from math import prod
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from avir_landmarks.shape import POINT_COUNT
from avir_prep.dataset.format import PixelFormat, create_file, open_file
from avir_prep.files import published, sync

AUDIO = "audio"
_COPY_BYTES = 2**21
_SYNC_BYTES = 2**25


@dataclass(frozen=True)
class StoredClip:
    """Where a clip lies in its shard, and what building it found."""

    key: str
    frame_count: int
    sample_count: int
    source_width: int
    source_height: int
    pixel_aspect: float
    flag_counts: dict[str, int]
    warnings: list[str]
    frame_start: int = 0
    sample_start: int = 0


class ShardWriter:
    def __init__(self, file: h5py.File, pixels: PixelFormat, durable: bool) -> None:
        self._file, self._durable, self._unsynced = file, durable, 0
        self.clips: list[StoredClip] = []
        # A compressed chunk is one frame, so that clips can be copied without being unpacked.
        frames_a_chunk = 1 if pixels.compressed else 16
        self._arrays = {
            name: file.create_dataset(
                name,
                (0, *shape),
                dtype,
                maxshape=(None, *shape),
                chunks=(rows, *shape),
                fill_time="never",
                **({"compression": "gzip", "compression_opts": 1} if pixels.compressed and rows == 1 else {}),
            )
            for name, shape, dtype, rows in [
                ("rgb/frames", pixels.shape, np.uint8, frames_a_chunk),
                ("rgb/landmarks", (POINT_COUNT, 2), np.float32, 128),
                ("rgb/transforms", (2, 3), np.float32, 512),
                ("rgb/source_times", (), np.float64, 512),
                ("rgb/flags", (), np.uint8, 512),
                (AUDIO, (), np.int16, 2**15),
            ]
        }
        self._lengths = dict.fromkeys(self._arrays, 0)

    def append(self, name: str, rows: NDArray[Any]) -> None:
        start = self._grow(name, len(rows))
        # Without a cast or a broadcast to consider, the low-level write is several times quicker.
        array = self._arrays[name]
        rows = np.ascontiguousarray(rows, array.dtype)
        space = array.id.get_space()
        space.select_hyperslab((start,) + (0,) * (rows.ndim - 1), rows.shape)
        array.id.write(h5py.h5s.create_simple(rows.shape), space, rows)
        self._unsynced += rows.nbytes

    def end_clip(self, clip: StoredClip) -> None:
        """Record that the rows appended last are this clip's."""
        frame_start = self._lengths["rgb/frames"] - clip.frame_count
        sample_start = self._lengths[AUDIO] - clip.sample_count
        self.clips.append(replace(clip, frame_start=frame_start, sample_start=sample_start))
        if self._durable and self._unsynced > _SYNC_BYTES:
            # Syncing as we go overlaps the disk's work with the workers', and leaves no long wait at the end.
            sync(Path(self._file.filename))
            self._unsynced = 0

    def copy_clip(self, source: h5py.File, clip: StoredClip) -> None:
        for name, target in self._arrays.items():
            array = source[name]
            start, count = (
                (clip.sample_start, clip.sample_count)
                if name == AUDIO
                else (clip.frame_start, clip.frame_count)
            )
            if target.compression:
                first, corner = self._grow(name, count), (0,) * (target.ndim - 1)
                for row in range(count):
                    mask, packed = array.id.read_direct_chunk((start + row, *corner))
                    target.id.write_direct_chunk((first + row, *corner), packed, mask)
            else:
                step = max(_COPY_BYTES // prod(array.shape[1:]), 1)
                for row in range(start, start + count, step):
                    self.append(name, array[row : min(row + step, start + count)])
        self.end_clip(clip)

    def _grow(self, name: str, count: int) -> int:
        start = self._lengths[name]
        self._lengths[name] += count
        identifier = self._arrays[name].id
        identifier.set_extent((start + count, *identifier.shape[1:]))
        return start


@contextmanager
def write_shard(path: Path, pixels: PixelFormat, *, durable: bool) -> Iterator[ShardWriter]:
    with published(path, durable=durable) as partial:
        file = create_file(partial)
        try:
            writer = ShardWriter(file, pixels, durable)
            yield writer
            contents = [json.dumps(asdict(clip)) for clip in writer.clips]
            file.create_dataset("contents", data=contents, dtype=h5py.string_dtype())
            file.close()
        except RuntimeError as error:
            if type(error) is RuntimeError and "errno" in str(error):  # How h5py reports a failed flush.
                raise OSError(str(error)) from error
            raise
        finally:
            with suppress(OSError, RuntimeError):
                file.close()


def read_contents(path: Path) -> list[StoredClip]:
    with open_file(path) as file:
        return [StoredClip(**json.loads(entry)) for entry in file["contents"][:]]
