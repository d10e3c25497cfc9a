"""Small helpers for the sentences that users read."""

import errno
import os


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def describe_os_error(error: OSError) -> str:
    if error.errno == errno.ENOSPC:
        return "The disk is full. Free some space."
    cause = os.strerror(error.errno) if error.errno else str(error)
    path = error.filename2 or error.filename
    advice = " Check its permissions, and close any program that has it open."
    return f"{cause}{f': {path}' if path else ''}.{advice if isinstance(error, PermissionError) else ''}"
