"""Write one take to the disk, with a bounded queue and an encoder thread for each stream."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue

import psutil
from msgspec.structs import replace

from avir_collect.capture import Arrival
from avir_collect.checking.client import TakeCheck
from avir_collect.devices import STREAM_TITLES
from avir_collect.priority import yield_to_capture
from avir_prep.corpus.records import Status, StreamCounts, TakeRecord, write_record
from avir_prep.corpus.store import TAKE_RECORD, Store, stream_path
from avir_prep.media.raw import StreamFormat, VideoFormat
from avir_prep.media.recording import StreamFile
from avir_prep.runtime.wording import describe_os_error

_LONGEST_BACKLOG_S = 60.0
_SHARE_OF_MEMORY = 0.7
_MISSING_END_S = 0.35
_STALL_S = 30.0
_SYNC_EVERY_S = 0.5


class Recording:
    """A recording writes a take in the store's staging folder, and publishes it when it ends.

    `fault` is set, from any thread, as soon as the take cannot be whole. It says why.
    """

    def __init__(
        self, store: Store, take: TakeRecord, streams: dict[str, StreamFormat], lossless: bool
    ) -> None:
        self.take = take
        self.check: TakeCheck | None = None
        self.fault = ""
        self.published = False
        self._store, self._origin_s, self._started_s = store, 0.0, time.perf_counter()
        bytes_a_second = sum(own.bytes_a_second for own in streams.values() if isinstance(own, VideoFormat))
        room_s = _SHARE_OF_MEMORY * psutil.virtual_memory().available / bytes_a_second
        self._longest_backlog_s = min(max(room_s, 1), _LONGEST_BACKLOG_S)
        self._staged = store.stage(take)
        self._lanes = {
            name: _Lane(stream_path(self._staged, name), stream_format, lossless, self._fail)
            for name, stream_format in streams.items()
        }
        self._ending: tuple[Status, str] = "interrupted", ""
        self._ended = threading.Event()
        self._saver = threading.Thread(target=self._sync_then_save, daemon=True)
        self._saver.start()

    @property
    def elapsed_s(self) -> float:
        """This is the time since the recording began, not counting the pre-roll."""
        return time.perf_counter() - self._started_s

    @property
    def is_saved(self) -> bool:
        """This is true once saving has finished, well or badly. `take` is then final."""
        return not self._saver.is_alive()

    def counts(self) -> dict[str, StreamCounts]:
        """Give a copy of each stream's counts of samples written and lost so far."""
        return {name: replace(lane.counts) for name, lane in self._lanes.items()}

    def sink(self, origin_s: float) -> Callable[[Arrival], None]:
        """Give the function that accepts the take's samples. The device time `origin_s` becomes time 0."""
        self._origin_s = origin_s
        return self._offer

    def end(self, status: Status, reason: str = "") -> None:
        """Finish writing and publish, in the background. A fault makes any status "interrupted"."""
        self._ending = status, reason
        for name, lane in self._lanes.items():
            if status == "complete" and time.perf_counter() - lane.offered_at_host_s > _MISSING_END_S:
                self._fail(f"the {STREAM_TITLES[name]} stream stopped early. Check the sensor's cables")
            lane.queue.put(None)
        self._ended.set()
        if self.check:
            self.check.end(is_wanted=status == "complete")

    def wait(self) -> None:
        """Block until the take is saved. Call `end` first."""
        self._saver.join()

    def _offer(self, arrival: Arrival) -> None:
        sample, lane = arrival.sample, self._lanes[arrival.sample.stream]
        time_s, title = float(sample.time_s - self._origin_s), STREAM_TITLES[sample.stream]
        if lane.offered_s is not None and not 0 < time_s - lane.offered_s < 0.8:
            self._fail(f"the {title} stream broke off. Check the sensor's cables")
        elif lane.queue.qsize() * sample.period_s > self._longest_backlog_s:
            self._fail(f"the {title} encoder fell behind. Close other programs, or run avir-collect doctor")
        elif not self.fault:
            dropped = 0 if lane.offered_s is None else arrival.dropped_before
            lane.offered_s, lane.offered_at_host_s = time_s, arrival.host_s
            in_take = arrival._replace(host_s=arrival.host_s - self._started_s, dropped_before=dropped)
            lane.queue.put((in_take, time_s))
            if self.check:
                self.check.offer(arrival)

    def _fail(self, reason: str) -> None:
        self.fault = self.fault or reason

    def _sync_then_save(self) -> None:
        # Syncing as we go bounds what a power cut costs, and leaves little to wait for at the end.
        while not self._ended.wait(_SYNC_EVERY_S):
            for lane in self._lanes.values():
                lane.sync()
        for name, lane in self._lanes.items():
            if not lane.drain():
                self._fail(f"the {STREAM_TITLES[name]} encoder stalled. Close other programs")
        status, reason = ("interrupted", self.fault) if self.fault else self._ending
        take = replace(self.take, status=status, reason=reason, streams=self.counts())
        try:
            write_record(self._staged / TAKE_RECORD, take)
        except OSError as error:  # The record from the take's start stays, and says that it was interrupted.
            take = replace(take, status="interrupted", reason=_write_failure(error))
        with suppress(OSError):  # It then stays in staging, for the next start to salvage.
            self._store.publish(self._staged, take)
            self.published = True
        self.take = take


class _Lane:
    """A lane is one stream's queue, encoder thread and file."""

    def __init__(
        self, path: Path, stream_format: StreamFormat, lossless: bool, fail: Callable[[str], None]
    ) -> None:
        self.queue: SimpleQueue[tuple[Arrival, float] | None] = SimpleQueue()
        self.counts = StreamCounts()
        self.offered_s: float | None = None
        self.offered_at_host_s = 0.0
        self._fail = fail
        self._file: StreamFile | None = None
        self._closing = False  # The last sync may take long on a slow disk, and is no stall.
        self._slow_s = 1.5 / stream_format.fps if isinstance(stream_format, VideoFormat) else float("inf")
        self._thread = threading.Thread(
            target=self._encode, args=(path, stream_format, lossless), daemon=True
        )
        self._thread.start()

    def sync(self) -> None:
        try:
            if self._file:
                self._file.sync()
        except OSError as error:
            self._fail(_write_failure(error))

    def drain(self) -> bool:
        """Wait for as long as the encoder makes progress, and say whether it finished."""
        written = -1
        while self._thread.is_alive() and (written < self.counts.count or self._closing):
            written = self.counts.count
            self._thread.join(_STALL_S)
        if self._file:
            self._file.sever()
        return not self._thread.is_alive()

    def _encode(self, path: Path, stream_format: StreamFormat, lossless: bool) -> None:
        yield_to_capture()
        try:
            self._file = StreamFile(path, stream_format, lossless)
            while item := self.queue.get():
                (sample, host_s, dropped), time_s = item
                self._file.write(sample, time_s, host_s, dropped)
                self.counts.add(time_s, dropped, slow=sample.period_s > self._slow_s)
            self._closing = True
            self._file.close()
        except OSError as error:
            self._fail(_write_failure(error))
        except Exception as error:
            self._fail(f"the {path.stem} encoder failed ({error!r}). Run avir-collect doctor")


def _write_failure(error: OSError) -> str:
    text = describe_os_error(OSError(error.errno, error.strerror) if error.errno else error)
    return f"writing failed. {text.removesuffix('.')}"
