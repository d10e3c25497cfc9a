"""Show a review in a window, and pass the reviewer's keys to it."""

from collections.abc import Callable
from functools import partial
from math import inf

from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtGui import QCloseEvent, QKeySequence, QShortcut
from PyQt6.QtWidgets import QHBoxLayout, QLineEdit, QMainWindow, QVBoxLayout, QWidget

from avir_collect.review.loader import PreviewLoader
from avir_collect.review.preview import LONGEST_SHOWN_S, TakePreview
from avir_collect.review.state import Review
from avir_collect.ui.player import Player
from avir_collect.ui.take_list import TakeList
from avir_collect.ui.theme import AMBER, GREEN, MUTED, RED, Text, button, row_of
from avir_collect.ui.verdict import VerdictPanel
from avir_landmarks.track import MOST_FACES
from avir_prep.errors import AvirError
from avir_prep.runtime.wording import count, describe_error

_TICK_MS = 15
_PREPARED_AHEAD = 2
_DECIDED = {"accept": ("Accepted", GREEN), "reject": ("Rejected", MUTED)}
_BUTTONS = {
    "A": "Accept",
    "R": "Reject",
    "U": "Undo",
    "Space": "Play",
    "I": "Start here",
    "O": "End here",
    "X": "Untrim",
    "Right": "Other attempt",
}
_KEYS = "\N{UPWARDS ARROW}\N{DOWNWARDS ARROW} take    , . frame"


class ReviewWindow(QMainWindow):
    """This window lists the takes, and plays the current one above its text and its verdict."""

    def __init__(self, review: Review, loader: PreviewLoader) -> None:
        super().__init__()
        self.setWindowTitle("AVIR review")
        self.resize(1280, 700)
        self.review, self._loader = review, loader
        self.player, self.verdict, self.list = Player(), VerdictPanel(3, review.is_recorded), TakeList(review)
        self.title, self.status, self.notice = Text(role="title"), Text(role="caption"), Text(role="caption")
        self.text = self._line("Correct the text  (T)", review.correct)
        self.reason = self._line("Reject, with a reason  (W)", review.reject)
        self.note = self._line("Note  (N)", review.annotate)
        self._is_loaded = False

        actions = self._actions()
        for key, action in actions.items():
            shortcut = QShortcut(QKeySequence(key), self)
            shortcut.setAutoRepeat(key not in _BUTTONS)
            shortcut.activated.connect(action)
        self.buttons = {key: button(f"{label}  ({key})", actions[key]) for key, label in _BUTTONS.items()}
        self.buttons["Right"].setText(f"{_BUTTONS['Right']}  (\N{RIGHTWARDS ARROW})")
        self.buttons["A"].setProperty("role", "main")
        self.faces = [button(f"Face {n}", actions[str(n)]) for n in range(1, MOST_FACES + 1)]
        self.list.chosen.connect(lambda row: self._act(partial(review.move, row - review.cursor)))
        self.list.narrowed.connect(self._narrow)
        self.list.accepted.connect(partial(self._act, review.accept_listed))
        self._lay_out()
        self._refresh()
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._tick)
        self._timer.start(_TICK_MS)

    def closeEvent(self, event: QCloseEvent | None) -> None:
        """Stop playing. The decisions are already saved."""
        self._timer.stop()
        self.player.pause()

    def _line(self, hint: str, save: Callable[[str], None]) -> QLineEdit:
        line = QLineEdit()
        line.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        line.setPlaceholderText(hint)
        line.setToolTip(hint)
        line.returnPressed.connect(lambda: self._act(partial(save, line.text())))
        return line

    def _lay_out(self) -> None:
        self.setCentralWidget(QWidget())
        self.verdict.setMinimumHeight(135)
        self.notice.setMinimumWidth(1)  # A long path must not widen the window.
        column, row = QVBoxLayout(), QHBoxLayout(self.centralWidget())
        column.addLayout(row_of(self.title, None, *self.faces, self.status))
        column.addWidget(self.player, 1)
        column.addWidget(self.text)
        column.addWidget(self.verdict)
        column.addLayout(row_of(self.reason, self.note))
        column.addLayout(row_of(*self.buttons.values(), None))
        column.addLayout(row_of(self.notice, None, Text(_KEYS, "caption")))
        row.addWidget(self.list)
        row.addLayout(column, 1)

    def _actions(self) -> dict[str, Callable[[], None]]:
        """Give each key's action. While a line of text has the focus, it takes the letters for itself."""
        review, player = self.review, self.player
        moves = {
            "Down": 1,
            "Up": -1,
            "PgDown": 10,
            "PgUp": -10,
            "End": len(review.entries),
            "Home": -len(review.entries),
        }
        changes: dict[str, Callable[[], None]] = {
            **{key: partial(review.move, rows) for key, rows in moves.items()},
            "Right": partial(review.show_attempt, 1),
            "Left": partial(review.show_attempt, -1),
            "A": review.accept,
            "R": lambda: review.reject(self.reason.text()),
            "X": review.untrim,
            "U": review.undo,
            "Ctrl+Z": review.undo,
            "Esc": lambda: None,  # The refresh that follows drops an unfinished correction.
        }
        actions: dict[str, Callable[[], None]] = {
            key: partial(self._act, change) for key, change in changes.items()
        }
        return actions | {
            **{str(place): partial(self._choose_face, place) for place in range(MOST_FACES + 1)},
            "T": self.text.setFocus,
            "W": self.reason.setFocus,
            "N": self.note.setFocus,
            "/": self.list.search.setFocus,
            "I": partial(self._trim, is_start=True),
            "O": partial(self._trim, is_start=False),
            "Space": player.toggle,
            ",": partial(player.step, -1),
            ".": partial(player.step, 1),
        }

    def _narrow(self) -> None:
        if self.review.narrow(self.list.search.text(), self.list.filter.currentText()):
            self._act(lambda: None)
        else:
            self.notice.say("No take matches, so the list is as it was.", RED)
            self.list.accept_all.setEnabled(False)

    def _trim(self, is_start: bool) -> None:
        """Cut off what lies before or after the frame in view. The take is then shown as it will be built."""
        if not (preview := self.player.showing):
            return
        take, frame_s = self.review.item.take, preview.start_s + self.player.frame / preview.fps
        is_placed = take.part and preview.seconds < LONGEST_SHOWN_S  # Its ends have been refined.
        end_s = preview.start_s + preview.seconds if is_placed else inf
        _, end_s = self.review.decisions.of(take).trim_s or (0, end_s)
        span_s = (frame_s, end_s) if is_start else (preview.start_s, frame_s + 1 / preview.fps)
        heard = [
            (word, start + preview.start_s, end + preview.start_s) for word, start, end in preview.check.words
        ]
        self._act(partial(self.review.trim, span_s, heard))

    def _choose_face(self, place: int) -> None:
        if not place or (self.player.showing and self.player.showing.face_count >= max(place, 2)):
            self._act(partial(self.review.choose_face, place))

    def _act(self, change: Callable[[], None]) -> None:
        for line in self.text, self.reason, self.note, self.list.search:
            line.clearFocus()
        try:
            change()
        except (AvirError, OSError) as error:
            self.notice.say(f"That was not saved. {describe_error(error)}", RED)
        else:
            self._refresh()

    def _refresh(self) -> None:
        review, item = self.review, self.review.item
        upcoming = review.items[review.cursor : review.cursor + 1 + _PREPARED_AHEAD]
        self._loader.want([review.as_corrected(item.take) for item in upcoming])
        self.title.say(item.take.id)
        self.text.setText(review.as_corrected(item.take).text)
        decision = review.decisions.of(item.take)
        self.reason.setText(decision.reason)
        self.note.setText(decision.note)
        self.buttons["X"].setEnabled(bool(decision.trim_s))
        self.buttons["Right"].setEnabled(len(item.attempts) > 1)
        decided = sum(bool(review.decisions.of(item.take).choice) for item in review.items)
        self.status.say(f"{review.cursor + 1} of {len(review.items)}; {decided} decided")
        if unchecked := sum(review.findings(item.take) is None for item in review.items):
            self.notice.say(
                f"{count(unchecked, 'take')} not checked yet. To have them worst first, run avir-prep check.",
                AMBER,
            )
        else:
            self.notice.say(f"Decisions are saved at once, in {review.decisions.path}")
        self._is_loaded = False
        self.player.load(None, [])
        self._show_verdict()
        self._tick()

    def _show_verdict(self) -> None:
        review, item = self.review, self.review.item
        decision, parts = review.decisions.of(item.take), []
        face_count = self.player.showing.face_count if self.player.showing else 1
        for place, face in enumerate(self.faces, 1):
            face.setVisible(face_count >= max(place, 2))
        if len(item.attempts) > 1:
            built = review.to_be_built(item)
            if built is None:
                which = "none"
            elif built is item.take:
                which = "this one"
            else:
                which = built.id
            parts.append(f"One of {len(item.attempts)} attempts; the build takes {which}")
        if decision.trim_s:
            start_s, end_s = decision.trim_s
            parts.append(
                f"Trimmed, from {start_s:.2f} s to {'the end' if end_s == inf else f'{end_s:.2f} s'}"
            )
        if decision.text:
            parts.append(f'The text was "{item.take.text}"')
        if decision.face:
            parts.append(f"You chose face {decision.face}; 0 takes that back")
        elif face_count > 1:
            parts.append("Press a face's number to crop that one")
        if not self._is_loaded:
            parts.append("Loading")
        self.verdict.tell(
            ".  ".join(parts), review.findings(item.take), "Not checked" if self._is_loaded else "Checking"
        )
        if decision.choice:
            self.verdict.heading.say(*_DECIDED[decision.choice])
        self.list.refresh()

    def _tick(self) -> None:
        take = self.review.as_corrected(self.review.item.take)
        if not self._is_loaded and (result := self._loader.get(take)) is not None:
            self._is_loaded = True
            if isinstance(result, TakePreview):
                self.player.load(result, list(take.words) or result.check.words)
                self.review.note(take, result.check, result.trouble)
            self._show_verdict()
            if isinstance(result, str):
                self.notice.say(f"It cannot be shown: {result}", RED)
            elif self.player.playback and (trouble := self.player.playback.loudspeaker.trouble):
                self.notice.say(trouble, AMBER)
        self.player.tick()
