"""Keep a dataset's shards open for reading, safely under fork and pickling."""

import os
import sys
from functools import lru_cache
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from avir_prep.dataset.format import open_file
from avir_prep.errors import AvirError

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

    def read(self, shard: str, name: str, rows: slice) -> NDArray[Any]:
        """Read some rows of one of a shard's arrays."""
        file, arrays = self._file(shard)
        try:
            if name not in arrays:
                arrays[name] = file[name]
            values: NDArray[Any] = arrays[name][rows]
            if len(values) != rows.stop - rows.start:
                raise OSError("it is shorter than the index says")
        except (OSError, KeyError) as error:
            raise AvirError(
                f"{self._root / shard} is damaged ({error}). Restore it, or run build-splits again."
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
def _shards_of(root: Path) -> OpenShards:
    """Clips that are sent to a process one at a time share its open files."""
    return OpenShards(root)
