"""List a review's takes, under a search box and a filter."""

from typing import Any

from PyQt6.QtCore import QAbstractListModel, QModelIndex, Qt, pyqtSignal
from PyQt6.QtGui import QColor
from PyQt6.QtWidgets import QComboBox, QLineEdit, QListView, QVBoxLayout, QWidget

from avir_collect.review.state import SHOWN, Review
from avir_collect.ui.theme import GREEN, MUTED, button
from avir_collect.ui.verdict import COLOURS
from avir_prep.quality.findings import titles_of

_SIGNS = {"accept": "\N{CHECK MARK} accepted", "reject": "\N{MULTIPLICATION SIGN} rejected"}
_COLOURS = COLOURS | {"accept": GREEN, "reject": MUTED, "unchecked": MUTED}


class _Rows(QAbstractListModel):
    def __init__(self, review: Review) -> None:
        super().__init__()
        self._review, self.items = review, review.items

    def rowCount(self, parent: QModelIndex = QModelIndex()) -> int:  # noqa: B008
        return len(self.items)

    def data(self, index: QModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        review, take = self._review, self.items[index.row()].take
        if role == Qt.ItemDataRole.DisplayRole:
            findings = review.findings(take)
            state = "not checked" if findings is None else titles_of(findings) or "pass"
            return f"{take.id}\n{_SIGNS.get(review.standing(take), state)}"
        if role == Qt.ItemDataRole.ForegroundRole:
            return QColor(_COLOURS[review.standing(take)])
        return None


class TakeList(QWidget):
    """This emits `chosen` with a row, `narrowed` after a search or filter, and `accepted` for all rows."""

    chosen = pyqtSignal(int)
    narrowed = pyqtSignal()
    accepted = pyqtSignal()

    def __init__(self, review: Review) -> None:
        super().__init__()
        self._review, self._rows = review, _Rows(review)
        self.search, self.filter, self._view = QLineEdit(), QComboBox(), QListView()
        self.accept_all = button("", self.accepted.emit)
        self.accept_all.setToolTip("Failed and unchecked takes are left for you to watch.")
        self.search.setPlaceholderText("Search, then Enter  (/)")
        self.search.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.search.returnPressed.connect(self.narrowed)
        self.filter.addItems(SHOWN)
        self.filter.currentIndexChanged.connect(self.narrowed)
        self._view.setModel(self._rows)
        self._view.setUniformItemSizes(True)
        self._view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._view.pressed.connect(lambda index: self.chosen.emit(index.row()))
        for widget in self.filter, self._view:
            widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setFixedWidth(260)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        for child in self.search, self.filter, self._view, self.accept_all:
            column.addWidget(child)

    def refresh(self) -> None:
        """Bring the rows and the cursor up to date with the review."""
        review, rows = self._review, self._rows
        if rows.items is not review.items:
            rows.beginResetModel()
            rows.items = review.items
            rows.endResetModel()
        rows.dataChanged.emit(rows.index(0), rows.index(len(rows.items) - 1))
        self._view.setCurrentIndex(rows.index(review.cursor))
        number = len(review.acceptable())
        self.accept_all.setText(f"Accept {number} of these")
        self.accept_all.setEnabled(number > 0)
