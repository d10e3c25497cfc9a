"""Show a review in a window, and pass the reviewer's keys to it."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PyQt6.QtCore import QAbstractListModel, QModelIndex, Qt, QTimer
from PyQt6.QtGui import QCloseEvent, QColor, QKeySequence, QShortcut
from PyQt6.QtWidgets import QHBoxLayout, QLineEdit, QListView, QMainWindow, QVBoxLayout, QWidget

from avir_collect.review.loader import PreviewLoader
from avir_collect.review.preview import TakePreview
from avir_collect.review.state import Review
from avir_collect.ui.player import Player
from avir_collect.ui.theme import AMBER, MUTED, RED, Text
from avir_collect.ui.verdict import COLOURS, VerdictPanel
from avir_landmarks.track import MOST_FACES
from avir_prep.errors import AvirError
from avir_prep.quality.findings import codes_of, verdict_of
from avir_prep.runtime.wording import count, describe_os_error

_TICK_MS = 15
_PREPARED_AHEAD = 2
_SIGNS = {"accept": "\N{CHECK MARK} accepted", "reject": "\N{MULTIPLICATION SIGN} rejected"}
_KEYS = (
    "A accept    R reject    T correct the text    U undo    \N{UPWARDS ARROW}\N{DOWNWARDS ARROW} take    "
    "\N{LEFTWARDS ARROW}\N{RIGHTWARDS ARROW} attempt    Space play    , . frame"
)


class _Takes(QAbstractListModel):
    """This gives Qt's list a row for each entry of a review."""

    def __init__(self, review: Review) -> None:
        super().__init__()
        self._review = review

    def rowCount(self, parent: QModelIndex = QModelIndex()) -> int:  # noqa: B008
        return len(self._review.items)

    def data(self, index: QModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        take = self._review.items[index.row()].take
        findings, choice = self._review.findings(take), self._review.decisions.of(take).choice
        if role == Qt.ItemDataRole.DisplayRole:
            state = "not checked" if findings is None else codes_of(findings).replace(";", ", ") or "pass"
            return f"{take.id}\n{_SIGNS.get(choice, state)}"
        if role == Qt.ItemDataRole.ForegroundRole:
            return QColor(MUTED if choice or findings is None else COLOURS[verdict_of(findings)])
        return None


class ReviewWindow(QMainWindow):
    """This window lists the takes, and plays the current one above its text and its verdict."""

    def __init__(self, review: Review, loader: PreviewLoader) -> None:
        super().__init__()
        self.setWindowTitle("AVIR review")
        self.resize(1280, 700)
        self.review, self._loader, self._model = review, loader, _Takes(review)
        self.player, self.verdict, self.text, self.list = (
            Player(),
            VerdictPanel(3, review.is_recorded),
            QLineEdit(),
            QListView(),
        )
        self.title, self.status, self.notice = Text(role="title"), Text(role="caption"), Text(role="caption")
        self._is_loaded = False

        self.list.setModel(self._model)
        self.list.setUniformItemSizes(True)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.pressed.connect(lambda index: self._act(partial(review.move, index.row() - review.cursor)))
        self.text.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.text.setPlaceholderText("No text")
        self.text.returnPressed.connect(lambda: self._act(partial(review.correct, self.text.text())))
        self._lay_out()
        self._bind_keys()
        self._refresh()
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._tick)
        self._timer.start(_TICK_MS)

    def closeEvent(self, event: QCloseEvent | None) -> None:
        """Stop playing. The decisions are already saved."""
        self._timer.stop()
        self.player.pause()

    def _lay_out(self) -> None:
        self.setCentralWidget(QWidget())
        self.list.setFixedWidth(250)
        self.verdict.setMinimumHeight(150)
        top, column, row = QHBoxLayout(), QVBoxLayout(), QHBoxLayout(self.centralWidget())
        top.addWidget(self.title, 1)
        top.addWidget(self.status)
        column.addLayout(top)
        column.addWidget(self.player, 1)
        for widget in self.text, self.verdict, self.notice, Text(_KEYS, "caption"):
            column.addWidget(widget)
        row.addWidget(self.list)
        row.addLayout(column, 1)

    def _bind_keys(self) -> None:
        """Bind the shortcuts. While the text has the focus, it takes the letters and arrows for itself."""
        review, player = self.review, self.player
        moves = {
            "Down": 1,
            "Up": -1,
            "PgDown": 10,
            "PgUp": -10,
            "End": len(review.items),
            "Home": -len(review.items),
        }
        changes: dict[str, Callable[[], None]] = {
            **{key: partial(review.move, rows) for key, rows in moves.items()},
            "Right": partial(review.show_attempt, 1),
            "Left": partial(review.show_attempt, -1),
            "A": review.accept,
            "R": review.reject,
            "U": review.undo,
            "Ctrl+Z": review.undo,
            "Esc": lambda: None,  # The refresh that follows drops an unfinished correction.
        }
        actions: dict[str, Callable[[], None]] = {
            key: partial(self._act, change) for key, change in changes.items()
        }
        actions |= {
            **{str(place): partial(self._choose_face, place) for place in range(MOST_FACES + 1)},
            "T": self.text.setFocus,
            "Space": player.toggle,
            ",": partial(player.step, -1),
            ".": partial(player.step, 1),
        }
        for key, action in actions.items():
            shortcut = QShortcut(QKeySequence(key), self)
            shortcut.setAutoRepeat(key not in ("A", "R", "U"))
            shortcut.activated.connect(action)

    def _choose_face(self, place: int) -> None:
        if not place or (self.player.showing and 1 < self.player.showing.face_count >= place):
            self._act(partial(self.review.choose_face, place))

    def _act(self, change: Callable[[], None]) -> None:
        self.text.clearFocus()
        try:
            change()
        except (AvirError, OSError) as error:
            self.notice.say(
                f"That was not saved. {describe_os_error(error) if isinstance(error, OSError) else error}",
                RED,
            )
        else:
            self._refresh()

    def _refresh(self) -> None:
        review, item = self.review, self.review.item
        upcoming = review.items[review.cursor : review.cursor + 1 + _PREPARED_AHEAD]
        self._loader.want([review.as_corrected(item.take) for item in upcoming])
        self.list.setCurrentIndex(self._model.index(review.cursor))
        self.title.say(item.take.id)
        self.text.setText(review.as_corrected(item.take).text)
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
        if len(item.attempts) > 1:
            built = review.to_be_built(item)
            if built is None:
                which = "none"
            elif built is item.take:
                which = "this one"
            else:
                which = built.id
            parts.append(f"One of {len(item.attempts)} attempts; the build takes {which}")
        if decision.choice:
            parts.append(_SIGNS[decision.choice])
        if decision.text:
            parts.append(f'The text was "{item.take.text}"')
        if decision.face:
            parts.append(f"You chose face {decision.face}; 0 takes that back")
        elif self.player.showing and self.player.showing.face_count > 1:
            parts.append("Press a face's number to crop that one")
        if not self._is_loaded:
            parts.append("Loading")
        self.verdict.tell(
            ".  ".join(parts), review.findings(item.take), "Not checked" if self._is_loaded else "Checking"
        )
        self._model.dataChanged.emit(self._model.index(0), self._model.index(len(review.items) - 1))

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
