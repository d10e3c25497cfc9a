"""Put streams that have clocks of their own on this computer's."""

_RESTARTED_S = 2
_CREEP = 2e-4  # More than any two quartz clocks drift apart.


class SteadyClock:
    """This times a steady stream from its arrivals, which come late by varying amounts but never early.

    Arrivals that keep coming more than `patience_s` seconds late are taken to follow a gap.
    """

    def __init__(self, patience_s: float) -> None:
        self._patience_s = patience_s
        self._due_s: float | None = None
        self._late = 0

    def stamp(self, arrival_s: float, period_s: float, lost: bool = False) -> float:
        """Give the time, in seconds, of a block that lasts `period_s`. `lost` says that it follows a gap."""
        lateness_s = 0 if self._due_s is None else arrival_s - self._due_s
        self._late = self._late + 1 if lateness_s > self._patience_s else 0
        # One late arrival is the scheduler. Several in a row mean that something was lost.
        if self._due_s is None or lost or self._late > 3:
            time_s, self._late = arrival_s, 0
        elif lateness_s < 0:  # Nothing comes early, so it is the clock that is late.
            time_s = self._due_s + max(lateness_s, -period_s / 2)
        else:  # Following only slightly tracks drift, but not jitter.
            time_s = self._due_s + 0.01 * lateness_s
        self._due_s = time_s + period_s
        return time_s


def steadied(arrival_s: float, due_s: float, period_s: float) -> float:
    """Time a camera's frame by its arrival. One that is less than a frame late follows no loss."""
    lateness_s = arrival_s - due_s
    return due_s + 0.2 * lateness_s if 0 < lateness_s < 0.85 * period_s else arrival_s


class ClockBridge:
    """This moves a device's times onto the host's clock, and keeps the intervals that the device measured.

    The quickest arrivals are taken to have had no delay.
    """

    def __init__(self) -> None:
        self._offset_s = float("inf")

    def stamp(self, device_s: float, arrival_s: float, period_s: float) -> float:
        """Give the host time of a frame, in seconds."""
        lateness_s = arrival_s - device_s - self._offset_s
        if abs(lateness_s) > _RESTARTED_S:
            self._offset_s = arrival_s - device_s
        else:  # In steps so small that none looks like a lost frame, or turns time back.
            self._offset_s += min(max(lateness_s, -period_s / 10), _CREEP * period_s)
        return device_s + self._offset_s
