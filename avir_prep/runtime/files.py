"""Name, digest, lock and safely write files."""

import errno
import hashlib
import os
import re
import shutil
import unicodedata
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex

import msgspec
import platformdirs
from filelock import FileLock, Timeout

from avir_prep.errors import AvirError

PARTIAL_NAME = re.compile(r"\.[0-9a-f]{16}\.partial")
_FILES_READ_AT_ONCE = 4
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
    """Give the folder for the ledger and decisions, which unlike the cache cannot be made again."""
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
    except OSError as error:
        if error.errno == errno.ENOSPC:  # A write names no file, and the cache may be on another disk.
            error.filename = error.filename or str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def exclusive(lock_file: Path, refusal: str) -> Iterator[None]:
    """Hold a lock that ends with this block or this process. If another holds it, raise `refusal`."""
    lock = FileLock(lock_file)
    try:
        lock.acquire(blocking=False)
    except Timeout as error:
        raise AvirError(refusal) from error
    try:
        yield
    finally:
        # POSIX may delete the file only while it is held, and Windows only once it is not.
        if os.name != "nt":
            lock_file.unlink(missing_ok=True)
        lock.release()
        if os.name == "nt":
            with suppress(OSError):
                lock_file.unlink()


def scratch_path(beside: Path, role: str = "new") -> Path:
    """Name the hidden folder in which `beside` is made. The name is fixed, so what a kill left is found."""
    return beside.with_name(f".{digest_of(printable(beside.name), role)[:16]}.partial")


@contextmanager
def scratch_folder(beside: Path) -> Iterator[Path]:
    """Yield an empty, hidden folder, which no other process has until it is deleted at the end."""
    scratch = scratch_path(beside)
    scratch.parent.mkdir(parents=True, exist_ok=True)
    refusal = f"Another job is writing to {beside}. Wait for it, or choose another --out."
    with exclusive(scratch.with_suffix(".lock"), refusal):
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        try:
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Yield an empty folder that replaces `path`, and all that is in it, only once it is whole."""
    with scratch_folder(path) as scratch:
        (scratch / "new").mkdir()
        yield scratch / "new"
        if path.exists():
            path.rename(scratch / "old")
        (scratch / "new").rename(path)


def remove(path: Path) -> None:
    """Delete a file or a whole folder, if it is there. A link's target is left alone."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def sync(path: Path) -> None:
    """Make a file's contents survive a power cut."""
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
    """Tell whether a folder is absent, or holds nothing but litter."""
    return not folder.exists() or all(is_litter(entry.name) for entry in folder.iterdir())


def is_litter(name: str) -> bool:
    """Tell whether an operating system, or a write of ours that was cut short, left this file."""
    return name.lower() in _LITTER or name.startswith("._") or bool(PARTIAL_NAME.fullmatch(name))


def file_digest(path: Path) -> str:
    """Give a file's SHA-256, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest_or_error(path: Path) -> str | OSError:
    """Give a file's SHA-256, or the error that reading it raised."""
    try:
        return file_digest(path)
    except OSError as error:
        return error


def digests_of(paths: Iterable[Path]) -> Iterator[str | OSError]:
    """Yield `digest_or_error` for each file in order, reading a few at once."""
    pool = ThreadPoolExecutor(_FILES_READ_AT_ONCE)
    try:
        yield from pool.map(digest_or_error, paths)
    finally:
        pool.shutdown(cancel_futures=True)


def digest_of(*values: object) -> str:
    """Give a short digest of anything that can be written as JSON."""
    return hashlib.sha256(msgspec.json.encode(values)).hexdigest()[:24]


def safe_name(text: str) -> str:
    """Make a readable part of a file name on any system. Different texts may give the same one."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", text)[:40]


def speaker_stem(speaker: str) -> str:
    """Name what is filed under a speaker, so that a withdrawal finds it."""
    return f"speaker-{safe_name(speaker)}"


def remove_partial_files(folder: Path) -> None:
    """Delete what interrupted writes have left in a folder."""
    for path in folder.glob(".*"):
        if PARTIAL_NAME.fullmatch(path.name) and path.is_file():
            path.unlink(missing_ok=True)


def printable(name: str) -> str:
    """Turn a path into text that can be stored, since a file name may hold bytes that are not UTF-8."""
    return os.fsencode(name).decode(errors="backslashreplace")


def loosely(name: str) -> str:
    """Give a form in which names compare as people mean them, whatever the case, accent coding or slash."""
    return unicodedata.normalize("NFC", name).casefold().replace("\\", "/").strip()


def one_line(text: str) -> str:
    """Replace each run of white space with one space."""
    return " ".join(text.split())
