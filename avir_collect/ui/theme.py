"""Define the colours and styles. The theme is dark, since a bright screen would light the face."""

import signal
from collections.abc import Callable

from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtWidgets import QApplication, QFrame, QHBoxLayout, QLabel, QPushButton, QVBoxLayout, QWidget

BACKGROUND, PANEL, LINE = "#14171c", "#1e232b", "#323a46"
TEXT, MUTED = "#e8ebf0", "#98a2b3"
BLUE, GREEN, AMBER, RED = "#5aa2ff", "#3ecf8e", "#f5b84a", "#ff5d5d"
LEVELS = {"info": GREEN, "warning": AMBER, "error": RED}

STYLE = f"""
QWidget {{ color: {TEXT}; font-size: 14px; }}
QMainWindow, QDialog, QToolTip, QAbstractItemView {{ background: {BACKGROUND}; }}
QFrame[role="panel"] {{ background: {PANEL}; border-radius: 8px; }}
QLabel[role="title"] {{ font-size: 20px; font-weight: 600; }}
QLabel[role="caption"] {{ color: {MUTED}; font-size: 12px; }}
QLabel[role="value"] {{ font-size: 17px; font-weight: 600; }}
QPushButton {{ background: {LINE}; border: none; border-radius: 6px; padding: 9px 16px; }}
QPushButton:hover {{ background: #414b5a; }}
QPushButton[role="main"] {{ background: {BLUE}; color: {BACKGROUND}; font-weight: 600; }}
QPushButton:checked {{ background: {GREEN}; color: {BACKGROUND}; }}
QPushButton:disabled {{ background: #232830; color: #5d6675; }}
QLineEdit, QComboBox, QListWidget {{
    background: {BACKGROUND}; border: 1px solid {LINE}; border-radius: 6px; padding: 7px;
}}
QLineEdit:focus, QComboBox:focus, QListWidget:focus {{ border-color: {BLUE}; }}
QListView::item {{ padding: 7px; }}
QListView::item:selected {{ background: {LINE}; color: {TEXT}; }}
QCheckBox::indicator {{ width: 16px; height: 16px; border: 1px solid {MUTED}; border-radius: 4px; }}
QCheckBox::indicator:checked {{ background: {GREEN}; border-color: {GREEN}; }}
"""


def styled_application() -> QApplication:
    """Give Qt's application, making it if need be, with the theme applied."""
    application = QApplication.instance() or QApplication(["avir-collect"])
    assert isinstance(application, QApplication)
    application.setStyle("Fusion")
    application.setStyleSheet(STYLE)
    return application


def show_until_interrupted(window: QWidget) -> None:
    """Show a window maximised, and have Ctrl+C or SIGTERM close it in the ordinary way."""
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda *_: QTimer.singleShot(0, window.close))
    window.showMaximized()


class Text(QLabel):
    """This label never reads its text as markup. `role` chooses its style: title, caption or value."""

    def __init__(self, text: str = "", role: str = "", wrap: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setWordWrap(wrap)
        self._colour = ""
        self.say(text)

    def say(self, text: str, colour: str = "") -> None:
        """Show a text, in the role's colour unless one is given. Only a new colour restyles the label."""
        self.setText(text)
        if colour != self._colour:
            self._colour = colour
            self.setStyleSheet(f"color: {colour}" if colour else "")


class Panel(QFrame):
    """A panel is a rounded box that stacks its children in `column`. `margin` is in pixels."""

    def __init__(self, *children: QWidget, margin: int = 12) -> None:
        super().__init__()
        self.setProperty("role", "panel")
        self.column = QVBoxLayout(self)
        self.column.setContentsMargins(margin, margin - 3, margin, margin - 3)
        self.column.setSpacing(margin // 3)
        for child in children:
            self.column.addWidget(child)


def button(label: str, action: Callable[[], object]) -> QPushButton:
    """Make a button that never takes the focus, or Space would click whichever was used last."""
    made = QPushButton(label)
    made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    made.clicked.connect(lambda: action())
    return made


def row_of(*widgets: QWidget | None) -> QHBoxLayout:
    """Lay widgets out in a row, with a stretch for each None."""
    row = QHBoxLayout()
    row.setSpacing(10)
    for widget in widgets:
        if widget is None:
            row.addStretch()
        else:
            row.addWidget(widget)
    return row
