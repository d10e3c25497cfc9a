"""Verdicts in the recorder."""

from contextlib import closing

import numpy as np
import pytest
from PyQt6.QtCore import Qt
from test_window import opened

from avir_collect.checking.client import Checker
from avir_collect.progress import Mark
from avir_collect.session import State
from avir_prep.quality.thresholds import load_thresholds
from avir_prep.sources import read_corpus
from studio import record, session_on, small_kinect, wait_for

pytestmark = pytest.mark.realtime


def test_a_bad_take_is_flagged_before_the_lighting_changes_and_one_key_redoes_it(qtbot, tmp_path, model):
    with opened(qtbot, tmp_path, model=model) as operator:
        operator.enrol("P1")
        page, session = operator.window.page, operator.session
        frames = session.capture.device.frames
        faces = dict(frames)
        operator.set_lighting("Low")
        for name in "rgb", "ir":
            faces[name] = list(frames[name])
            frames[name][:] = [np.full_like(frame, 128) for frame in frames[name]]
        operator.record()
        operator.until(lambda: page.verdict.heading.text() == "Fail")
        assert "blank" in page.verdict.details.text()
        operator.press(Qt.Key.Key_S)
        assert session.state is State.LIGHTING
        assert (
            "Before the lighting changes, press F to redo words-01 (blank frames)"
            in page.stage.instruction.text()
        )
    with opened(qtbot, tmp_path, model=model) as operator:
        operator.window.enrolment.resumed.emit("P1")
        page, session = operator.window.page, operator.session
        assert session.progress.marks[0] is Mark.FAILED
        operator.press(Qt.Key.Key_B)
        operator.set_lighting("Low")
        operator.press(Qt.Key.Key_F)
        assert (session.cursor, page.verdict.heading.text()) == (0, "Fail")
        operator.record()
        operator.until(lambda: not session.being_checked())
        assert session.progress.marks[0] is Mark.WARNED  # This speaker is silent, and off centre.
        assert "grey_frames" not in [finding.code for finding in session.progress.findings[0]]


def test_the_recorder_shows_reviews_and_a_new_attempt_outranks_an_accepted_one(tmp_path):
    with session_on(tmp_path, small_kinect()) as session:
        record(session), record(session)
    rows = "source,decision\ntakes/p1/low/words-01/1,accept\ntakes/p1/low/words-02/1,reject\n"
    (tmp_path / "decisions.csv").write_text(rows)
    with session_on(tmp_path, small_kinect()) as session:
        assert session.progress.marks[:2] == [Mark.SAVED, Mark.FAILED]
        session.go_to(0)
        session.press()
        record(session)
    assert [take.source for take in read_corpus(tmp_path).takes if not take.rejection] == [
        "takes/p1/low/words-01/2"
    ]


def test_a_dead_checker_costs_no_take_and_comes_back(tmp_path, model):
    device = small_kinect()
    with (
        closing(Checker(device, model, load_thresholds())) as checker,
        session_on(tmp_path, device, checker=checker) as session,
    ):
        session.press()
        checker.process.kill()
        wait_for(lambda: session.recording.elapsed_s > 0.5, session.poll)
        session.press()
        wait_for(lambda: not session.recording and not session.being_checked(), session.poll)
        assert (session.finished[-1].status, session.progress.findings) == ("complete", {})
        record(session)
        wait_for(lambda: 1 in session.progress.findings, session.poll, seconds=60)
