"""What every command shares: errors that reach the user as sentences, with exit status 1."""

import atexit
import gc
import io
import os
import sys
from typing import Any

import click

from avir_prep.errors import AvirError
from avir_prep.runtime.wording import describe_os_error

SETTINGS = {"help_option_names": ["-h", "--help"], "max_content_width": 100}
_RESUME = "Finished work is kept: run the same command again to carry on."


class Program(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        """In the order of the work."""
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # A Windows pipe cannot encode every name.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Work is shared out by process.
        # Searching the libraries' objects for cycles, as they load and again at exit, takes 0.1 s.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
        try:
            return super().invoke(ctx)
        except AvirError as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(f"{describe_os_error(error)} {_RESUME}") from error
        except KeyboardInterrupt as error:
            raise click.ClickException(f"Interrupted. {_RESUME}") from error
