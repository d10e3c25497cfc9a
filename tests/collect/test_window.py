"""The real windows, worked by key presses."""

from contextlib import closing, contextmanager, nullcontext

import numpy as np
import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QLabel

from avir_collect.capture import Capture
from avir_collect.checking.client import Checker
from avir_collect.devices.simulated import Faults
from avir_collect.progress import Mark
from avir_collect.session import SHORTEST_TAKE_S, State
from avir_collect.ui.theme import styled_application
from avir_collect.ui.window import RecorderWindow
from avir_prep.corpus.store import Store
from avir_prep.quality.thresholds import load_thresholds
from avir_prep.simulate.face import Pose, portrait
from avir_prep.simulate.kinect import Scene
from avir_prep.simulate.performance import Performance
from helpers import build, clips_of, rows_of
from studio import SCRIPT, small_kinect

pytestmark = pytest.mark.realtime

Key = Qt.Key
OFF_CENTRE = Pose(230 + 225j, 140, 0.5)


class Operator:
    def __init__(self, qtbot, window):
        self.qtbot, self.window = qtbot, window

    @property
    def session(self):
        return self.window.page.session

    def enrol(self, name):
        form = self.window.enrolment
        form.pseudonym.selectAll()
        self.qtbot.keyClicks(form.pseudonym, name)
        self.qtbot.keyClick(form.pseudonym, Key.Key_Return)
        assert self.window.page is None  # No consent yet.
        self.qtbot.keyClick(form.consent, Key.Key_Space)
        self.qtbot.keyClick(form.pseudonym, Key.Key_Return)

    def press(self, key, window=None):
        window = window or self.window
        window.activateWindow()
        self.until(window.isActiveWindow)
        self.qtbot.keyClick(window, key)

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=15000)

    def start(self):
        self.until(lambda: not self.session.obstacle())
        self.press(Key.Key_Space)
        assert self.window.speaker_window.heading.text == "Speak now"
        self.until(lambda: self.session.recording.elapsed_s > SHORTEST_TAKE_S)

    def record(self):
        self.start()
        self.press(Key.Key_Space, self.window.speaker_window)
        self.until(lambda: not self.session.recording and not self.session.is_saving)

    def set_lighting(self, title):
        assert self.window.speaker_window.heading.text == f"Set the lighting: {title}"
        self.press(Key.Key_Space)


@contextmanager
def opened(qtbot, root, faults=None, model=None):
    styled_application()
    shown = Performance([portrait((600, 480), OFF_CENTRE)] * 4, np.full(2000, 0.1, np.float32))
    device, store = small_kinect(faults, shown), Store.for_recording(root, simulated=True)
    with (
        closing(Checker(device, model, load_thresholds())) if model else nullcontext() as checker,
        closing(Capture(device)) as capture,
    ):
        with closing(RecorderWindow(store, SCRIPT, capture, checker=checker)) as window:
            window.show()
            yield Operator(qtbot, window)
        window.deleteLater()


def test_a_session_with_a_redo_a_skip_and_a_restart_builds(qtbot, tmp_path):
    corpus = tmp_path / "corpus"
    with opened(qtbot, corpus) as operator:
        operator.enrol("P1")
        assert operator.window.speaker_window.prompt.text == "Dim the lamps."
        operator.set_lighting("Low")
        operator.record()
        operator.press(Key.Key_R)
        assert operator.window.speaker_window.prompt.text == "Bin <b>blue</b>"
        operator.record()
        assert operator.window.speaker_window.prompt.text == "1 2 3 4 5\N{EM SPACE}6 7"
        operator.press(Key.Key_S)
        operator.set_lighting("even")
        operator.record()
        operator.start()  # And the window closes on it.
    with opened(qtbot, corpus) as operator:
        operator.window.enrolment.speakers.setCurrentRow(0)
        qtbot.keyClick(operator.window.enrolment.speakers, Key.Key_Return)
        assert operator.session.progress.marks[:4] == [Mark.SAVED, Mark.SKIPPED, Mark.SAVED, Mark.INTERRUPTED]
        operator.set_lighting("even")
        operator.record()
        operator.set_lighting("side")
        operator.start()
        operator.press(Key.Key_R)
        operator.record()
        operator.press(Key.Key_B)
        assert operator.session.cursor == 4
        operator.press(Key.Key_PageDown)
        operator.record()
        assert operator.session.state is State.DONE
        operator.press(Key.Key_P)
        operator.until(lambda: len(operator.window.page.playback.frames) == 2)

    assert "5 built, 0 reused, 3 rejected" in build(corpus, tmp_path / "out")
    built = [source for source, row in rows_of(tmp_path / "out").items() if row["status"] == "built"]
    names = ["even/words-01/1", "even/words-02/2", "low/words-01/2", "side/words-01/2", "side/words-02/1"]
    assert built == [f"takes/P1/{name}" for name in names]
    clip = clips_of(tmp_path / "out")["P1/side/words-02"]
    assert (clip.text, clip.fps, clip.lighting) == ("one two three four five six seven", 30, "side")
    assert clip.ir.shape == clip.rgb.shape[:3]
    assert len(clip.audio) == round(len(clip.rgb) / 30 * 16000)
    scene = Scene((600, 480), 620)
    truth = scene.sensor.colour.project(
        scene.locate(np.array([[OFF_CENTRE.mouth.real, OFF_CENTRE.mouth.imag]]))
    )
    np.testing.assert_allclose(clip.rgb_landmarks[0, 48:].mean(0), truth[0] / 3, atol=4)  # Un-mirrored.


def test_the_instruments_show_the_sensor(qtbot, tmp_path):
    with opened(qtbot, tmp_path, Faults(colour_at_15_fps=True)) as operator:
        operator.enrol("P1")
        page, tiles = operator.window.page, operator.window.page.instruments.tiles
        operator.until(
            lambda: tiles["rgb"].value.text() == "15.0 fps" and tiles["ir"].value.text() == "30.0 fps"
        )
        assert "dim light" in tiles["rgb"].detail.text()
        assert float(tiles["distance"].value.text().split()[0]) == pytest.approx(0.63, abs=0.03)
        skin = np.nonzero(page.previews["rgb"].picture[..., 0] > 180)[1]
        assert skin.mean() < 310  # Left of centre, as in life.
        assert all(label.textFormat() is Qt.TextFormat.PlainText for label in page.findChildren(QLabel))
        operator.session.capture.device.faults.unplugged = True
        operator.until(lambda: tiles["ir"].value.text() == "No signal" and "Plug it in" in page.notice.text())


def test_a_bad_pseudonym_is_explained(qtbot, tmp_path):
    with opened(qtbot, tmp_path) as operator:
        operator.enrol("../up")
        assert operator.window.page is None
        assert "must be 1 to 32" in operator.window.enrolment.notice.text()
