"""Show a session to the operator, and pass their keys and clicks to it."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import QHBoxLayout, QInputDialog, QVBoxLayout, QWidget

from avir_collect.gauges import Gauges
from avir_collect.hands_free import HandsFree
from avir_collect.playback import Playback, play_saved_take
from avir_collect.progress import Mark
from avir_collect.session import Notice, Session, State
from avir_collect.ui.grid import Grid
from avir_collect.ui.instruments import Instruments
from avir_collect.ui.preview import Preview
from avir_collect.ui.stage import DOT, Stage
from avir_collect.ui.theme import AMBER, GREEN, LEVELS, Panel, Text, button, row_of
from avir_collect.ui.verdict import VerdictPanel
from avir_landmarks.shape import Image

Key = Qt.Key
# Pedals and presenters send page or arrow keys.
KEYS = {
    "press": (Key.Key_Space, Key.Key_Return, Key.Key_Enter),
    "redo": (Key.Key_R,),
    "flagged": (Key.Key_F,),
    "skip": (Key.Key_S, Key.Key_Right, Key.Key_PageDown),
    "back": (Key.Key_B, Key.Key_Left, Key.Key_PageUp),
    "play": (Key.Key_P,),
    "note": (Key.Key_N,),
    "hands_free": (Key.Key_H,),
}
_LABELS = {
    "press": "",
    "redo": "Redo  (R)",
    "flagged": "Flagged  (F)",
    "skip": "Skip  (S)",
    "back": "Back  (B)",
    "play": "Play last  (P)",
    "note": "Note  (N)",
    "hands_free": "Hands-free  (H)",
}
_MAIN_LABELS = {State.LIGHTING: "Lighting is set", State.RECORDING: "Stop", State.TAIL: "Stop"}
_PICTURES_A_READING = 5


class OperatorPage(QWidget):
    """This page has the pictures, readings, prompt, grid and buttons. `left` asks to change speaker."""

    left = pyqtSignal()

    def __init__(self, session: Session, script_name: str, hands_free: bool = False) -> None:
        super().__init__()
        self.session, self._gauges, self._pictures_shown = session, Gauges(session.capture), 0
        self.playback: Playback[Image] | None = None
        self.hands_free = HandsFree(session, hands_free)
        self._actions: dict[str, Callable[[], None]] = {
            "press": session.press,
            "redo": session.redo,
            "flagged": session.redo_flagged,
            "skip": session.skip,
            "back": session.back,
            "play": self._play,
            "note": self._ask_for_note,
            "hands_free": self.hands_free.toggle,
        }
        device = session.capture.device
        self.stage, self.notice = Stage(session, self.hands_free), Text(wrap=True)
        self.grid = Grid(session.progress)
        self.instruments = Instruments(session)
        self.verdict = VerdictPanel(2)
        self.previews = {
            name: Preview(title)
            for name, title in [("rgb", "Colour"), ("ir", "Infrared")]
            if name in device.streams
        }
        self._buttons = {name: button(label, partial(self.act, name)) for name, label in _LABELS.items()}
        self._buttons["press"].setProperty("role", "main")
        self._buttons["press"].setMinimumWidth(190)
        self._buttons["hands_free"].setCheckable(True)
        self.previews["rgb"].guide_share = self._gauges.head_share
        self._leave = button("Change speaker", self.left.emit)
        self.grid.chosen.connect(session.go_to)
        self._lay_out(script_name)

    def _lay_out(self, script_name: str) -> None:
        device = self.session.capture.device
        badge = Text(role="value")
        badge.say("SIMULATED" if device.simulated else "", AMBER)
        about = Text(
            DOT.join([self.session.store.root.resolve().name, f"script {script_name}", device.name]),
            "caption",
        )
        top = row_of(
            Text(self.session.speaker.id, "title"),
            about,
            None,
            badge,
            self._buttons["hands_free"],
            self._leave,
        )

        pictures = QHBoxLayout()
        for preview, stretch in zip(self.previews.values(), (178, 121), strict=False):
            pictures.addWidget(preview, stretch)
        self.verdict.setFixedWidth(290)
        pictures.addWidget(self.verdict)
        self.notice.setMinimumHeight(38)
        bottom = row_of(*(own for name, own in self._buttons.items() if name != "hands_free"))
        bottom.addWidget(self.notice, 1)

        column = QVBoxLayout(self)
        column.setContentsMargins(14, 10, 14, 12)
        column.setSpacing(8)
        column.addLayout(top)
        column.addLayout(pictures, 7)
        column.addWidget(self.instruments)
        column.addWidget(self.stage, 2)
        column.addWidget(Panel(self.grid))
        column.addLayout(bottom)

    def act(self, name: str) -> None:
        """Do the action that `KEYS` names. Any action stops a playback, and "play" then does no more."""
        was_playing = self.playback is not None
        self.stop_playback()
        if not (was_playing and name == "play"):
            self._actions[name]()
        self.refresh()

    def stop_playback(self) -> None:
        """Stop the take that is playing, if any, so that the live pictures return."""
        if self.playback:
            self.playback.stop()
            self.playback = None

    def refresh(self) -> None:
        """Bring the texts, the grid and the buttons up to date with the session."""
        session, state = self.session, self.session.state
        obstacle = "" if session.recording else session.obstacle()
        self.stage.refresh(obstacle)
        self._show_verdict()
        self.grid.refresh(None if state is State.DONE else session.cursor)

        notice = session.notice
        if state is State.INTERRUPTED:  # The headline says it.
            notice = None
        if obstacle and not (notice and notice.level == "error"):
            notice = Notice("warning", obstacle)
        self.notice.say(notice.text if notice else "", LEVELS[notice.level] if notice else "")
        idle = session.recording is None
        self._buttons["press"].setText(f"{_MAIN_LABELS.get(state, 'Record')}  (Space)")
        enabled = {
            "press": state not in (State.DONE, State.INTERRUPTED) and not (state is State.READY and obstacle),
            "flagged": idle and not session.interruption and session.to_redo(),
            "skip": state is State.READY,
            "back": idle and not session.interruption,
            "play": idle and session.last_take_folder is not None,
            "note": idle and session.last_take_folder is not None,
        }
        self._buttons["hands_free"].setChecked(self.hands_free.is_on)
        for name, value in enabled.items():
            self._buttons[name].setEnabled(bool(value))
        self._leave.setEnabled(idle)

    def show_pictures(self) -> None:
        """Show the live pictures, or the take that is playing, and update the instruments."""
        if self.playback and not self.playback.is_playing:
            self.stop_playback()
        readings = self._gauges.read()
        live = {"rgb": readings.colour, "ir": readings.infrared}
        for name, preview in self.previews.items():
            if self.playback:
                prompt = self.session.finished[-1].prompt
                preview.display(self.playback.frames.get(name), f"playing {prompt.id}")
            elif name == "rgb":
                preview.display(live[name], guide_colour=AMBER if readings.distance_advice else GREEN)
            else:
                preview.display(live[name])
        self.instruments.show_level(readings)
        if self._pictures_shown % _PICTURES_A_READING == 0:
            self.instruments.refresh(readings)
        self._pictures_shown += 1

    def _show_verdict(self) -> None:
        """Show the verdict on the take that the operator has gone back to, or else on the last."""
        session, progress = self.session, self.session.progress
        revisited = session.state is State.READY and session.cursor in progress.findings
        number = session.cursor if revisited else session.last_recorded
        if number is None or session.recording:
            self.verdict.tell(
                "Checks", None, "Watching" if session.recording and session.recording.check else ""
            )
            return
        if session.interruption or progress.marks[number] is Mark.INTERRUPTED:
            own = progress.slots[session.interruption.number if session.interruption else number]
            self.verdict.tell(own.prompt.id, None, "Interrupted")
            return
        is_waiting = number in session.being_checked()
        self.verdict.tell(
            progress.slots[number].prompt.id,
            None if is_waiting else progress.findings.get(number),
            "Checking" if is_waiting else "Not checked",
            f"\nPress {'Space' if revisited else 'R'} to redo it.",
        )

    def _play(self) -> None:
        session = self.session
        if not session.recording and (folder := session.last_take_folder):
            self.hands_free.stop()  # It would record the loudspeaker.
            self.playback = play_saved_take(folder, session.finished[-1])
            if trouble := self.playback.loudspeaker.trouble:
                session.notice = Notice("warning", trouble)

    def _ask_for_note(self) -> None:
        session = self.session
        if session.recording or not session.last_take_folder:
            return
        self.hands_free.stop()
        take, dialog = session.finished[-1], QInputDialog(self)
        dialog.setWindowTitle("Note")
        dialog.setLabelText(f"A note on {take.prompt.id}, which goes into the dataset:")
        dialog.setTextValue(session.progress.note_on(take))
        dialog.textValueSelected.connect(partial(session.annotate, take))
        dialog.finished.connect(dialog.deleteLater)
        dialog.setWindowModality(Qt.WindowModality.ApplicationModal)  # Or its letters would be shortcuts.
        dialog.show()
