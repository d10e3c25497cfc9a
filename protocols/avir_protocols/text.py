"""Read the text files that people type and save."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

LARGEST_TABLE_MB, LARGEST_TEXT_MB = 64, 8

_WINDOWS = "windows-1252"
_not_unicode: ContextVar[dict[Path, None] | None] = ContextVar("not_unicode", default=None)


def read_text(path: Path, largest_mb: int = LARGEST_TEXT_MB) -> str:
    """Read a file of UTF-8, UTF-16 or Windows-1252, with its lines ending in a bare newline.

    Raise ValueError with the cause and the mend.
    """
    from bs4.dammit import UnicodeDammit  # Slow to import, and `--help` needs none of it.

    if path.stat().st_size > largest_mb * 2**20:
        raise ValueError(f"it is larger than the limit of {largest_mb} MB; check that it is the right file")
    if not (data := path.read_bytes()):
        return ""
    decoded = UnicodeDammit(data, user_encodings=["utf-8", _WINDOWS])
    text = decoded.unicode_markup or ""
    encoding = decoded.original_encoding or "utf-8"
    is_known = encoding == _WINDOWS or encoding.startswith("utf-")
    if not is_known or decoded.contains_replacement_characters or "\0" in text.rstrip("\0"):
        raise ValueError("it is not text in a known encoding; save it as UTF-8")
    paths = _not_unicode.get()
    if encoding == _WINDOWS and paths is not None:
        paths[path] = None
    return text.rstrip("\0").replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def noting_encodings(notes: list[str]) -> Iterator[None]:
    """Add a note that names the files which `read_text` finds not to be Unicode within this block."""
    paths: dict[Path, None] = {}
    token = _not_unicode.set(paths)
    try:
        yield
    finally:
        _not_unicode.reset(token)
        if paths:
            notes.append(
                f"Not Unicode, so read as Windows-1252: {', '.join(map(str, paths))}. That is right only for "
                "Western European languages. Save each as UTF-8, and run this again."
            )
