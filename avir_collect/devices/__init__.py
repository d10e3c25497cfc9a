"""Put all sensors behind one interface. What is particular to a device stays in its own module."""

import platform
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable

from avir_prep.corpus.sensor import SensorProfile
from avir_prep.media.raw import Sample, StreamFormat, VideoFormat
from avir_prep.runtime.files import digest_of

Deliver = Callable[[Sample], None]
STREAM_TITLES = {"rgb": "colour", "ir": "infrared", "depth": "depth", "audio": "sound"}


def equipment_id(*parts: object) -> str:
    """Name some equipment on this computer, without giving the computer's name away."""
    return digest_of(platform.node(), *map(str, parts))[:12]


class Device(ABC):
    """A device delivers timed samples of its streams, from threads of its own.

    Making one raises AvirError, with advice, if the hardware is absent. Later trouble only stops its samples,
    and is noted in `last_error`.
    """

    name: str
    streams: dict[str, StreamFormat]
    """Every device has the streams rgb and audio. Some have ir and depth too."""
    profile: SensorProfile
    simulated = False
    warm_up_s = 0.5
    """Every stream must flow for this long without a break before it is trusted."""
    watch_s = 2.5
    """The doctor watches it for this long."""
    restart_advice = "Check its cable and its power."
    """This is what to do if it keeps stopping and coming back."""

    def __init__(self) -> None:
        self.stopping = threading.Event()
        self.last_error = ""
        self._threads: list[threading.Thread] = []

    @abstractmethod
    def readers(self) -> list[Callable[[Deliver], None]]:
        """List the loops that read the device. Each gets a thread, and runs until `stopping` is set."""

    def describe(self) -> str:
        """Give the formats that were obtained, which may be less than those asked for."""
        return "; ".join(
            f"{STREAM_TITLES[name]} {own.width}x{own.height} at {own.fps:g} fps"
            if isinstance(own, VideoFormat)
            else f"{STREAM_TITLES[name]} at {own.rate / 1000:g} kHz"
            for name, own in self.streams.items()
        )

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
