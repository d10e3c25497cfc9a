"""Put all sensors behind one interface. What is particular to a device stays in its own module."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable

from avir_prep.media.raw import Sample, StreamFormat

Deliver = Callable[[Sample], None]


class Device(ABC):
    """A device delivers timed samples of its streams, from threads of its own.

    Making one raises AvirError, with advice, if the hardware is absent. Later trouble only stops its samples,
    and is noted in `last_error`.
    """

    name: str
    streams: dict[str, StreamFormat]
    """Every device has the streams rgb and audio. Some have ir and depth too."""
    mirrored = False
    simulated = False
    warm_up_s = 0.5
    """Every stream must flow for this long without a break before it is trusted."""
    advice = "Check its cable."
    """This tells the operator what to do when the device goes quiet."""

    def __init__(self) -> None:
        self.stopping = threading.Event()
        self.last_error = ""
        self._threads: list[threading.Thread] = []

    @abstractmethod
    def readers(self) -> list[Callable[[Deliver], None]]:
        """List the loops that read the device. Each gets a thread, and runs until `stopping` is set."""

    def start(self, deliver: Deliver) -> None:
        """Start the readers, which call `deliver` with each sample."""
        self._threads = [
            threading.Thread(target=self._keep_reading, args=(reader, deliver), daemon=True)
            for reader in self.readers()
        ]
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        """Stop the readers, waiting up to two seconds for each."""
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
