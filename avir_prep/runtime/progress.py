"""How a job tells of its progress. Jobs never print: they call back, and write to the log `avir`."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import TypeVar

T = TypeVar("T")
OnProgress = Callable[[str, int, int, float], None]
"""Called with what is being done, the items done, the items to do, and the share of that work done."""

log = logging.getLogger("avir")

_LOG_EVERY_S = 30


@dataclass(frozen=True)
class Stage:
    """One stage of a job, which reports under its own title."""

    title: str
    on_progress: OnProgress

    def report(self, done: int, total: int, share: float | None = None) -> None:
        """Report the items done. `share` is for items that differ in size."""
        self.on_progress(self.title, done, total, done / max(total, 1) if share is None else share)

    def counted(self, items: Iterable[T], total: int) -> Iterator[T]:
        """Yield the items, and report each as done."""
        for done, item in enumerate(items, 1):
            self.report(done, total)
            yield item


def no_progress(title: str, done: int, total: int, share: float) -> None:
    """Report to nobody."""


@contextmanager
def progress_bar(*, lines_if_redirected: bool = False) -> Iterator[OnProgress]:
    """Yield a callback that draws a bar on standard error, if that is a terminal or a notebook.

    With `lines_if_redirected`, a log file gets a line now and then in place of the bar.
    """
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

    console = Console(stderr=True)
    is_watched = console.is_terminal or console.is_jupyter
    bar = Progress(
        TextColumn("{task.description}"),
        BarColumn(),
        TimeElapsedColumn(),
        TimeRemainingColumn(),
        "left",
        console=console,
        transient=True,
        refresh_per_second=2,
        speed_estimate_period=300,
    )
    task, shown_title, logged_s = bar.add_task("", total=1), "", time.monotonic()

    def advance(title: str, done: int, total: int, share: float) -> None:
        nonlocal shown_title, logged_s
        if title != shown_title:  # Each stage has its own pace.
            bar.reset(task)
            shown_title = title
        description = f"{title} {done}/{total}" if total else title
        bar.update(task, description=description, completed=share)
        if is_watched:
            bar.start()  # Only now, since its thread would keep the workers from being forked.
        elif lines_if_redirected and time.monotonic() - logged_s > _LOG_EVERY_S and share < 1:
            left = timedelta(seconds=round(bar.tasks[0].time_remaining or 0))
            console.out(f"{description}, about {left} left")
            logged_s = time.monotonic()

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()
