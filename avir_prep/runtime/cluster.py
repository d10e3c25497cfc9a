"""The same tasks on a Dask cluster. They exchange paths, so every machine must see the same files."""

import logging
import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError
from functools import partial
from pathlib import Path
from typing import Any

from distributed import Client, KilledWorker

from avir_prep import __version__
from avir_prep.errors import AvirError, Rejected
from avir_prep.runtime.workers import DIED, Running, Workers, call

_CONNECT_WITHIN_S = 10
# A queue's workers come and go, so enough tasks wait at the scheduler for any that may come.
_ASSUMED_WORKERS = 64
_ALONE = threading.Lock()


class Cluster(Workers):
    def __init__(self, address: str, shared: Sequence[Path]) -> None:
        """`shared` are folders and files that the workers must be able to see."""
        self.count, self._address, self._unchecked = _ASSUMED_WORKERS, address, list(shared)
        logging.getLogger("distributed").setLevel(logging.ERROR)
        try:
            self._client: Any = Client(address, timeout=_CONNECT_WITHIN_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise AvirError(
                f"No Dask scheduler answers at {address} ({error}). Start one with: dask scheduler"
            ) from error

    @property
    def has_workers(self) -> bool:
        return bool(self._client.nthreads())

    def close(self) -> None:
        self._client.close()

    def threads_for(self, task_count: int) -> int:
        return 1

    def _submit(self, function: str, task: tuple[Any, ...]) -> Any:
        if self._unchecked:
            shared, self._unchecked = self._unchecked, []
            self._result(self._submit(f"{__name__}:check_worker", (__version__, shared)))
        # As one callable, which Dask does not take apart.
        return self._client.submit(partial(_call_alone, function, *task), pure=False)

    def _collect(self, function: str, running: Running) -> Any:
        return self._result(running.popleft()[1])

    def _result(self, future: Any) -> Any:
        """Dask itself gives a dead worker's tasks to another."""
        try:
            return future.result()
        except KilledWorker:
            return Rejected(DIED)
        except CancelledError as error:
            raise AvirError(
                f"The Dask scheduler at {self._address} has gone. Finished work is kept: "
                "start it, and run the same command again."
            ) from error
        except ImportError as error:
            raise AvirError(
                f"A Dask worker lacks AVIR ({error}). Start the workers from this environment."
            ) from error


def check_worker(version: str, shared: Sequence[Path]) -> None:
    if version != __version__:
        raise AvirError(
            f"A Dask worker has AVIR {__version__}, and this is {version}. Install the same on both."
        )
    if unseen := [path for path in shared if not path.exists()]:
        raise AvirError(
            f"A Dask worker cannot see {unseen[0]}. Put it on storage "
            "that every machine has at the same path."
        )


def _call_alone(function: str, *arguments: Any) -> Any:
    """A worker may have several threads, and they cannot share dlib's detector or pocketsphinx."""
    with _ALONE:
        return call(function, *arguments)
