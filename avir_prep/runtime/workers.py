"""Map tasks over worker processes, and outlive their deaths."""

import ctypes
import errno
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from contextlib import suppress
from itertools import islice
from pkgutil import resolve_name
from typing import Any

from avir_landmarks.errors import LandmarkError
from avir_prep.errors import AvirError, Rejected

OnProgress = Callable[[int, int, float], None]
"""Called with the items done, the items to do, and the share of the work that is done."""

Running = deque[tuple[tuple[Any, ...], Future[Any]]]

_TASKS_AHEAD_A_WORKER = 32
_WINDOWS_MOST_WORKERS = 61
_WRITE_FAILURES = errno.ENOSPC, errno.EFBIG, errno.EROFS
_MALLOC_THRESHOLDS = {-1: 2**26, -3: 2**25}  # M_TRIM_THRESHOLD and M_MMAP_THRESHOLD.
DIED = "its worker process died on it again and again, from a crash in the decoder or from lack of memory"


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    """Make these before starting a thread, opening a dataset or calling OpenCV: on Linux they are forked.

    That spares each one importing the libraries again.
    """

    def __init__(self, count: int | None = None, may_fork: bool = True) -> None:
        count = count or available_cores()
        self.count = min(count, _WINDOWS_MOST_WORKERS) if os.name == "nt" else count
        self._is_closed = False
        self._executor = self._start("fork" if may_fork and sys.platform == "linux" else "spawn")

    def close(self) -> None:
        self._is_closed = True
        self._stop()

    def _stop(self) -> None:
        # Tasks are safe to repeat, so none is waited for.
        for process in multiprocessing.active_children():
            process.kill()
        self._executor.shutdown(cancel_futures=True)

    def threads_for(self, task_count: int) -> int:
        """With fewer tasks than cores, each task's codecs may have the rest."""
        return max(self.count // max(task_count, 1), 1)

    def map(self, function: str, tasks: Iterable[tuple[Any, ...]]) -> Iterator[Any]:
        """Each task's result, or its Rejected, in order.

        `function` is a name, "module:function", so that only the workers import what it needs.
        """
        waiting = iter(tasks)
        running: Running = deque()
        while True:
            room = _TASKS_AHEAD_A_WORKER * self.count - len(running)
            running.extend((task, self._submit(function, task)) for task in islice(waiting, room))
            if not running:
                return
            yield self._collect(function, running)

    def _collect(self, function: str, running: Running) -> Any:
        """Take the oldest task, and wait for its result."""
        task, future = running.popleft()
        if _died(future):
            # One death fails every unfinished task. This one is to blame only if it dies alone too.
            self._restart()
            future = self._submit(function, task)
            if _died(future):
                self._restart()
            for place, (other, its_future) in enumerate(list(running)):
                if _died(its_future):
                    running[place] = other, self._submit(function, other)
        return Rejected(DIED) if _died(future) else future.result()

    def _submit(self, function: str, task: tuple[Any, ...]) -> Future[Any]:
        try:
            return self._executor.submit(call, function, *task)
        except BrokenExecutor as error:
            failed: Future[Any] = Future()
            failed.set_exception(error)
            return failed

    def _start(self, method: str) -> Executor:
        executor = ProcessPoolExecutor(self.count, multiprocessing.get_context(method), prepare_worker)
        # Start them all now. A pool starts workers as tasks come, and mishandles a death in the meantime.
        for _ in range(self.count):
            executor.submit(int)
        return executor

    def _restart(self) -> None:
        if self._is_closed:  # By another thread.
            raise AvirError("The work was stopped.")
        self._stop()
        self._executor = self._start("spawn")


def _died(future: Future[Any]) -> bool:
    while not future.done():  # Windows cannot interrupt a wait that has no time limit.
        with suppress(TimeoutError):
            future.exception(timeout=0.5)
    return isinstance(future.exception(), BrokenExecutor)


def call(function: str, *arguments: Any) -> Any:
    """Run one task, in a worker."""
    import cv2

    cv2.setNumThreads(1)
    task = resolve_name(function)
    try:
        return task(*arguments)
    except Rejected as rejection:
        return Rejected(str(rejection))
    except (AvirError, LandmarkError, OSError):
        raise  # These would fail every task, so they stop the job.
    except Exception as error:
        return Rejected(f"AVIR failed on it, which is a bug worth reporting ({error!r})")


def prepare_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    if sys.platform == "linux":
        # By default glibc hands each freed picture back to the kernel, and faults it in again for the next.
        with suppress(AttributeError):
            for setting, size in _MALLOC_THRESHOLDS.items():
                ctypes.CDLL(None).mallopt(setting, size)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
