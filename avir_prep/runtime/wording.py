"""These small helpers build the sentences that users read."""

import errno
import os
from collections.abc import Sequence

_LONGEST_WINDOWS_PATH = 248  # For a folder, unless long paths are turned on.


def count(number: int, noun: str) -> str:
    """Give a number with its noun, as in "1 clip" or "2 clips"."""
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def listed(title: str, lines: Sequence[str], most: int | None = 10) -> list[str]:
    """Give the lines indented under a title, or nothing if there are none. Those past `most` are counted."""
    shown = [f"  {line}" for line in lines[:most]]
    if len(shown) < len(lines):
        shown.append(f"  and {len(lines) - len(shown)} more")
    return [f"\n{title}:", *shown] if lines else []


def describe_os_error(error: OSError) -> str:
    """Describe a system error in plain words, with its path and any advice."""
    path = error.filename2 or error.filename
    if error.errno == errno.ENOSPC:
        return f"The disk is full{f', at {path}' if path else ''}. Free some space."
    cause = os.strerror(error.errno) if error.errno else str(error)
    message = f"{cause}: {path}." if path else f"{cause}."
    if os.name == "nt" and len(str(path)) >= _LONGEST_WINDOWS_PATH:
        message += " The path may be too long: choose a shorter one, or turn on Windows's LongPathsEnabled."
    elif isinstance(error, PermissionError):
        message += " Check its permissions, and close any program that has it open."
    return message


def describe_error(error: Exception) -> str:
    """Describe a system error, or give the message of one of AVIR's own."""
    return describe_os_error(error) if isinstance(error, OSError) else str(error)
