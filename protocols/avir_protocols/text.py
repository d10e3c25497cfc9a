"""Read the files that people type and save."""

from pathlib import Path

from charset_normalizer import from_bytes

LARGEST_TABLE_MB, LARGEST_TEXT_MB = 64, 8


def read_text(path: Path, largest_mb: int = LARGEST_TEXT_MB) -> str:
    """The text of a file from any editor or spreadsheet. Raises ValueError with the cause and the mend."""
    if path.stat().st_size > largest_mb * 2**20:
        raise ValueError(f"it is larger than the limit of {largest_mb} MB; check that it is the right file")
    # Short texts are too little to guess from freely, so only what Excel and Notepad write is tried.
    match = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if match is None:
        raise ValueError("it is not text in a known encoding; save it as UTF-8")
    return str(match).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
