"""The real windows, worked by key presses."""

import numpy as np
import pytest
from msgspec.structs import replace
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QInputDialog, QLabel, QLineEdit

from avir_collect.devices.simulated import Faults
from avir_collect.progress import Mark
from avir_collect.session import State
from avir_prep.simulate.face import Pose, portrait
from avir_prep.simulate.kinect import Scene
from avir_prep.simulate.performance import Performance
from avir_protocols.script import Field
from helpers import build, clips_of, rows_of
from recorder_window import operating
from studio import SCRIPT, small_kinect

pytestmark = pytest.mark.realtime

Key = Qt.Key
OFF_CENTRE = Pose(230 + 225j, 140, 0.5)


def opened(qtbot, root, faults=None, **options):
    shown = Performance([portrait((600, 480), OFF_CENTRE)] * 4, np.full(2000, 0.1, np.float32))
    return operating(qtbot, root, small_kinect(faults, shown), **options)


@pytest.mark.slow
def test_a_session_with_a_redo_a_skip_and_a_restart_builds(qtbot, tmp_path):
    corpus = tmp_path / "corpus"
    with opened(qtbot, corpus) as operator:
        operator.enrol("P1")
        assert operator.window.page.stage.instruction.text() == "Dim the lamps. Then press Space."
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


def test_an_interruption_is_the_headline_until_a_redo(qtbot, tmp_path):
    with opened(qtbot, tmp_path) as operator:
        operator.enrol("P1")
        operator.set_lighting("Low")
        operator.start()
        page, session = operator.window.page, operator.session
        session.capture.device.faults.unplugged = True
        operator.until(lambda: session.finished)
        session.capture.device.faults.unplugged = False
        operator.until(lambda: not session.obstacle())
        for key in Key.Key_Space, Key.Key_Return, Key.Key_PageDown, Key.Key_PageUp, Key.Key_F:
            operator.press(key)
            assert (session.recording, session.cursor) == (None, 0)
        assert page.stage.heading.text() == "Take words-01 was interrupted"
        assert "Plug it in again" in page.stage.instruction.text()
        assert page.verdict.heading.text() == "Interrupted"
        operator.press(Key.Key_R)
        operator.record()
        assert [take.status for take in session.finished] == ["interrupted", "complete"]


def test_the_labs_fields_and_a_note_reach_the_dataset(qtbot, tmp_path):
    script = replace(SCRIPT, fields=[Field("Age band", ["18-29", "30-49"]), Field("First language")])
    with opened(qtbot, tmp_path / "corpus", script=script) as operator:
        fields = operator.window.enrolment.fields
        fields["age_band"].setCurrentIndex(2)
        qtbot.keyClicks(fields["first_language"], "Sesotho")
        operator.enrol("P1")
        operator.set_lighting("Low")
        operator.record()
        operator.press(Key.Key_N)
        dialog = operator.window.page.findChild(QInputDialog)
        dialog.activateWindow()
        operator.until(dialog.isActiveWindow)
        qtbot.keyClicks(dialog.findChild(QLineEdit), "a short cough")  # Each of s, h, r and space is a key.
        qtbot.keyClick(dialog, Key.Key_Return)
        assert (operator.session.cursor, operator.session.recording) == (1, None)
    build(tmp_path / "corpus", tmp_path / "out")
    attributes = clips_of(tmp_path / "out")["P1/low/words-01"].attributes
    assert [attributes[name] for name in ("age_band", "first_language", "note")] == [
        "30-49",
        "Sesotho",
        "a short cough",
    ]
