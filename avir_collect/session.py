"""Run one speaker's session, as a state machine that needs no window."""

import shutil
import time
from enum import Enum, auto
from pathlib import Path
from typing import Literal, NamedTuple

from avir_collect.capture import Capture
from avir_collect.checking.client import Checker
from avir_collect.devices import STREAM_TITLES
from avir_collect.progress import Mark, Progress, Slot, take_of
from avir_collect.recording import Recording
from avir_prep.corpus.records import Status, TakeRecord
from avir_prep.corpus.store import FINDINGS, Store
from avir_prep.errors import AvirError
from avir_prep.media.raw import VideoFormat
from avir_prep.media.timing import LONGEST_CLIP_S
from avir_prep.quality.log import FindingsLog
from avir_prep.runtime.wording import count, describe_error, describe_os_error
from avir_protocols.languages import is_english
from avir_protocols.script import Script

TAIL_S = 0.3
SHORTEST_TAKE_S = 0.4  # A stop that comes sooner is the pedal bouncing.
_RESERVE_BYTES = 200_000_000
_LEAST_ROOM_S = 20
_LAST_VERDICT_S = 3
# Bytes a pixel once encoded, a little above what noisy pictures take.
_ENCODED_BYTES = {"yuyv422": 0.14, "bgr24": 0.14, "rgb24": 0.14, "gray": 0.6, "gray16le": 1.05}
_LOSSLESS_COLOUR_BYTES = 0.7


class State(Enum):
    """A session waits for the lighting, and then goes from ready to recording to tail for each prompt."""

    LIGHTING = auto()
    """The session waits for the operator to set the lamps."""
    READY = auto()
    RECORDING = auto()
    TAIL = auto()
    """The operator has pressed stop, and recording goes on for `TAIL_S` so as not to cut the last word."""
    INTERRUPTED = auto()
    """Only a redo goes on from here, so that the key that was meant to stop the take starts nothing."""
    DONE = auto()


class Notice(NamedTuple):
    """A notice is a message for the operator."""

    level: Literal["info", "warning", "error"]
    text: str


class Interruption(NamedTuple):
    """The slot whose take was interrupted, with the cause and its mend."""

    number: int
    reason: str


class Session:
    """A session takes one speaker through a script. Call `poll` many times a second, and `close` at the end.

    It locks the speaker's folder, and salvages what a crashed recorder left there. AvirError is raised if the
    speaker's consent is not on record.
    """

    def __init__(
        self,
        store: Store,
        script: Script,
        speaker_id: str,
        capture: Capture,
        lossless: bool = False,
        checker: Checker | None = None,
    ):
        self.store, self.capture, self._lossless = store, capture, lossless
        self._checker, self._log = checker, FindingsLog(store.root / FINDINGS)
        self._lock = store.lock(speaker_id)
        try:
            self.speaker = store.speaker(speaker_id)
            if not self.speaker.consent.given:
                raise AvirError(f"{speaker_id}'s consent is not on record, so nothing may be recorded.")
            salvaged = store.salvage(speaker_id)
            self.progress = Progress(store, script, self.speaker)
            store.keep_script(script)
        except BaseException:
            self._lock.release()
            raise
        self.notice = salvage_notice(salvaged)
        self.recording: Recording | None = None
        self.finished: list[TakeRecord] = []
        self.state, self.cursor = State.DONE, 0
        self._saving: list[Recording] = []
        self._checking: list[Recording] = []
        self._lit: str | None = None
        self.interruption: Interruption | None = None
        self._announced: Recording | None = None
        self._tail_ends_s = 0.0
        self.last_recorded: int | None = None
        self._advance(after=-1)

    @property
    def slot(self) -> Slot:
        """This is the lighting and prompt at the cursor."""
        return self.progress.slots[self.cursor]

    @property
    def is_saving(self) -> bool:
        """This is true while a take that has ended is still being written."""
        return bool(self._saving)

    def being_checked(self) -> set[int]:
        """Give the numbers of the slots whose takes have ended and await a verdict."""
        waiting = [*self._saving, *self._checking]
        return {self.progress.number_of(recording.take) for recording in waiting if recording.check}

    def to_redo(self) -> list[int]:
        """List the flagged slots that can be redone without touching the lamps or, at the end, all."""
        under_these_lamps = self.progress.to_redo(self._lit) if self._lit else []
        return under_these_lamps or (self.progress.to_redo(None) if self.state is State.DONE else [])

    @property
    def last_take_folder(self) -> Path | None:
        """This is where the latest take is. It is None before the first, and while one is being saved."""
        return self.store.folder_of(self.finished[-1]) if self.finished and not self._saving else None

    def seconds_left_on_disk(self) -> float:
        """Estimate how many more seconds of recording the disk has room for."""
        rate = sum(
            video.width
            * video.height
            * video.fps
            * (_LOSSLESS_COLOUR_BYTES if self._lossless and name == "rgb" else _ENCODED_BYTES[video.layout])
            for name, video in self.capture.device.streams.items()
            if isinstance(video, VideoFormat)
        )
        try:
            return max(shutil.disk_usage(self.store.root).free - _RESERVE_BYTES, 0) / rate
        except OSError:  # The drive was pulled out.
            return 0

    def obstacle(self) -> str:
        """Say why no take can start now, and what to do about it. The text is empty if one can."""
        if trouble := self.capture.trouble():
            return trouble
        if self.seconds_left_on_disk() < _LEAST_ROOM_S:
            return "The disk is full, or has been disconnected. Free some space to go on."
        return ""

    def press(self) -> None:
        """Act on the main key, which confirms the lighting, starts a take, or stops one."""
        if self.state is State.LIGHTING:
            self._lit, self.state = self.slot.lighting.id, State.READY
        elif self.state is State.READY and not self.obstacle():
            self._start()
        elif self.state is State.RECORDING and self.recording and self.recording.elapsed_s >= SHORTEST_TAKE_S:
            self.state, self._tail_ends_s = State.TAIL, time.perf_counter() + TAIL_S

    def redo(self, reason: str = "the operator asked for a redo") -> None:
        """Give up the take in progress, or return to the one before. Every attempt is kept."""
        if self.recording:
            self.notice = None
            self._end("abandoned", reason)
        elif interruption := self.interruption:
            self.interruption = None
            self._return_to(interruption.number)
        elif self.last_recorded is not None:
            self._return_to(self.last_recorded)

    def redo_flagged(self) -> None:
        """Go to the next take that the checks flagged."""
        if not (self.recording or self.interruption) and (numbers := self.to_redo()):
            index = 0
            if self.state is State.READY and self.cursor in numbers:
                index = (numbers.index(self.cursor) + 1) % len(numbers)
            self._return_to(numbers[index])

    def skip(self) -> None:
        """Leave the current prompt out, remember that in the corpus, and move on."""
        if self.state is State.READY:
            try:
                self.store.skip(self.speaker.id, self.slot.lighting.id, self.slot.prompt.id)
            except OSError as error:
                self.notice = Notice("error", describe_os_error(error))
                return
            self.progress.skip(self.cursor)
            self._advance(after=self.cursor)

    def annotate(self, take: TakeRecord, note: str) -> None:
        """Keep a note on a saved take."""
        try:
            self.progress.annotate(take, note)
        except (AvirError, OSError) as error:
            self.notice = Notice("error", f"The note was not saved. {describe_error(error)}")
        else:
            self.notice = Notice("info", f"Saved the note on {take.prompt.id}.")

    def back(self) -> None:
        """Go to the previous slot or, once the session is done, reopen the current one."""
        self.go_to(self.cursor if self.state is State.DONE else max(self.cursor - 1, 0))

    def go_to(self, number: int) -> None:
        """Move to a slot, asking for its lighting if that differs. A take or an interruption holds it."""
        if not (self.recording or self.interruption):
            self.cursor = number
            self.state = State.READY if self.slot.lighting.id == self._lit else State.LIGHTING

    def poll(self) -> None:
        """End the take if it is over or has failed, and collect the takes that were saved or checked."""
        if recording := self.recording:
            if recording.fault:
                self._end("interrupted", recording.fault)
            elif silent := self.capture.silent_streams():
                names, advice = ", ".join(map(STREAM_TITLES.__getitem__, silent)), self.capture.advice
                self._end("interrupted", f"the sensor stopped sending {names}. {advice.removesuffix('.')}")
            elif not self.seconds_left_on_disk():
                self._end(
                    "interrupted",
                    "the disk is full, or has been disconnected. Free some space, or connect it",
                )
            elif self.state is State.TAIL and time.perf_counter() >= self._tail_ends_s:
                self._end("complete")
            elif self.state is State.RECORDING and recording.elapsed_s > LONGEST_CLIP_S - 5:
                self.press()
        while self._saving and self._saving[0].is_saved:
            self._report(self._saving.pop(0))
        while self._checking and (check := self._checking[0].check) and check.done.is_set():
            take = self._checking.pop(0).take
            if check.findings is not None:
                self.progress.judge(take, check.findings)
                self._log.add(take_of(self.store, take, self.progress.language), check.findings)

    def close(self) -> None:
        """Save what there is. A take that the operator had not stopped counts as interrupted."""
        if self.state is State.TAIL:
            time.sleep(max(self._tail_ends_s - time.perf_counter(), 0))
            self.poll()
        if self.recording:
            self._end("interrupted", "the window was closed")
        for recording in self._saving:
            recording.wait()
        self.poll()
        if self._checking and (check := self._checking[-1].check):
            check.done.wait(_LAST_VERDICT_S)
            self.poll()
        self._lock.release()

    def _return_to(self, number: int) -> None:
        self.go_to(number)
        self.notice = Notice("info", f"Redoing {self.slot.prompt.id}. The earlier attempt is kept.")

    def _start(self) -> None:
        device, (lighting, prompt) = self.capture.device, self.slot
        attempt = self.progress.begin(self.cursor)
        equipment = device.name, device.simulated, device.profile.mirrored
        take = TakeRecord(self.speaker.id, lighting.id, prompt, attempt, *equipment, sensor=device.profile)
        try:
            self.recording = Recording(self.store, take, device.streams, self._lossless)
        except OSError as error:
            self.notice = Notice("error", f"The take could not start. {describe_os_error(error)}")
            return
        heard = prompt.say if is_english(self.progress.language) else ""  # Only English words are checked.
        self.recording.check = self._checker.begin(lighting.id, heard) if self._checker else None
        self.capture.attach(self.recording.sink)
        self.state, self.last_recorded = State.RECORDING, self.cursor
        if self.notice and self.notice.level != "info":
            self.notice = None

    def _end(self, status: Status, reason: str = "") -> None:
        recording = self.recording
        assert recording
        self.capture.detach()
        recording.end(status, reason)
        self._saving.append(recording)
        self.recording, self.state = None, State.READY
        self.progress.marks[self.cursor] = Mark.SAVING
        if status == "interrupted":
            self._announce(recording, reason)
        elif self.interruption:  # An earlier take failed to save during this one.
            self.state, self.cursor = State.INTERRUPTED, self.interruption.number
        elif status == "complete":
            self._advance(after=self.cursor)

    def _announce(self, recording: Recording, reason: str) -> None:
        self._announced, take = recording, recording.take
        self.interruption = Interruption(self.progress.number_of(take), reason)
        self.notice = Notice("error", f"Take {take.prompt.id} was interrupted: {reason}.")
        if not self.recording:
            self.state, self.cursor = State.INTERRUPTED, self.interruption.number

    def _advance(self, after: int) -> None:
        number = self.progress.next_to_do(after)
        if number is None:
            self.state = State.DONE
        else:
            self.go_to(number)

    def _report(self, recording: Recording) -> None:
        take = recording.take
        self.progress.note(take)
        self.finished.append(take)
        if recording.check and take.status == "complete":
            self._checking.append(recording)
        name = take.prompt.id + (f", attempt {take.attempt}" if take.attempt > 1 else "")
        if take.status == "interrupted":
            if recording is not self._announced:
                self._announce(recording, take.reason)
        elif not recording.published:
            self.notice = Notice(
                "warning", f"{name} is safe, but its folder is in use. The next start will file it."
            )
        elif take.status == "abandoned":
            self.notice = self.notice or Notice("info", f"Set {name} aside. Ready to record it again.")
        else:
            self.notice = _saved(name, take)
            try:
                self.progress.supersede(take)
            except (AvirError, OSError) as error:
                self.notice = Notice(
                    "warning",
                    f"Saved {name}, but an earlier attempt is still accepted. {describe_error(error)}",
                )


def salvage_notice(salvaged: list[TakeRecord]) -> Notice | None:
    """Tell the operator which takes were salvaged, or give None if there were none."""
    names = ", ".join(f"{take.speaker} {take.prompt.id} ({take.status})" for take in salvaged)
    text = f"Salvaged {count(len(salvaged), 'take')} from a recorder that stopped: {names}."
    return Notice("warning", text) if salvaged else None


def _saved(name: str, take: TakeRecord) -> Notice:
    colour, warnings = take.streams["rgb"], []
    if colour.slow:
        warnings.append("Colour ran at a lower rate, as it does in dim light.")
    if drops := ", ".join(
        f"{counts.dropped} {STREAM_TITLES[stream]}"
        for stream, counts in take.streams.items()
        if counts.dropped
    ):
        warnings.append(f"Dropped: {drops}. Press R to redo it.")
    text = " ".join([f"Saved {name}, {colour.last_s - colour.first_s:.1f} s.", *warnings])
    return Notice("warning" if warnings else "info", text)
