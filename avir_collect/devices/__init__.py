"""Sensors, behind one interface. What is particular to a device stays in its own module."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable

from avir_prep.media.raw import Sample, StreamFormat

Deliver = Callable[[Sample], None]


class Device(ABC):
    """Making one raises AvirError, with the mend, if it is absent. Later trouble only stops its samples."""

    name: str
    streams: dict[str, StreamFormat]
    """By name: rgb and audio, and ir and depth where it has them."""
    mirrored = False
    simulated = False
    warm_up_s = 0.5
    """How long every stream must flow without a break before it is trusted."""
    advice = "Check its cable."
    """What to do when it goes quiet."""

    def __init__(self) -> None:
        self.stopping = threading.Event()
        self.last_error = ""
        self._threads: list[threading.Thread] = []

    @abstractmethod
    def readers(self) -> list[Callable[[Deliver], None]]:
        """Loops that each get a thread, and deliver samples until `stopping` is set."""

    def start(self, deliver: Deliver) -> None:
        self._threads = [
            threading.Thread(target=self._keep_reading, args=(reader, deliver), daemon=True)
            for reader in self.readers()
        ]
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        self.stopping.set()
        for thread in self._threads:
            thread.join(2)

    def _keep_reading(self, reader: Callable[[Deliver], None], deliver: Deliver) -> None:
        """A reader that fails starts again, so that a device comes back when it is plugged in again."""
        while not self.stopping.is_set():
            try:
                reader(deliver)
            except Exception as error:
                self.last_error = str(error)
                self.stopping.wait(0.25)
