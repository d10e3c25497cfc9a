"""Results that are dear to compute, keyed by everything that they depend on."""

import json
import os
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from avir_prep.runtime.files import atomic_write, digest_of, digest_or_error, safe_name


@dataclass(frozen=True)
class Cache:
    root: Path | None
    """None turns the cache off."""

    def load_arrays(self, stage: str, speaker: str, key: str) -> dict[str, NDArray[Any]] | None:
        if self.root is None:
            return None
        try:
            with np.load(self.root / _entry(stage, speaker, key)) as entry:
                return dict(entry)
        except (OSError, ValueError, EOFError, zipfile.BadZipFile):  # Absent or torn: compute it again.
            return None

    def store_arrays(self, stage: str, speaker: str, key: str, **arrays: Any) -> None:
        if self.root is not None:
            path = self.root / _entry(stage, speaker, key)
            with atomic_write(path, durable=False) as partial, partial.open("wb") as file:
                np.savez(file, **arrays)

    def load(self, stage: str, speaker: str, key: str, kind: Any) -> Any:
        """What `keep` kept, as that type, or None. It is ten times as quick as `load`."""
        with suppress(OSError, msgspec.DecodeError):
            if self.root:
                return msgspec.msgpack.decode(
                    (self.root / _entry(stage, speaker, key, "msgpack")).read_bytes(), type=kind
                )
        return None

    def store(self, stage: str, speaker: str, key: str, value: object) -> None:
        if self.root:
            with atomic_write(self.root / _entry(stage, speaker, key, "msgpack"), durable=False) as partial:
                partial.write_bytes(msgspec.msgpack.encode(value))

    def digests(self, corpus: Path, paths: set[Path]) -> dict[Path, str | OSError]:
        """Each file's SHA-256. A file whose size, times and inode are as last time is not read again."""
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
        with ThreadPoolExecutor(2) as pool:
            digests.update(zip(unread, pool.map(digest_or_error, unread), strict=True))
        if memo_path and unread:
            memo = {stamps[path]: digest for path, digest in digests.items() if isinstance(digest, str)}
            with atomic_write(memo_path, durable=False) as partial:
                partial.write_text(json.dumps(memo))
        return digests

    def findings_folder(self, corpus: Path) -> Path | None:
        return self._own(corpus, "findings")

    def entries_of(self, speaker: str) -> list[Path]:
        """From any corpus that has a speaker of that name."""
        name = f"speaker-{safe_name(speaker)}"
        patterns = f"*/{name}", f"findings/*/{name}.jsonl"
        return [path for pattern in patterns for path in self.root.glob(pattern)] if self.root else []

    def forget_digests(self, digests: set[str]) -> None:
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
    return f"{stage}/speaker-{safe_name(speaker)}/{key}.{suffix}"


def _stamp(path: Path) -> str:
    try:
        stat = path.stat()
    except OSError:
        return ""
    return digest_of(os.fsencode(path), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino)
