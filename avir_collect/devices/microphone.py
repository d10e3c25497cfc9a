"""Choose a microphone, and read it on this computer's clock."""

import ctypes
import sys
import threading
import time
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from avir_collect import sound
from avir_collect.devices import Deliver
from avir_collect.devices.clocks import SteadyClock
from avir_prep.errors import AvirError
from avir_prep.media.raw import AudioFormat, Sample

_BLOCK_S = 0.02
_COINIT_MULTITHREADED = 0


class Input(NamedTuple):
    """A microphone as PortAudio lists it. Its number may change when anything is plugged in."""

    number: int
    name: str
    rate: int
    is_default: bool
    is_wasapi: bool


def list_inputs() -> list[Input]:
    """List each microphone once. Windows offers each through four interfaces, of which WASAPI lags least."""
    sounddevice = sound.load_sounddevice()
    interfaces = sounddevice.query_hostapis()
    wasapi = [own for own in interfaces if "WASAPI" in own["name"] and own["default_input_device"] >= 0]
    default = wasapi[0]["default_input_device"] if wasapi else sounddevice.default.device[0]
    return [
        Input(
            own["index"], own["name"], int(own["default_samplerate"]), own["index"] == default, bool(wasapi)
        )
        for own in sounddevice.query_devices()
        if own["max_input_channels"] and (not wasapi or own["index"] in wasapi[0]["devices"])
    ]


def find_input(wanted: str | None) -> Input:
    """Find a microphone by its number or a part of its name, or else the system's."""
    if not (inputs := list_inputs()):
        raise AvirError("No microphone was found. Plug one in.")
    if not wanted:
        return max(inputs, key=lambda own: own.is_default)
    exact = [own for own in inputs if wanted.lower() in (own.name.lower(), str(own.number))]
    matches = exact[:1] or [own for own in inputs if wanted.lower() in own.name.lower()]
    if len(matches) == 1:
        return matches[0]
    choices = "; ".join(f"{own.number} {own.name}" for own in matches or inputs)
    fault = f"Several microphones match {wanted!r}" if matches else f"No microphone matches {wanted!r}"
    raise AvirError(f"{fault}. Choose one of: {choices}.")


class Microphone:
    """A microphone delivers (N,) float32 sound at its own rate."""

    def __init__(self, wanted: str | None) -> None:
        sound.look_again()
        found = find_input(wanted)
        self.name, self.format = found.name, AudioFormat(found.rate)
        self._found: Input | None = found

    def read(self, stopping: threading.Event, deliver: Deliver) -> None:
        """Deliver its sound until `stopping` is set. Another call finds it again, if it was unplugged."""
        if sys.platform == "win32":  # WASAPI needs COM on the thread that opens it.
            ctypes.windll.ole32.CoInitializeEx(None, _COINIT_MULTITHREADED)
        found, self._found = self._found, None
        if not found:
            sound.look_again()
            found = find_input(self.name)
        sounddevice, rate = sound.load_sounddevice(), self.format.rate
        blocks: SimpleQueue[tuple[Any, float, bool]] = SimpleQueue()

        def on_block(data: Any, _count: int, _times: Any, status: Any) -> None:
            blocks.put((data[:, 0].copy(), time.perf_counter(), bool(status.input_overflow)))

        # Otherwise WASAPI gives one channel only of a microphone that has at most two.
        settings = sounddevice.WasapiSettings(auto_convert=True) if found.is_wasapi else None
        clock = SteadyClock(patience_s=3 * _BLOCK_S)
        with sounddevice.InputStream(
            rate, round(_BLOCK_S * rate), found.number, 1, "float32", "low", settings, on_block
        ):
            while not stopping.is_set():
                try:
                    samples, arrival_s, overflowed = blocks.get(timeout=1)
                except Empty:
                    raise OSError("the microphone stopped") from None
                period_s = len(samples) / rate
                time_s = clock.stamp(arrival_s - period_s, period_s, overflowed)
                deliver(Sample("audio", time_s, period_s, samples))
