"""Read and write SHA-256 lists in the format of sha256sum, to check a folder against."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

from avir_prep.errors import AvirError
from avir_prep.runtime.files import atomic_write, file_digest, printable

DATASET_LIST = "SHA256SUMS"

Checksums = dict[str, str]
"""This maps each path, from the folder's top and with forward slashes, to its digest in hex."""


def checksums_of(root: Path, paths: Iterable[Path]) -> Checksums:
    """Compute the SHA-256 of each of these files under `root`."""
    return {relative_name(root, path): file_digest(path) for path in paths}


def relative_name(root: Path, path: Path) -> str:
    """Name a file as a list does: from `root`, with forward slashes."""
    return printable(path.relative_to(root).as_posix())


def read_checksums(path: Path) -> Checksums:
    """Read a list. Raise AvirError for a malformed line, or a path that leaves the folder."""
    found = {}
    for number, line in enumerate(path.read_text("utf-8-sig", "replace").split("\n"), 1):
        if match := re.fullmatch(r"([0-9a-fA-F]{64}) [ *](.+)", line):
            name = PurePosixPath(match[2])
            if name.is_absolute() or ".." in name.parts:
                raise AvirError(
                    f"{path}, line {number}: {name} lies outside the folder. Use paths from its top."
                )
            found[str(name)] = match[1].lower()
        elif line.strip():
            raise AvirError(
                f"{path}, line {number} is not a SHA-256 and a path. Restore the file, or delete that line."
            )
    return found


def write_checksums(path: Path, checksums: Mapping[str, str]) -> None:
    """Write a list, sorted by path, atomically."""
    with atomic_write(path) as partial:
        partial.write_bytes(_lines(checksums))


def append_checksums(path: Path, checksums: Mapping[str, str]) -> None:
    """Add lines to a list, and wait until they are on the disk."""
    path.parent.mkdir(exist_ok=True)
    with path.open("ab", buffering=0) as file:  # One write, so that a kill leaves no half line.
        file.write(_lines(checksums))
        os.fsync(file.fileno())


def _lines(checksums: Mapping[str, str]) -> bytes:
    return "".join(f"{digest}  {name}\n" for name, digest in sorted(checksums.items())).encode()
