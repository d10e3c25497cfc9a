"""Show the speaker the prompt, and the cue to speak."""

from PyQt6.QtGui import QGuiApplication
from PyQt6.QtWidgets import QMainWindow, QVBoxLayout, QWidget

from avir_collect.hands_free import HandsFree
from avir_collect.session import Session
from avir_collect.ui.cue import LargeText, cue_for
from avir_collect.ui.theme import MUTED


class SpeakerWindow(QMainWindow):
    """This window is black, with large text, so that it can be read from afar and casts little light."""

    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("AVIR: speaker")
        self.setStyleSheet("QMainWindow { background: black }")
        self.heading, self.prompt, self._count = LargeText(0.55), LargeText(0.22), LargeText(0.4)
        self.setCentralWidget(QWidget())
        column = QVBoxLayout(self.centralWidget())
        column.setContentsMargins(48, 16, 48, 16)
        for widget, stretch in (self.heading, 2), (self.prompt, 9), (self._count, 1):
            column.addWidget(widget, stretch)
        self.resize(800, 450)

    def show_beside(self, operator: QWidget) -> None:
        """Open full screen on another display if there is one, or else behind the operator's window."""
        others = [screen for screen in QGuiApplication.screens() if screen != operator.screen()]
        if others:
            self.setScreen(others[0])
            self.setGeometry(others[0].geometry())
            self.showFullScreen()
        else:
            self.show()
        operator.raise_()
        operator.activateWindow()

    def refresh(self, session: Session, hands_free: HandsFree) -> None:
        """Show the session's cue and progress."""
        cue, progress = cue_for(session, hands_free, groups_a_line=2), session.progress
        self.heading.say(cue.heading, cue.colour)
        self.prompt.say(cue.text, cue.text_colour)
        self._count.say(f"{progress.saved} / {len(progress.slots)}", MUTED)

    def wait(self, cue: str) -> None:
        """Show only that cue, between sessions."""
        for widget in self.prompt, self._count:
            widget.say("", MUTED)
        self.heading.say(cue, MUTED)
