"""Draw a take's sound, with its words, its findings and the playhead."""

import numpy as np
from PyQt6.QtCore import QLineF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PyQt6.QtWidgets import QWidget

from avir_collect.review.preview import TakePreview
from avir_collect.ui.theme import AMBER, BLUE, LINE, PANEL, RED, TEXT

_COLUMNS = 1200
_WORD_ROW, _FINDING_ROW = 22, 6


class Waveform(QWidget):
    """The waveform is a take's timeline. A click emits `sought` with the time there, in seconds."""

    sought = pyqtSignal(float)

    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(110)
        self.words: list[tuple[str, float, float]] = []
        self._preview: TakePreview | None = None
        self._peaks: list[float] = []
        self._time_s = 0.0

    def load(self, preview: TakePreview | None, words: list[tuple[str, float, float]]) -> None:
        """Show a take, or nothing. Each word has its start and end in seconds."""
        self._preview, self.words, self._peaks = preview, words, []
        if preview and len(preview.sound) >= _COLUMNS:
            starts = np.arange(_COLUMNS) * len(preview.sound) // _COLUMNS
            peaks = np.maximum.reduceat(np.abs(preview.sound.astype(np.float32)), starts)
            self._peaks = (peaks / max(peaks.max(), 1000)).tolist()
        self.update()

    def point_at(self, time_s: float) -> None:
        """Move the playhead to `time_s` seconds into the take."""
        self._time_s = time_s
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        """Draw the findings along the top, the sound, the words along the bottom, and the playhead."""
        painter, width, height = QPainter(self), self.width(), self.height()
        painter.fillRect(self.rect(), QColor(PANEL))
        if not (preview := self._preview):
            return
        scale, reach = width / preview.seconds, (height - _WORD_ROW - _FINDING_ROW) / 2
        for finding in reversed(preview.check.findings):
            box = QRectF(finding.start_s * scale, 0, (finding.end_s - finding.start_s) * scale, _FINDING_ROW)
            painter.fillRect(box, QColor(RED if finding.fails else AMBER))
        painter.setPen(QColor(BLUE))
        middle = _FINDING_ROW + reach
        lines = []
        for column, peak in enumerate(self._peaks):
            x = column * width / _COLUMNS
            lines.append(QLineF(x, middle - peak * reach, x, middle + peak * reach))
        painter.drawLines(lines)
        for word, start_s, end_s in self.words:
            box = QRectF(start_s * scale, height - _WORD_ROW, (end_s - start_s) * scale - 1, _WORD_ROW)
            painter.fillRect(box, QColor(BLUE if start_s <= self._time_s < end_s else LINE))
            painter.setPen(QColor(TEXT))
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, word)
        painter.setPen(QPen(QColor(TEXT), 2))
        painter.drawLine(QLineF(self._time_s * scale, 0, self._time_s * scale, height))

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        """Ask to play from the time under the pointer."""
        if event and self._preview:
            self.sought.emit(event.position().x() / self.width() * self._preview.seconds)
