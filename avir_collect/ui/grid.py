"""Draw a speaker's progress as a grid."""

from html import escape
from itertools import pairwise

from PyQt6.QtCore import QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PyQt6.QtWidgets import QWidget

from avir_collect.progress import Mark, Progress
from avir_collect.ui.theme import AMBER, BACKGROUND, BLUE, GREEN, LINE, MUTED, RED, TEXT

_ROW, _HEAD, _LABELS = 22, 18, 110
# A sign as well as a colour, for those who cannot tell red from green.
_LOOKS = {
    Mark.MISSING: (LINE, ""),
    Mark.SAVING: (BLUE, ""),
    Mark.SAVED: (GREEN, ""),
    Mark.WARNED: (AMBER, "!"),
    Mark.FAILED: (RED, "!"),
    Mark.INTERRUPTED: (RED, "\N{MULTIPLICATION SIGN}"),
    Mark.SKIPPED: (MUTED, "\N{EN DASH}"),
}


class Grid(QWidget):
    """The grid has a row for each lighting and a cell for each prompt. `chosen` emits a slot's number."""

    chosen = pyqtSignal(int)

    def __init__(self, progress: Progress) -> None:
        super().__init__()
        self._progress = progress
        self._shown: tuple[list[Mark], int | None] = [], None
        self.setFixedHeight(_HEAD + _ROW * len(progress.lightings))
        self.setMouseTracking(True)

    def refresh(self, cursor: int | None) -> None:
        """Repaint if the marks or the cursor have changed. With None, no cell is outlined."""
        if (self._progress.marks, cursor) != self._shown:
            self._shown = list(self._progress.marks), cursor
            self.update()

    def cell(self, number: int) -> QRectF:
        """Give a slot's rectangle, in the widget's pixels."""
        row, column = divmod(number, len(self._progress.prompts))
        pitch = min((self.width() - _LABELS) / len(self._progress.prompts), 60)
        return QRectF(_LABELS + column * pitch, _HEAD + row * _ROW, pitch, _ROW)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        """Draw the names of the prompt sets and lighting conditions, and then the cells."""
        painter, (marks, cursor) = QPainter(self), self._shown
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        font = painter.font()
        font.setPixelSize(12)
        painter.setFont(font)
        painter.setPen(QColor(MUTED))
        sets = [prompt.set for prompt in self._progress.prompts]
        for column, (before, name) in enumerate(pairwise(["", *sets])):
            if name != before:
                painter.drawText(QPointF(self.cell(column).left() + 2, _HEAD - 6), name)
        for row, lighting in enumerate(self._progress.lightings):
            box = QRectF(0, _HEAD + row * _ROW, _LABELS - 6, _ROW)
            painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, lighting.title)
        for number, mark in enumerate(marks):
            colour, sign = _LOOKS[mark]
            gap = min(self.cell(number).width() / 6, 2)
            box = self.cell(number).adjusted(gap, 2, -gap, -2)
            painter.setPen(QPen(QColor(TEXT), 2) if number == cursor else QPen(Qt.PenStyle.NoPen))
            painter.setBrush(QColor(colour))
            painter.drawRoundedRect(box, 3, 3)
            painter.setPen(QColor(BACKGROUND))
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, sign)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        """Choose the slot under the pointer."""
        if (number := self._under(event)) is not None:
            self.chosen.emit(number)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        """Put the prompt and findings of the slot under the pointer in the tooltip."""
        if (number := self._under(event)) is not None:
            prompt, mark = self._progress.slots[number].prompt, self._progress.marks[number]
            lines = [
                prompt.show,
                *(finding.sentence(is_recorded=True) for finding in self._progress.findings.get(number, [])),
            ]
            self.setToolTip(f"<p>{prompt.id}, {mark.value}<br>{'<br>'.join(map(escape, lines))}</p>")

    def _under(self, event: QMouseEvent | None) -> int | None:
        if event is None:
            return None
        numbers = range(len(self._progress.slots))
        return next((number for number in numbers if self.cell(number).contains(event.position())), None)
