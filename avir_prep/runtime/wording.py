"""Small helpers for the sentences that users read."""

import errno
import os

_LONGEST_WINDOWS_PATH = 248  # For a folder, unless long paths are turned on.


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def describe_os_error(error: OSError) -> str:
    if error.errno == errno.ENOSPC:
        return "The disk is full. Free some space."
    cause = os.strerror(error.errno) if error.errno else str(error)
    path = error.filename2 or error.filename
    advice = " Check its permissions, and close any program that has it open."
    if os.name == "nt" and len(str(path)) >= _LONGEST_WINDOWS_PATH:
        advice = " The path may be too long: choose a shorter one, or turn on Windows's LongPathsEnabled."
    elif not isinstance(error, PermissionError):
        advice = ""
    return f"{cause}{f': {path}' if path else ''}.{advice}"
