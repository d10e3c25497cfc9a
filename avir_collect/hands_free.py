"""Work a session by ear, so that one person can record themselves."""

import re
import time
from collections import Counter, deque

import numpy as np

from avir_collect.capture import Capture
from avir_collect.session import Notice, Session, State
from avir_protocols.words import grouped_for_reading

_PAUSE_S, _HESITATION_S = 1.2, 2.5
_LEAST_S_A_LETTER = 0.05  # With less speech than this, the prompt may not have been read to its end.
_LETTERS_IN_A_BREATH = 50
_BREAK = re.compile(r"[^\w\s'\u2019-]\s*\w")  # Punctuation with more to come.
_LEAST_SPEECH_S = 0.12
_READING_S, _QUIET_START_S = 1.0, 0.5
_PATIENCE_S = 8
_MOST_ATTEMPTS = 3
_OVER_NOISE_DB, _UNDER_PEAK_DB, _QUIETEST_DBFS = 10, 30, -65
_REMEMBERED_BLOCKS = 600
# The warnings that another attempt is likely to mend. Any failure is repeated too.
_REPEATED = {"misread", "speech_cut", "covered_mouth", "no_face", "silence", "dropped_frames", "audio_gap"}


class Ear:
    """An ear tells speech from the room's noise by its level, and measures both as it goes."""

    def __init__(self, capture: Capture) -> None:
        self._capture = capture
        self._levels: deque[float] = deque(maxlen=_REMEMBERED_BLOCKS)
        self._heard_s = float("-inf")
        self.speech_s = self.quiet_s = 0.0
        """These are the seconds of speech since `begin`, and the seconds since the last of it."""

    def begin(self) -> None:
        """Start counting the speech of a new take."""
        self.speech_s = self.quiet_s = 0.0

    def listen(self) -> None:
        """Take in the sound that has come since the last call."""
        fresh = [own for own in self._capture.recent("audio") if own.host_s > self._heard_s]
        if not fresh:
            return
        self._heard_s = fresh[-1].host_s
        levels = [20 * float(np.log10(own.sample.data.std() + 1e-6)) for own in fresh]
        self._levels.extend(levels)
        noise, loud = np.percentile(self._levels, [10, 98])
        least = max(noise + _OVER_NOISE_DB, loud - _UNDER_PEAK_DB, _QUIETEST_DBFS)
        for arrival, level in zip(fresh, levels, strict=True):
            if level > least:
                self.speech_s, self.quiet_s = self.speech_s + arrival.sample.period_s, 0
            else:
                self.quiet_s += arrival.sample.period_s


class HandsFree:
    """While it `is_on`, this starts each take, stops it on silence, and repeats the ones that fail.

    Lamps and interruptions still wait for a key. Call `poll` after the session's own.
    """

    def __init__(self, session: Session, is_on: bool = False) -> None:
        self.is_on, self._session, self._ear = is_on, session, Ear(session.capture)
        self._attempts: Counter[int] = Counter()
        self._awaited: int | None = None
        self._shown: tuple[int, float] | None = None

    @property
    def is_waiting(self) -> bool:
        """This is true while the last take's verdict has yet to say which prompt comes next."""
        return self.is_on and self._awaited is not None and not self._session.recording

    @property
    def is_repeating(self) -> bool:
        """This is true if the prompt in view has been tried already."""
        return self.is_on and self._attempts[self._session.cursor] > 0

    def toggle(self) -> None:
        """Turn it on or off. A take in progress goes on."""
        self.is_on, self._awaited, self._shown = not self.is_on, None, None

    def stop(self) -> None:
        """Turn it off."""
        if self.is_on:
            self.toggle()

    def poll(self) -> None:
        """Listen, and press whichever key is due."""
        session = self._session
        if not self.is_on:
            return
        self._ear.listen()
        if session.recording:
            self._awaited, self._shown = session.cursor, None
            if session.state is State.RECORDING:
                self._stop_on_silence(session.recording.elapsed_s)
        elif self._awaited is not None:
            if not (session.is_saving or session.being_checked()):
                self._repeat_if_failed(self._awaited)
                self._awaited = None
        elif session.state is State.READY and not session.obstacle():
            self._start_once_read()
        else:
            self._shown = None

    def _start_once_read(self) -> None:
        session, now_s = self._session, time.perf_counter()
        if not self._shown or self._shown[0] != session.cursor:
            self._shown = session.cursor, now_s
        shown_s = now_s - self._shown[1]
        if shown_s > _READING_S and (self._ear.quiet_s > _QUIET_START_S or shown_s > _PATIENCE_S):
            self._ear.begin()
            session.press()
            self.is_on = session.recording is not None  # If it could not start, the notice says why.

    def _stop_on_silence(self, elapsed_s: float) -> None:
        session, ear, prompt = self._session, self._ear, self._session.slot.prompt
        text, has_breaks = prompt.say, len(grouped_for_reading(prompt.show)) > 1 or _BREAK.search(prompt.show)
        may_go_on = (
            has_breaks or len(text) > _LETTERS_IN_A_BREATH or ear.speech_s < _LEAST_S_A_LETTER * len(text)
        )
        if ear.speech_s < _LEAST_SPEECH_S:
            if elapsed_s > _PATIENCE_S:
                self._give_up("Nothing was heard")
        elif ear.quiet_s > (_HESITATION_S if may_go_on else _PAUSE_S):
            session.press()
        elif elapsed_s > 2 * _PATIENCE_S + 0.3 * len(text):
            self._give_up("The room never fell quiet")

    def _give_up(self, cause: str) -> None:
        self._session.redo(cause.lower())
        self.stop()
        self._session.notice = Notice("warning", f"{cause}, so hands-free has stopped. Press H to go on.")

    def _repeat_if_failed(self, number: int) -> None:
        self._attempts[number] += 1
        findings = self._session.progress.findings.get(number, [])
        has_failed = any(finding.fails or finding.code in _REPEATED for finding in findings)
        if has_failed and self._attempts[number] < _MOST_ATTEMPTS:
            self._session.go_to(number)
