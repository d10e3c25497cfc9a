"""Results that are dear to compute, keyed by everything that they depend on."""

import json
import os
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from avir_prep.files import digest_of, file_digest, published, safe_name


@dataclass(frozen=True)
class Cache:
    root: Path | None
    """None turns the cache off."""

    def load(self, stage: str, speaker: str, key: str) -> dict[str, NDArray[Any]] | None:
        if self.root is None:
            return None
        try:
            with np.load(self.root / _entry(stage, speaker, key)) as entry:
                return dict(entry)
        except (OSError, ValueError, EOFError, zipfile.BadZipFile):  # Absent or torn: compute it again.
            return None

    def store(self, stage: str, speaker: str, key: str, **arrays: Any) -> None:
        if self.root is not None:
            path = self.root / _entry(stage, speaker, key)
            with published(path, durable=False) as partial, partial.open("wb") as file:
                np.savez(file, **arrays)

    def digests(self, corpus: Path, paths: set[Path]) -> dict[Path, str | OSError]:
        """Each file's SHA-256. A file whose size, times and inode are as last time is not read again."""
        memo_path = self.root and self.root / "digests" / f"{digest_of(os.fsencode(corpus.resolve()))}.json"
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
            digests.update(zip(unread, pool.map(_digest_or_error, unread), strict=True))
        if memo_path and unread:
            memo = {stamps[path]: digest for path, digest in digests.items() if isinstance(digest, str)}
            with published(memo_path, durable=False) as partial:
                partial.write_text(json.dumps(memo))
        return digests


def _entry(stage: str, speaker: str, key: str) -> Path:
    return Path(stage, f"speaker-{safe_name(speaker)}", f"{key}.npz")


def _stamp(path: Path) -> str:
    try:
        stat = path.stat()
    except OSError:
        return ""
    return digest_of(os.fsencode(path), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino)


def _digest_or_error(path: Path) -> str | OSError:
    try:
        return file_digest(path)
    except OSError as error:
        return error
