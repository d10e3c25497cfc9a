"""Work the recorder's real window by its keys."""

from contextlib import closing, contextmanager, nullcontext

from PyQt6.QtCore import Qt

from avir_collect.capture import Capture
from avir_collect.checking.client import Checker
from avir_collect.session import SHORTEST_TAKE_S
from avir_collect.ui.theme import styled_application
from avir_collect.ui.window import RecorderWindow
from avir_prep.corpus.store import Store
from avir_prep.quality.thresholds import load_thresholds
from studio import SCRIPT

Key = Qt.Key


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
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=30_000)

    def start(self):
        self.until(lambda: not self.session.obstacle())
        self.press(Key.Key_Space)
        assert self.window.speaker_window.heading.text == self.session.progress.cues.speak
        self.until(lambda: self.session.recording.elapsed_s > SHORTEST_TAKE_S)

    def record(self):
        self.start()
        self.press(Key.Key_Space, self.window.speaker_window)
        self.until(lambda: not self.session.recording and not self.session.is_saving)

    def set_lighting(self, title):
        stage = self.window.page.stage
        assert (stage.heading.text(), stage.prompt.isVisible()) == (f"Set the lighting: {title}", False)
        assert self.window.speaker_window.prompt.text == ""
        self.press(Key.Key_Space)


@contextmanager
def operating(qtbot, root, device, model=None, script=SCRIPT):
    styled_application()
    store = Store.for_recording(root, simulated=device.simulated)
    with (
        closing(Checker(device, model, load_thresholds())) if model else nullcontext() as checker,
        closing(Capture(device)) as capture,
    ):
        with closing(RecorderWindow(store, script, capture, checker=checker)) as window:
            window.show()
            yield Operator(qtbot, window)
        window.deleteLater()
