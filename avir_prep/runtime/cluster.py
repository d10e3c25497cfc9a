"""Run the same tasks on a Dask cluster. They exchange paths, so every machine must see the same files."""

import logging
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future
from functools import partial
from pathlib import Path
from typing import Any

from distributed import Client, KilledWorker

from avir_prep import __version__
from avir_prep.errors import AvirError
from avir_prep.runtime.progress import log
from avir_prep.runtime.workers import Result, Task, Workers

_CONNECT_WITHIN_S = 10
# A queue's workers come and go, so enough tasks wait at the scheduler for any that may come.
_ASSUMED_WORKERS = 64
_ALONE = threading.Lock()


class Cluster(Workers):
    """The workers of a Dask scheduler. They must be able to see the files and folders in `shared`."""

    def __init__(self, address: str, shared: Sequence[Path]) -> None:
        self.count, self._address, self._unchecked = _ASSUMED_WORKERS, address, list(shared)
        logging.getLogger("distributed").setLevel(logging.ERROR)
        try:
            self._client: Any = Client(address, timeout=_CONNECT_WITHIN_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise AvirError(
                f"No Dask scheduler answers at {address} ({error}). Start one with: dask scheduler"
            ) from error
        self._executor = self._client.get_executor(pure=False)
        if not self._client.nthreads():
            log.info("The scheduler has no workers yet, so this will wait for them.")

    def threads_for(self, task_count: int) -> int:
        """Give each task one thread, since the cluster's cores are not known."""
        return 1

    def _submit(self, function: Callable[[Task], Result], task: Task) -> Future[Result]:
        if self._unchecked:
            shared, self._unchecked = self._unchecked, []
            self._result(self._submit(partial(_check_worker, __version__), shared))
        # As one callable, which Dask does not take apart.
        return self._executor.submit(partial(_call_alone, function, task))

    def _result(self, future: Future[Result]) -> Result:
        try:
            return future.result()
        except CancelledError as error:
            raise AvirError(
                f"The Dask scheduler at {self._address} has gone. Finished work is kept: "
                "start it, and run the same command again."
            ) from error
        except ImportError as error:
            raise AvirError(
                f"A Dask worker lacks AVIR ({error}). Start the workers from this environment."
            ) from error

    def _is_death(self, error: BaseException | None) -> bool:
        return isinstance(error, KilledWorker)

    def _recover(self) -> None:
        """Do nothing, since Dask starts its workers again by itself."""

    def _stop(self) -> None:
        self._client.close()


def _check_worker(version: str, shared: Sequence[Path]) -> None:
    if version != __version__:
        raise AvirError(
            f"A Dask worker has AVIR {__version__}, and this is {version}. Install the same on both."
        )
    if unseen := [path for path in shared if not path.exists()]:
        raise AvirError(
            f"A Dask worker cannot see {unseen[0]}. Put it on storage "
            "that every machine has at the same path."
        )


def _call_alone(function: Callable[[Task], Result], task: Task) -> Result:
    """A worker may have several threads, and they cannot share a face model or pocketsphinx."""
    with _ALONE:
        return function(task)
