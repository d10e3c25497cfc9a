"""Names, digests and safe writing of files."""

import hashlib
import os
import re
import shutil
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex

import msgspec
import platformdirs

PARTIAL_NAME = re.compile(r"\.[0-9a-f]{16}\.partial")
_LITTER = {
    ".ds_store",
    "__macosx",
    "thumbs.db",
    "desktop.ini",
    "$recycle.bin",
    "system volume information",
    "lost+found",
}


def user_data() -> Path:
    """Unlike the cache, this cannot be made again."""
    return Path(os.environ.get("AVIR_HOME") or platformdirs.user_data_path("avir", appauthor=False))


@contextmanager
def atomic_write(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only once it is whole.

    A durable file also survives a power cut.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{token_hex(8)}.partial")
    try:
        yield partial
        if durable:
            sync(partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def scratch_folder(beside: Path, role: str = "new") -> Iterator[Path]:
    """An empty, hidden folder. It is named after its neighbour, so that a rerun clears what a kill left."""
    scratch = beside.with_name(f".{digest_of(printable(beside.name), role)[:16]}.partial")
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Yield an empty folder that replaces `path`, and all that is in it, only once it is whole."""
    with scratch_folder(path) as new, scratch_folder(path, "old") as old:
        yield new
        if path.exists():
            path.rename(old / "replaced")
        new.rename(path)


def sync(path: Path) -> None:
    with path.open("r+b") as file:  # Windows flushes only files that are open for writing.
        os.fsync(file.fileno())


def sync_folder(path: Path) -> None:
    """Make the names in a folder survive a power cut. Windows, and some network drives, have no such call."""
    with suppress(OSError):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def is_vacant(folder: Path) -> bool:
    return not folder.exists() or all(is_litter(entry.name) for entry in folder.iterdir())


def is_litter(name: str) -> bool:
    """Whether an operating system, or a write of ours that was cut short, left this file."""
    return name.lower() in _LITTER or name.startswith("._") or bool(PARTIAL_NAME.fullmatch(name))


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest_or_error(path: Path) -> str | OSError:
    try:
        return file_digest(path)
    except OSError as error:
        return error


def digest_of(*values: object) -> str:
    return hashlib.sha256(msgspec.json.encode(values)).hexdigest()[:24]


def safe_name(text: str) -> str:
    """A readable part of a file name on any system. Different texts may give the same one."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", text)[:40]


def printable(name: str) -> str:
    """A path as storable text: a file name may hold bytes that are not UTF-8."""
    return os.fsencode(name).decode(errors="backslashreplace")


def loosely(name: str) -> str:
    """A form in which names compare as people mean them, whatever the case, accent coding or slash."""
    return unicodedata.normalize("NFC", name).casefold().replace("\\", "/").strip()
