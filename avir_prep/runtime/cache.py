"""Keep results that are dear to compute, keyed by everything that they depend on."""

import json
import os
import zipfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from avir_prep.errors import Rejected
from avir_prep.runtime.files import atomic_write, digest_of, digests_of, speaker_stem
from avir_prep.runtime.progress import Stage
from avir_prep.runtime.workers import Result, Task, Workers


@dataclass(frozen=True)
class Cache:
    """A folder of results. Each is filed under its stage and speaker, so that a withdrawal finds it."""

    root: Path | None
    """None turns the cache off."""

    def load_arrays(self, stage: str, speaker: str, key: str) -> dict[str, NDArray[Any]] | None:
        """Give the arrays that `store_arrays` stored, or None."""
        if self.root is None:
            return None
        try:
            with np.load(self.root / _entry(stage, speaker, key)) as entry:
                return dict(entry)
        except (OSError, ValueError, EOFError, zipfile.BadZipFile):  # Absent or torn: compute it again.
            return None

    def store_arrays(self, stage: str, speaker: str, key: str, **arrays: Any) -> None:
        """Store NumPy arrays by name."""
        if self.root is not None:
            path = self.root / _entry(stage, speaker, key)
            with atomic_write(path, durable=False) as partial, partial.open("wb") as file:
                np.savez(file, **arrays)

    def load(self, stage: str, speaker: str, key: str, kind: Any) -> Any:
        """Give what `store` stored, as that type, or None. It is ten times as quick as `load_arrays`."""
        with suppress(OSError, msgspec.DecodeError):
            if self.root:
                return msgspec.msgpack.decode(
                    (self.root / _entry(stage, speaker, key, "msgpack")).read_bytes(), type=kind
                )
        return None

    def store(self, stage: str, speaker: str, key: str, value: object) -> None:
        """Store anything that msgspec can encode."""
        if self.root:
            with atomic_write(self.root / _entry(stage, speaker, key, "msgpack"), durable=False) as partial:
                partial.write_bytes(msgspec.msgpack.encode(value))

    def map(
        self,
        workers: Workers,
        function: Callable[[Task], Result],
        tasks: Sequence[Task],
        *,
        place: Callable[[Task], tuple[str, str, str]],
        kind: type[Result],
        name: Callable[[Task], str],
        progress: Stage,
    ) -> list[Result | Rejected]:
        """Give each task's result, from the cache or else from a worker. Rejections are not stored.

        `place` gives a task's stage, speaker and key, and `kind` is the type of the results.
        """
        places = [place(task) for task in tasks]
        results = [self.load(*own, kind) for own in places]
        to_do = [number for number, result in enumerate(results) if result is None]
        computed = workers.map(function, (tasks[number] for number in to_do), name)
        for number, result in zip(to_do, progress.counted(computed, len(to_do)), strict=True):
            results[number] = result
            if not isinstance(result, Rejected):
                self.store(*places[number], result)
        return results

    def digests(self, corpus: Path, paths: set[Path]) -> dict[Path, str | OSError]:
        """Give each file's SHA-256. A file whose size, times and inode are as last time is not read again."""
        memo_path = self._own(corpus, "digests", ".json")
        remembered: dict[str, str] = {}
        if memo_path:
            with suppress(OSError, ValueError):
                remembered = json.loads(memo_path.read_bytes())

        stamps = {path: _stamp(path) for path in paths}
        digests: dict[Path, str | OSError] = {
            path: remembered[stamp] for path, stamp in stamps.items() if stamp in remembered
        }
        unread = sorted(paths - digests.keys())
        digests.update(zip(unread, digests_of(unread), strict=True))
        if memo_path and unread:
            memo = {stamps[path]: digest for path, digest in digests.items() if isinstance(digest, str)}
            with atomic_write(memo_path, durable=False) as partial:
                partial.write_text(json.dumps(memo))
        return digests

    def findings_folder(self, corpus: Path) -> Path | None:
        """Give the folder for the latest findings of a corpus's takes."""
        return self._own(corpus, "findings")

    def entries_of(self, speaker: str) -> list[Path]:
        """List what is stored of a speaker, from any corpus that has one of that name."""
        name = speaker_stem(speaker)
        patterns = f"*/{name}", f"findings/*/{name}.jsonl"
        return [path for pattern in patterns for path in self.root.glob(pattern)] if self.root else []

    def forget_digests(self, digests: set[str]) -> None:
        """Forget that any file had one of these checksums."""
        for path in self.root.glob("digests/*.json") if self.root else ():
            with suppress(ValueError):
                memo = json.loads(path.read_bytes())
                if not digests.isdisjoint(memo.values()):
                    with atomic_write(path) as partial:
                        partial.write_text(
                            json.dumps({key: value for key, value in memo.items() if value not in digests})
                        )

    def _own(self, corpus: Path, kind: str, suffix: str = "") -> Path | None:
        return self.root and self.root / kind / f"{digest_of(os.fsencode(corpus.resolve()))}{suffix}"


def _entry(stage: str, speaker: str, key: str, suffix: str = "npz") -> str:
    return f"{stage}/{speaker_stem(speaker)}/{key}.{suffix}"


def _stamp(path: Path) -> str:
    try:
        stat = path.stat()
    except OSError:
        return ""
    return digest_of(os.fsencode(path), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino)
