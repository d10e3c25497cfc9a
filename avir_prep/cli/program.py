"""What every command shares: errors that reach the user as sentences, with exit status 1."""

import atexit
import errno
import gc
import io
import os
import sys
from typing import Any

import click

from avir_landmarks.errors import LandmarkError
from avir_prep.errors import AvirError
from avir_protocols.errors import ProtocolError

_RESUME = "Finished work is kept: run the same command again to carry on."


class Program(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # A Windows pipe cannot encode every name.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Work is shared out by process.
        # Searching the libraries' objects for cycles, as they load and again at exit, takes 0.1 s.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
        try:
            return super().invoke(ctx)
        except (AvirError, LandmarkError, ProtocolError) as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(f"{describe_os_error(error)} {_RESUME}") from error
        except KeyboardInterrupt as error:
            raise click.ClickException(f"Interrupted. {_RESUME}") from error


def describe_os_error(error: OSError) -> str:
    if error.errno == errno.ENOSPC:
        return "The disk is full. Free some space."
    cause = os.strerror(error.errno) if error.errno else str(error)
    path = error.filename2 or error.filename
    advice = " Check its permissions, and close any program that has it open."
    return f"{cause}{f': {path}' if path else ''}.{advice if isinstance(error, PermissionError) else ''}"
