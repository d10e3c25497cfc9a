"""Run tasks in worker processes, and outlive their deaths."""

import ctypes
import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor, wait
from contextlib import suppress
from functools import partial
from itertools import islice
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, Self, TypeVar

from avir_prep.errors import AvirError, InternalError, Rejected

Task = TypeVar("Task")
Result = TypeVar("Result")

_TASKS_AHEAD_A_WORKER = 32
_WINDOWS_MOST_WORKERS = 61
_MALLOC_THRESHOLDS = {-1: 2**26, -3: 2**25}  # M_TRIM_THRESHOLD and M_MMAP_THRESHOLD.
_DIED = "its worker process died on it again and again, from a crash in the decoder or from lack of memory"


def available_cores() -> int:
    """Count the cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    """A pool of processes on this machine. Use it in a `with` block.

    On Linux, a process that has no other thread forks its workers, which spares them importing the libraries
    again. So make the pool before starting a thread or taking a lock. Other workers start afresh, without
    importing the user's script.
    """

    def __init__(self, count: int | None = None, may_fork: bool = True) -> None:
        count = count or available_cores()
        self.count = min(count, _WINDOWS_MOST_WORKERS) if os.name == "nt" else count
        self._is_closed = False
        self._start(may_fork and sys.platform == "linux" and _thread_count() == 1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop the workers at once. Tasks are safe to repeat, so none is waited for."""
        self._is_closed = True
        self._stop()

    def threads_for(self, task_count: int) -> int:
        """Give the threads that each task's codecs may use, which is more than one if cores are left over."""
        return max(self.count // max(task_count, 1), 1)

    def map(
        self, function: Callable[[Task], Result], tasks: Iterable[Task], name: Callable[[Task], str] = str
    ) -> Iterator[Result | Rejected]:
        """Yield each task's result in order, or the Rejected that it raised.

        A task that kills its worker is rejected too. Any other error ends the job. One that AVIR did not
        foresee becomes an InternalError, in which `name` says what was being worked on.
        """
        waiting = iter(tasks)

        def submit(task: Task) -> Future[Result | Rejected]:
            return self._submit(partial(run_task, function, name=name(task)), task)

        running: deque[tuple[Task, Future[Result | Rejected]]] = deque()
        while True:
            room = _TASKS_AHEAD_A_WORKER * self.count - len(running)
            running.extend((task, submit(task)) for task in islice(waiting, room))
            if not running:
                return
            task, future = running.popleft()
            if self._has_died(future):
                # A death takes other tasks with it. This one is to blame only if it dies alone too.
                others_died = [self._has_died(other) for _, other in running]
                self._recover()
                future = submit(task)
                if self._has_died(future):
                    self._recover()
                for place, (other, _) in enumerate(list(running)):
                    if others_died[place]:
                        running[place] = other, submit(other)
            yield Rejected(_DIED) if self._has_died(future) else self._result(future)

    def _submit(self, function: Callable[[Task], Result], task: Task) -> Future[Result]:
        try:
            return self._executor.submit(function, task)
        except BrokenExecutor as error:
            failed: Future[Result] = Future()
            failed.set_exception(error)
            return failed

    def _result(self, future: Future[Result]) -> Result:
        return future.result()

    def _has_died(self, future: Future[Any]) -> bool:
        """Wait for the task, and tell whether its worker died."""
        while not future.done():
            wait([future], timeout=0.5)  # Windows cannot interrupt a wait that has no time limit.
        return not future.cancelled() and self._is_death(future.exception())

    def _is_death(self, error: BaseException | None) -> bool:
        return isinstance(error, BrokenExecutor)

    def _recover(self) -> None:
        """Get ready for more tasks after a worker has died."""
        if self._is_closed:  # By another thread.
            raise AvirError("The work was stopped.")
        self._stop()
        self._start(fork=False)

    def _start(self, fork: bool) -> None:
        if fork:
            self._context: Any = _RememberingContext(multiprocessing.get_context("fork"))
        else:
            from loky.backend import get_context  # Unlike spawn, it needs no `__main__` guard.

            self._context = _RememberingContext(get_context("loky"))
        self._executor: Executor = ProcessPoolExecutor(
            self.count, self._context, prepare_worker, (os.getpid(),)
        )
        # Start them all now. A pool starts workers as tasks come, and mishandles a death in the meantime.
        for _ in range(self.count):
            self._executor.submit(int)

    def _stop(self) -> None:
        for process in self._context.processes:
            if process.is_alive():
                process.terminate()
        self._executor.shutdown(cancel_futures=True)


class _RememberingContext:
    """A multiprocessing context that keeps the processes it makes, so that no others are ever stopped."""

    def __init__(self, context: Any) -> None:
        self._context = context
        self.processes: list[BaseProcess] = []

    def Process(self, *arguments: Any, **options: Any) -> BaseProcess:
        self.processes.append(self._context.Process(*arguments, **options))
        return self.processes[-1]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)


def _thread_count() -> int:
    """Count the threads of libraries too, which `threading` does not know."""
    with suppress(OSError):
        return len(list(Path("/proc/self/task").iterdir()))
    return 0


def run_task(function: Callable[[Task], Result], task: Task, name: str) -> Result | Rejected:
    """Give a task's result or its rejection, and turn an error that nobody foresaw into an InternalError."""
    import cv2

    cv2.setNumThreads(1)
    try:
        return function(task)
    except Rejected as rejection:
        return type(rejection)(str(rejection))
    except MemoryError:
        return Rejected("there is not enough memory for it; use fewer --jobs, or scale it down")
    except AvirError:
        raise
    except OSError as error:
        if error.errno is None:
            raise OSError(str(error)) from None
        raise OSError(error.errno, error.strerror, error.filename) from None  # Not every subclass pickles.
    except Exception:
        raise InternalError(
            f"AVIR failed on {name}, through a fault of its own. Please report this:\n\n"
            f"{traceback.format_exc()}\n"
            "Nothing was replaced. To go on meanwhile, reject that take in review, or move it away."
        ) from None


def prepare_worker(parent_pid: int) -> None:
    """Set up a process that works for another, and should end when that one does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # A fork inherits the parent's handler.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if sys.platform == "linux":
        # By default glibc hands each freed picture back to the kernel, and faults it in again for the next.
        with suppress(AttributeError):
            for setting, size in _MALLOC_THRESHOLDS.items():
                ctypes.CDLL(None).mallopt(setting, size)
    threading.Thread(target=_exit_with_parent, args=(parent_pid,), daemon=True).start()


def _exit_with_parent(parent_pid: int) -> None:
    if os.name == "nt" and (parent := multiprocessing.parent_process()):
        parent.join()
    else:
        while os.getppid() == parent_pid:
            time.sleep(0.1)
    os._exit(1)
