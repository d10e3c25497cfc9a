"""Hands-free recording in the real window, from real speech."""

import time

import numpy as np
import pytest
from PyQt6.QtCore import Qt

from av_stand_ins import plug_in
from avir_collect import hands_free
from avir_collect.devices.webcam import Webcam
from avir_collect.session import State
from avir_prep.corpus.scripts import adjusted, read_script
from avir_prep.simulate.performance import video_performance
from helpers import build, clips_of, talking
from recorder_window import operating
from studio import session_on, wait_for

pytestmark = pytest.mark.realtime

SHEET = "Sitzung 1\n\nID;Set;Text;Note\ns1;Sätze;Grüße aus Köln;leise\ns2;Sätze;Ich habe 21 Äpfel;\n"


class Reader:
    """Somebody who gives a performance at each cue, and otherwise keeps still."""

    def __init__(self, performance):
        self._now, self._since_s = performance, -np.inf
        self._noise = np.random.default_rng(0)

    def cue(self, performance):
        self._now, self._since_s = performance, time.perf_counter()

    def see(self, time_s):
        return self._now.pictures[int(np.clip((time_s - self._since_s) * 30, 0, len(self._now.pictures) - 1))]

    def hear(self, times_s):
        audio = self._now.audio
        speech = np.interp((times_s - max(self._since_s, 0)) * 16000, np.arange(len(audio)), audio, 0, 0)
        return speech + self._noise.normal(0, 0.001, len(times_s))


@pytest.mark.slow
def test_a_german_spreadsheet_is_recorded_hands_free(qtbot, data, model, tmp_path, monkeypatch):
    """The speech is real, but English: only its level decides when a take ends."""
    (tmp_path / "sätze.csv").write_bytes(SHEET.encode("cp1252"))
    script = adjusted(read_script(str(tmp_path / "sätze.csv")), language="de")
    good = video_performance(min(data.glob("grid/*/*.mpg")))
    hidden = type(good)([np.full_like(good.pictures[0], 120)] * len(good.pictures), good.audio)
    reader, seen = Reader(good), set()
    plug_in(monkeypatch, {0: reader.see}).hear = reader.hear
    with operating(qtbot, tmp_path / "corpus", Webcam(), model, script) as operator:
        operator.enrol("p1")
        operator.press(Qt.Key.Key_H)
        operator.press(Qt.Key.Key_Space)
        session, window, cued = operator.session, operator.window.speaker_window, [None]

        def is_finished():
            seen.add((window.heading.text, window.prompt.text))
            if session.recording and session.recording is not cued[0]:
                cued[0] = session.recording
                reader.cue(hidden if (session.cursor, session.recording.take.attempt) == (1, 1) else good)
            return session.state is State.DONE and window.heading.text == "Fertig. Vielen Dank"

        qtbot.waitUntil(is_finished, timeout=90_000)
    assert {("Jetzt sprechen", "Grüße aus Köln"), ("Bitte noch einmal", "Ich habe 21 Äpfel")} <= seen
    assert {take.status for take in session.finished} == {"complete"}
    assert all(2.5 < take.streams["rgb"].last_s < 6.5 for take in session.finished)
    build(tmp_path / "corpus", tmp_path / "out")
    clips = clips_of(tmp_path / "out")
    assert {name: clip.text for name, clip in clips.items()} == {
        "p1/even/s1": "Grüße aus Köln",
        "p1/even/s2": "Ich habe 21 Äpfel",
    }
    assert clips["p1/even/s1"].attributes["note"] == "leise"
    for clip in clips.values():  # None of the speech is cut off.
        assert np.square(clip.audio / 2**15).sum() == pytest.approx(np.square(good.audio).sum(), rel=0.1)


def test_it_stops_when_nobody_speaks(qtbot, tmp_path, monkeypatch):
    monkeypatch.setattr(hands_free, "_PATIENCE_S", 0.7)
    face = talking(1)[0]
    plug_in(monkeypatch, {0: lambda _: face})  # A steady hum.
    with operating(qtbot, tmp_path, Webcam()) as operator:
        operator.enrol("p1")
        operator.press(Qt.Key.Key_H)
        operator.set_lighting("Low")
        session = operator.session
        operator.until(lambda: session.finished)
    assert (session.finished[0].status, session.cursor) == ("abandoned", 0)
    assert "Nothing was heard" in session.notice.text


@pytest.mark.slow
def test_a_breath_between_groups_of_digits_does_not_end_the_take(tmp_path, monkeypatch):
    face, system = talking(1)[0], plug_in(monkeypatch, {0: lambda _: face})
    system.hear = lambda times_s: 0 * times_s
    with session_on(tmp_path, Webcam()) as session:
        session.go_to(1)
        ear = hands_free.HandsFree(session, is_on=True)
        wait_for(lambda: session.recording, lambda: (session.poll(), ear.poll()))
        start_s = time.perf_counter()
        system.hear = lambda at: 0.2 * np.sin(2000 * at) * ((at - start_s) % 3.5 < 1.9) * (at - start_s < 4)
        wait_for(lambda: session.finished, lambda: (session.poll(), ear.poll()))
    assert session.finished[0].streams["audio"].last_s > 4.3
