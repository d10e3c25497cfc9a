"""Run the recorder's main window, which moves between enrolment and a session."""

from functools import partial

from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtGui import QCloseEvent, QKeySequence, QShortcut
from PyQt6.QtWidgets import QMainWindow, QStackedWidget

from avir_collect.capture import Capture
from avir_collect.checking.client import Checker
from avir_collect.session import Notice, Session, salvage_notice
from avir_collect.ui.enrol import EnrolPage
from avir_collect.ui.operator import KEYS, OperatorPage
from avir_collect.ui.speaker import SpeakerWindow
from avir_prep.corpus.records import Speaker, TakeRecord
from avir_prep.corpus.store import Store
from avir_prep.errors import AvirError
from avir_prep.runtime.wording import describe_error
from avir_protocols.cues import cues_in
from avir_protocols.script import Script

_TICK_MS = 20
_TICKS_A_PICTURE = 4


class RecorderWindow(QMainWindow):
    """This window owns the session and the speaker's window, and polls the session on a timer."""

    def __init__(
        self,
        store: Store,
        script: Script,
        capture: Capture,
        lossless: bool = False,
        checker: Checker | None = None,
        hands_free: bool = False,
    ) -> None:
        super().__init__()
        self.setWindowTitle("AVIR recorder")
        self.resize(1280, 700)
        self._store, self._script, self._capture, self._lossless = store, script, capture, lossless
        self._checker, self._hands_free = checker, hands_free
        self.finished: list[TakeRecord] = []
        """These are the takes of the sessions that have been closed."""
        self.page: OperatorPage | None = None
        self.enrolment, self.speaker_window = EnrolPage(store, script), SpeakerWindow()
        self.enrolment.enrolled.connect(self._open)
        self.enrolment.resumed.connect(self._open)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.enrolment)
        self.setCentralWidget(self._pages)
        self.enrolment.reset(salvage_notice(store.salvage_all()))

        self._ticks, self._timer = 0, QTimer(self)
        self._timer.setTimerType(Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        self._timer.start(_TICK_MS)

    def closeEvent(self, event: QCloseEvent | None) -> None:
        """Save what has been recorded, and close the speaker's window too."""
        self._timer.stop()
        self._close_session()
        self.speaker_window.close()

    def _open(self, speaker: Speaker | str) -> None:
        try:
            if isinstance(speaker, Speaker):
                self._store.enrol(speaker)
                speaker = speaker.id
            session = Session(
                self._store, self._script, speaker, self._capture, self._lossless, self._checker
            )
        except (AvirError, OSError) as error:
            self.enrolment.tell(Notice("error", describe_error(error)))
            return
        self.page = page = OperatorPage(session, self._script.name, self._hands_free)
        page.left.connect(self._leave, Qt.ConnectionType.QueuedConnection)
        for action, keys in KEYS.items():
            for key in keys:
                # Whichever of the two windows has the focus, a pedal must work.
                shortcut = QShortcut(QKeySequence(key), page)
                shortcut.setContext(Qt.ShortcutContext.ApplicationShortcut)
                shortcut.setAutoRepeat(False)
                shortcut.activated.connect(partial(self._act, action))
        self._pages.addWidget(page)
        self._pages.setCurrentWidget(page)
        self.speaker_window.show_beside(self)
        self._tick()

    def _act(self, action: str) -> None:
        if self.page:
            self.page.act(action)
            self.speaker_window.refresh(self.page.session, self.page.hands_free)

    def _leave(self) -> None:
        self._close_session()
        self.enrolment.reset(None)
        self.speaker_window.wait(cues_in(self._script.spoken_language(), self._script.cues).wait)

    def _close_session(self) -> None:
        if page := self.page:
            self.page = None
            page.stop_playback()
            page.session.close()
            self.finished += page.session.finished
            self._pages.removeWidget(page)
            page.deleteLater()

    def _tick(self) -> None:
        if page := self.page:
            before = page.session.state
            page.session.poll()
            page.hands_free.poll()
            self._ticks += 1
            if self._ticks % _TICKS_A_PICTURE == 0:
                page.show_pictures()
            if self._ticks % _TICKS_A_PICTURE == 1 or page.session.state is not before:
                page.refresh()
                self.speaker_window.refresh(page.session, page.hands_free)
