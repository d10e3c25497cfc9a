"""A progress bar with the time left, on standard error."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

_LOG_EVERY_S = 30


@contextmanager
def progress_bar(preparing: str, working: str) -> Iterator[Callable[..., None]]:
    """Yields a function of the items done, the items to do and the share of the work done.

    A log file gets a line now and then in place of the bar.
    """
    console = Console(stderr=True)
    columns = (
        TextColumn("{task.description}"),
        BarColumn(),
        TimeElapsedColumn(),
        TimeRemainingColumn(),
        "left",
    )
    with Progress(
        *columns,
        console=console,
        transient=True,
        refresh_per_second=2,
        speed_estimate_period=300,
        disable=not console.is_terminal,
    ) as progress:
        task = progress.add_task(preparing, total=None)
        logged = time.monotonic()

        def advance(done: int, total: int, share: float, doing: str = working) -> None:
            nonlocal logged
            if share < progress.tasks[0].completed:  # A new stage, with its own pace.
                progress.reset(task)
            description = f"{doing} {done}/{total}"
            progress.update(task, description=description, total=1, completed=share)
            if progress.disable and time.monotonic() - logged > _LOG_EVERY_S and share < 1:
                left = timedelta(seconds=round(progress.tasks[0].time_remaining or 0))
                console.out(f"{description}, about {left} left")
                logged = time.monotonic()

        yield advance
