"""Receive a device's samples: measure them, keep the last moment for pre-roll, and pass them to a take."""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from avir_collect.devices import Device
from avir_prep.media.raw import Sample

PRE_ROLL_S = 0.3
_SILENCE_S = 0.8  # A stream that is quiet for this long has stopped.
_RATE_WINDOW_S = 2


class Arrival(NamedTuple):
    sample: Sample
    host_s: float
    dropped_before: int


@dataclass
class StreamState:
    recent: deque[Arrival] = field(default_factory=deque)
    times: deque[float] = field(default_factory=deque)
    flowing_since_s: float = 0
    dropped: int = 0


class Capture:
    def __init__(self, device: Device) -> None:
        self.device = device
        self._lock = threading.Lock()
        self._streams = {name: StreamState() for name in device.streams}
        self._sink: Callable[[Arrival], None] | None = None
        device.start(self._receive)

    def close(self) -> None:
        self.device.close()

    def attach(self, make_sink: Callable[[float], Callable[[Arrival], None]]) -> None:
        """Send on the pre-roll and all that follows. `make_sink` is told the earliest device time."""
        with self._lock:
            recent = (arrival for state in self._streams.values() for arrival in state.recent)
            pre_roll = sorted(recent, key=lambda arrival: arrival.sample.time_s)
            self._sink = make_sink(pre_roll[0].sample.time_s)
            for state in self._streams.values():
                state.dropped = sum(arrival.dropped_before for arrival in list(state.recent)[1:])
            for arrival in pre_roll:
                self._sink(arrival)

    def detach(self) -> None:
        with self._lock:
            self._sink = None

    def recent(self, stream: str) -> list[Arrival]:
        with self._lock:
            return list(self._streams[stream].recent) if stream in self._streams else []

    def latest(self, stream: str) -> Sample | None:
        return recent[-1].sample if (recent := self.recent(stream)) else None

    def rate(self, stream: str) -> float:
        """Samples a second over the last two seconds, by the device's clock."""
        with self._lock:
            state = self._streams[stream]
            if self._is_silent(state) or len(state.times) < 2:
                return 0
            return (len(state.times) - 1) / (state.times[-1] - state.times[0] or 1)

    def dropped(self, stream: str) -> int:
        """Since the latest take began, or the device warmed up."""
        return self._streams[stream].dropped

    def silent_streams(self) -> list[str]:
        with self._lock:
            return [name for name, state in self._streams.items() if self._is_silent(state)]

    @property
    def is_warm(self) -> bool:
        since_s = max(state.flowing_since_s for state in self._streams.values())
        return not self.silent_streams() and time.perf_counter() - since_s >= self.device.warm_up_s

    def clock_spread_s(self) -> float:
        """How far the streams' clocks disagree, taking the quickest arrival of each as instant."""
        recents = (self.recent(name) for name in self._streams)
        offsets = [max(a.sample.time_s - a.host_s for a in recent) for recent in recents if recent]
        return max(offsets, default=0) - min(offsets, default=0)

    def _is_silent(self, state: StreamState) -> bool:
        return not state.recent or time.perf_counter() - state.recent[-1].host_s > _SILENCE_S

    def _receive(self, sample: Sample) -> None:
        now_s, state = time.perf_counter(), self._streams[sample.stream]
        with self._lock:
            dropped, last = 0, state.recent[-1].sample if state.recent else sample
            if self._is_silent(state) or not 0 < sample.time_s - last.time_s < _SILENCE_S:
                state.flowing_since_s = now_s
                state.recent.clear()
                state.times.clear()
            else:
                dropped = max(
                    round((sample.time_s - last.time_s) / max(last.period_s, sample.period_s)) - 1, 0
                )
                state.dropped += dropped if now_s - state.flowing_since_s > self.device.warm_up_s else 0
            arrival = Arrival(sample, now_s, dropped)
            state.recent.append(arrival)
            while now_s - state.recent[0].host_s > PRE_ROLL_S:
                state.recent.popleft()
            state.times.append(sample.time_s)
            while sample.time_s - state.times[0] > _RATE_WINDOW_S:
                state.times.popleft()
            if self._sink:
                self._sink(arrival)
