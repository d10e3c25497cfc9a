"""Show a session to the operator, and pass their keys and clicks to it."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from avir_collect.gauges import Gauges
from avir_collect.playback import Playback, play_saved_take
from avir_collect.session import Notice, Session, State
from avir_collect.ui.cue import LargeText, cue_for
from avir_collect.ui.grid import Grid
from avir_collect.ui.instruments import Instruments, distance_advice
from avir_collect.ui.preview import Preview
from avir_collect.ui.theme import AMBER, GREEN, LEVELS, RED, Panel, Text
from avir_collect.ui.verdict import VerdictPanel
from avir_landmarks.shape import Image
from avir_prep.quality.findings import codes_of

Key = Qt.Key
# Pedals and presenters send page or arrow keys.
KEYS = {
    "press": (Key.Key_Space, Key.Key_Return, Key.Key_Enter),
    "redo": (Key.Key_R,),
    "flagged": (Key.Key_F,),
    "skip": (Key.Key_S, Key.Key_Right, Key.Key_PageDown),
    "back": (Key.Key_B, Key.Key_Left, Key.Key_PageUp),
    "play": (Key.Key_P,),
}
_LABELS = {
    "press": "",
    "redo": "Redo  (R)",
    "flagged": "Flagged  (F)",
    "skip": "Skip  (S)",
    "back": "Back  (B)",
    "play": "Play last  (P)",
}
_MAIN_LABELS = {State.LIGHTING: "Lighting is set", State.RECORDING: "Stop", State.TAIL: "Stop"}
_DOT = "  \N{MIDDLE DOT}  "
_PICTURES_A_READING = 5
_MOST_NAMED = 4


class OperatorPage(QWidget):
    """This page has the pictures, readings, prompt, grid and buttons. `left` asks to change speaker."""

    left = pyqtSignal()

    def __init__(self, session: Session, script_name: str) -> None:
        super().__init__()
        self.session, self._gauges, self._pictures_shown = session, Gauges(session.capture), 0
        self.playback: Playback[Image] | None = None
        self._actions: dict[str, Callable[[], None]] = {
            "press": session.press,
            "redo": session.redo,
            "flagged": session.redo_flagged,
            "skip": session.skip,
            "back": session.back,
            "play": self._play,
        }
        device = session.capture.device
        self._place, self.heading, self.notice = Text(role="caption"), Text(role="value"), Text(wrap=True)
        self.prompt = LargeText(0.6)
        self.grid = Grid(session.progress)
        self.instruments = Instruments(session)
        self.verdict = VerdictPanel(2)
        self.previews = {
            name: Preview(title)
            for name, title in [("rgb", "Colour"), ("ir", "Infrared")]
            if name in device.streams
        }
        self._buttons = {name: _button(label, partial(self.act, name)) for name, label in _LABELS.items()}
        self._buttons["press"].setProperty("role", "main")
        self._buttons["press"].setMinimumWidth(220)
        self._leave = _button("Change speaker", self.left.emit)
        self.grid.chosen.connect(session.go_to)
        self._lay_out(script_name)

    def _lay_out(self, script_name: str) -> None:
        device = self.session.capture.device
        badge = Text(role="value")
        badge.say("SIMULATED" if device.simulated else "", AMBER)
        about = Text(
            _DOT.join([self.session.store.root.resolve().name, f"script {script_name}", device.name]),
            "caption",
        )
        top = _row(Text(self.session.speaker.id, "title"), about, None, badge, self._leave)

        pictures = QHBoxLayout()
        for preview, stretch in zip(self.previews.values(), (178, 121), strict=False):
            pictures.addWidget(preview, stretch)
        self.verdict.setFixedWidth(290)
        pictures.addWidget(self.verdict)
        prompt = Panel()
        prompt.column.addLayout(_row(self.heading, None, self._place))
        prompt.column.addWidget(self.prompt, 1)
        self.prompt.setMinimumHeight(48)
        self.notice.setMinimumHeight(38)
        bottom = _row(*self._buttons.values())
        bottom.addWidget(self.notice, 1)

        column = QVBoxLayout(self)
        column.setContentsMargins(14, 10, 14, 12)
        column.setSpacing(8)
        column.addLayout(top)
        column.addLayout(pictures, 7)
        column.addWidget(self.instruments)
        column.addWidget(prompt, 2)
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
        cue, (lighting, prompt) = cue_for(session, groups_a_line=4), session.slot
        self.prompt.say(cue.text, cue.text_colour if session.recording else "white")
        if session.recording:
            self.heading.say(f"\N{BLACK CIRCLE} Recording  {session.recording.elapsed_s:.0f} s", RED)
        elif state is State.READY and obstacle:
            self.heading.say("Not ready", AMBER)
        elif state is State.READY:
            self.heading.say("Ready", GREEN)
        else:
            self.heading.say(cue.heading, cue.colour)
        progress = session.progress
        self._show_verdict()
        if state in (State.LIGHTING, State.DONE):
            self._show_what_is_left(cue.text)
        self._place.say(
            _DOT.join([lighting.title, prompt.id, f"{progress.saved} of {len(progress.slots)} saved"])
        )
        self.grid.refresh(None if state is State.DONE else session.cursor)

        notice = session.notice
        if obstacle and not (notice and notice.level == "error"):
            notice = Notice("warning", obstacle)
        self.notice.say(notice.text if notice else "", LEVELS[notice.level] if notice else "")
        idle = session.recording is None
        self._buttons["press"].setText(f"{_MAIN_LABELS.get(state, 'Record')}  (Space)")
        enabled = {
            "press": state is not State.DONE and not (state is State.READY and obstacle),
            "flagged": idle and session.to_redo(),
            "skip": state is State.READY,
            "back": idle,
            "play": idle and session.last_take_folder is not None,
        }
        for name, value in enabled.items():
            self._buttons[name].setEnabled(bool(value))
        self._leave.setEnabled(idle)

    def show_pictures(self) -> None:
        """Show the live pictures, or the take that is playing, and update the instruments."""
        if self.playback and not self.playback.is_playing:
            self.stop_playback()
        readings = self._gauges.read()
        live = {"rgb": readings.colour, "ir": readings.infrared}
        misplaced = readings.distance_m is not None and distance_advice(readings.distance_m)
        for name, preview in self.previews.items():
            if self.playback:
                prompt = self.session.finished[-1].prompt
                preview.display(self.playback.frames.get(name), f"playing {prompt.id}")
            elif name == "rgb":
                preview.display(live[name], guide_colour=AMBER if misplaced else GREEN)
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
        is_waiting = number in session.being_checked()
        self.verdict.tell(
            progress.slots[number].prompt.id,
            None if is_waiting else progress.findings.get(number),
            "Checking" if is_waiting else "Not checked",
            f"\nPress {'Space' if revisited else 'R'} to redo it.",
        )

    def _show_what_is_left(self, instructions: str) -> None:
        session, progress = self.session, self.session.progress
        if numbers := session.to_redo():
            names = [
                f"{progress.slots[n].prompt.id} ({codes_of(progress.findings.get(n, [])[:1]) or 'drops'})"
                for n in numbers
            ]
            listed = ", ".join(names[:_MOST_NAMED])
            if len(names) > _MOST_NAMED:
                listed += f" and {len(names) - _MOST_NAMED} more"
            deadline = "the speaker leaves" if session.state is State.DONE else "the lighting changes"
            self.prompt.say(f"Before {deadline}, press F to redo {listed}.\n{instructions}", AMBER)
        elif session.being_checked():
            self.prompt.say(f"Wait for the last verdict.\n{instructions}", AMBER)

    def _play(self) -> None:
        session = self.session
        if not session.recording and (folder := session.last_take_folder):
            self.playback = play_saved_take(folder, session.finished[-1])
            if trouble := self.playback.loudspeaker.trouble:
                session.notice = Notice("warning", trouble)


def _button(label: str, action: Callable[[], None]) -> QPushButton:
    button = QPushButton(label)
    button.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # Or Space would click whichever was used last.
    button.clicked.connect(lambda: action())
    return button


def _row(*widgets: QWidget | None) -> QHBoxLayout:
    """Lay widgets out in a row, with a stretch for each None."""
    row = QHBoxLayout()
    row.setSpacing(10)
    for widget in widgets:
        if widget is None:
            row.addStretch()
        else:
            row.addWidget(widget)
    return row
