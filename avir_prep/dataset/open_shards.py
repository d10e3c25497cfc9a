"""Keep a dataset's shards open for reading, safely under fork and pickling."""

import os
import sys
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from avir_prep.dataset.format import open_file
from avir_prep.dataset.shard import PACKETS, VIDEO
from avir_prep.errors import AvirError, Rejected

_MOST_OPEN_SHARDS = 400 if sys.platform == "linux" else 100  # macOS allows a process 256 files by default.


class OpenShards:
    """The arrays that this process has open. Neither a fork nor a pickle carries them along."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self.clear()

    def __reduce__(self) -> tuple[Any, ...]:
        return _shards_of, (self._root,)

    def clear(self) -> None:
        """Let go of the open files."""
        self._process = os.getpid()
        self._open: dict[str, tuple[Any, dict[str, Any]]] = {}

    def read(self, shard: str, name: str, rows: slice) -> Any:
        """Read some rows of one of a shard's arrays. Videos that were not cropped have None as landmarks."""
        file, arrays = self._file(shard)

        def rows_of(array: str, span: slice) -> NDArray[Any]:
            if array not in arrays:
                arrays[array] = file[array]
            values: NDArray[Any] = arrays[array][span]
            if len(values) != span.stop - span.start:
                raise OSError("it is shorter than the index says")
            return values

        try:
            if name not in arrays:
                if name == "rgb/frames" and (PACKETS in arrays or PACKETS in file):
                    return _decoded(rows_of, rows, tuple(file.attrs["frame_shape"]))
                if name.endswith("/landmarks") and not file.attrs.get("has_landmarks", True):
                    return None
            return rows_of(name, rows)
        except (OSError, KeyError, Rejected) as error:
            raise AvirError(
                f"{self._root / shard} is damaged ({error}). Restore it, or run build-splits again."
            ) from error

    def _file(self, shard: str) -> tuple[Any, dict[str, Any]]:
        if self._process != os.getpid():
            self.clear()
        entry = self._open.get(shard)
        if entry is None:
            if len(self._open) >= _MOST_OPEN_SHARDS:
                self._open.pop(next(iter(self._open)), None)  # h5py closes a file with its last reference.
            entry = self._open[shard] = open_file(self._root / shard), {}
        return entry


def _decoded(
    rows_of: Callable[[str, slice], NDArray[Any]], frames: slice, shape: tuple[int, ...]
) -> NDArray[np.uint8]:
    from avir_prep.media.packing import unpack_frames

    pictures = np.empty((frames.stop - frames.start, *shape), np.uint8)
    if len(pictures):
        packets = rows_of(PACKETS, frames)
        if skipped := int(packets[0, 2]):
            packets = rows_of(PACKETS, slice(frames.start - skipped, frames.stop))
        starts, sizes, _ = packets.T.tolist()
        video = rows_of(VIDEO, slice(starts[0], starts[-1] + sizes[-1])).tobytes()
        spans = ((start - starts[0], size) for start, size in zip(starts, sizes, strict=True))
        unpack_frames((video[start : start + size] for start, size in spans), skipped, pictures)
    return pictures


@lru_cache(maxsize=4)
def _shards_of(root: Path) -> OpenShards:
    """Clips that are sent to a process one at a time share its open files."""
    return OpenShards(root)
