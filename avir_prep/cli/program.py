"""What every command shares: its log and progress, and errors that reach the user as sentences."""

import atexit
import gc
import io
import logging
import os
import sys
from contextlib import AbstractContextManager
from difflib import get_close_matches
from typing import Any

import click

from avir_prep.errors import AvirError, OptionError
from avir_prep.runtime.progress import OnProgress, log, progress_bar
from avir_prep.runtime.wording import describe_os_error
from avir_protocols.text import noting_encodings

SETTINGS = {"help_option_names": ["-h", "--help"], "max_content_width": 100}
_RESUME = "Finished work is kept: run the same command again to carry on."


def progress() -> AbstractContextManager[OnProgress]:
    """Show a job's progress as a bar, or as a line now and then in a log file."""
    return progress_bar(lines_if_redirected=True)


class Program(click.Group):
    """A group of commands that exit with status 1 if a job was not done, and 2 if it was called wrongly."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        """List the commands in the order of the work."""
        return list(self.commands)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """Find the command that was named, or suggest the nearest."""
        if args[0] not in self.commands and (near := get_close_matches(args[0], self.commands, 1, 0.5)):
            ctx.fail(f"No such command {args[0]!r}. Did you mean {near[0]}?")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        """Run the command that was named."""
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # A Windows pipe cannot encode every name.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Work is shared out by process.
        # Searching the libraries' objects for cycles, as they load and again at exit, takes 0.1 s.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
        log.handlers, log.propagate = [_Printer()], False
        log.setLevel(logging.INFO)
        notes: list[str] = []
        try:
            with noting_encodings(notes):
                return super().invoke(ctx)
        except OptionError as error:
            raise click.UsageError(str(error)) from error
        except AvirError as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(f"{describe_os_error(error)} {_RESUME}") from error
        except KeyboardInterrupt as error:
            raise click.ClickException(f"Interrupted. {_RESUME}") from error
        finally:
            for note in notes:
                click.echo(note)


class _Printer(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), flush=True)  # The progress bar keeps itself below what is printed.
