"""Receive a device's samples: measure their rate, keep a pre-roll, and pass them on to a take."""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from avir_collect.devices import STREAM_TITLES, Device
from avir_prep.media.raw import Sample

PRE_ROLL_S = 0.3
_SILENCE_S = 0.8  # A stream that is quiet for this long has stopped.
_RATE_WINDOW_S = 2
_MOST_CLOCK_SPREAD_S = 0.5


class Arrival(NamedTuple):
    """An arrival is a sample as this computer received it.

    `host_s` is the time of `time.perf_counter()` when it came, and `dropped_before` counts the samples that
    were lost between the previous one and this.
    """

    sample: Sample
    host_s: float
    dropped_before: int


@dataclass
class StreamState:
    """This is what a capture remembers of one stream.

    `recent` is the pre-roll, and `times` holds the device times, in seconds, from which the rate is measured.
    `flowing_since_s` is the host time at which the stream began, or came back after a break.
    """

    recent: deque[Arrival] = field(default_factory=deque)
    times: deque[float] = field(default_factory=deque)
    flowing_since_s: float = 0
    dropped: int = 0
    restarts: int = 0
    """It has stopped and come back this often, not counting its warm-up."""


class Capture:
    """A capture starts a device and receives its samples, whether or not a take is being recorded."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self._lock = threading.Lock()
        self._streams = {name: StreamState() for name in device.streams}
        self._sink: Callable[[Arrival], None] | None = None
        device.start(self._receive)

    def close(self) -> None:
        """Stop the device."""
        self.device.close()

    def attach(self, make_sink: Callable[[float], Callable[[Arrival], None]]) -> None:
        """Send the pre-roll, and every later sample, to a sink.

        `make_sink` is given the device time of the earliest sample, in seconds, and returns the sink. The
        sink runs in the device's threads, so it must not block.
        """
        with self._lock:
            recent = (arrival for state in self._streams.values() for arrival in state.recent)
            pre_roll = sorted(recent, key=lambda arrival: arrival.sample.time_s)
            self._sink = make_sink(pre_roll[0].sample.time_s)
            for state in self._streams.values():
                state.dropped = sum(arrival.dropped_before for arrival in list(state.recent)[1:])
            for arrival in pre_roll:
                self._sink(arrival)

    def detach(self) -> None:
        """Stop sending samples to the sink."""
        with self._lock:
            self._sink = None

    def recent(self, stream: str) -> list[Arrival]:
        """List a stream's last `PRE_ROLL_S` seconds, oldest first. A stream that is absent has none."""
        with self._lock:
            return list(self._streams[stream].recent) if stream in self._streams else []

    def latest(self, stream: str) -> Sample | None:
        """Give a stream's newest sample, or None if it has delivered nothing."""
        return recent[-1].sample if (recent := self.recent(stream)) else None

    def rate(self, stream: str) -> float:
        """Give the samples a second over the last two seconds, by the device's clock, or 0 if silent."""
        with self._lock:
            state = self._streams[stream]
            if self._is_silent(state) or len(state.times) < 2:
                return 0
            return (len(state.times) - 1) / (state.times[-1] - state.times[0] or 1)

    def dropped(self, stream: str) -> int:
        """Count the samples lost since the latest take began or, before any, since the warm-up."""
        return self._streams[stream].dropped

    def silent_streams(self) -> list[str]:
        """Name the streams that have stopped delivering, or never began."""
        with self._lock:
            return [name for name, state in self._streams.items() if self._is_silent(state)]

    @property
    def restarts(self) -> int:
        """This counts the times that the camera has stopped and come back."""
        return self._streams["rgb"].restarts

    @property
    def advice(self) -> str:
        """This tells the operator what to do about a device that has gone quiet."""
        return self.device.restart_advice if self.restarts > 1 else self.device.profile.advice

    def trouble(self) -> str:
        """Say why the device cannot be recorded from now, and what to do. The text is empty if it can."""
        if silent := self.silent_streams():
            names = ", ".join(STREAM_TITLES[name] for name in silent)
            return f"Nothing is coming from the {self.device.name} device ({names}). {self.advice}"
        if not self.is_warm:
            return "The sensor is warming up. Wait a moment."
        if (spread_s := self.clock_spread_s()) > _MOST_CLOCK_SPREAD_S:
            return f"The sensor's clocks are {spread_s:.1f} s apart. Unplug it, and plug it in again."
        return ""

    @property
    def is_warm(self) -> bool:
        """This is true once every stream has flowed without a break for the device's warm-up time."""
        since_s = max(state.flowing_since_s for state in self._streams.values())
        return not self.silent_streams() and time.perf_counter() - since_s >= self.device.warm_up_s

    def clock_spread_s(self) -> float:
        """Give the seconds by which the streams' clocks disagree.

        The quickest recent arrival of each stream is taken to have had no delay.
        """
        offsets = []
        for name in self._streams:
            if recent := self.recent(name):
                offsets.append(max(arrival.sample.time_s - arrival.host_s for arrival in recent))
        return max(offsets, default=0) - min(offsets, default=0)

    def _is_silent(self, state: StreamState) -> bool:
        return not state.recent or time.perf_counter() - state.recent[-1].host_s > _SILENCE_S

    def _receive(self, sample: Sample) -> None:
        now_s, state = time.perf_counter(), self._streams[sample.stream]
        with self._lock:
            dropped = 0
            last = state.recent[-1].sample if state.recent else sample
            if self._is_silent(state) or not 0 < sample.time_s - last.time_s < _SILENCE_S:
                if state.recent and state.recent[-1].host_s - state.flowing_since_s > self.device.warm_up_s:
                    state.restarts += 1
                state.flowing_since_s = now_s
                state.recent.clear()
                state.times.clear()
            else:
                # By the longer period, so that a change of rate is not taken for a loss.
                periods = (sample.time_s - last.time_s) / max(last.period_s, sample.period_s)
                dropped = max(round(periods) - 1, 0)
                if now_s - state.flowing_since_s > self.device.warm_up_s:
                    state.dropped += dropped
            arrival = Arrival(sample, now_s, dropped)
            state.recent.append(arrival)
            while now_s - state.recent[0].host_s > PRE_ROLL_S:
                state.recent.popleft()
            state.times.append(sample.time_s)
            while sample.time_s - state.times[0] > _RATE_WINDOW_S:
                state.times.popleft()
            if self._sink:
                self._sink(arrival)
