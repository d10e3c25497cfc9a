"""Word and draw the cue that the operator and the speaker both see."""

from typing import NamedTuple

from PyQt6.QtCore import QRect, Qt
from PyQt6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPaintEvent
from PyQt6.QtWidgets import QWidget

from avir_collect.hands_free import HandsFree
from avir_collect.session import Session, State
from avir_collect.ui.theme import BLUE, GREEN, MUTED, TEXT
from avir_protocols.words import grouped_for_reading

_FLAGS = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap


class Cue(NamedTuple):
    """A cue is a heading that says what to do, above the prompt, each with its colour."""

    heading: str
    colour: str
    text: str
    text_colour: str = TEXT


def cue_for(session: Session, hands_free: HandsFree, groups_a_line: int) -> Cue:
    """Give the speaker's cue, in their language. Its text is only ever a prompt, to be read aloud.

    Digits are laid out `groups_a_line` groups to a line.
    """
    cues, prompt = session.progress.cues, session.slot.prompt
    if hands_free.is_waiting or session.state in (State.LIGHTING, State.INTERRUPTED):
        return Cue(cues.wait, MUTED, "")
    if session.state is State.DONE:
        return Cue(cues.finished, BLUE, "")
    groups = grouped_for_reading(prompt.show)
    lines = (
        "\N{EM SPACE}".join(groups[at : at + groups_a_line]) for at in range(0, len(groups), groups_a_line)
    )
    if session.state is State.READY:
        return Cue(cues.again if hands_free.is_repeating else cues.ready, MUTED, "\n".join(lines), MUTED)
    return Cue(cues.speak, GREEN, "\n".join(lines))


class LargeText(QWidget):
    """This draws plain text as large as fits, in letters up to the share `most_of_height` of its height."""

    def __init__(self, most_of_height: float) -> None:
        super().__init__()
        self.text, self._colour, self._most_of_height = "", TEXT, most_of_height

    def say(self, text: str, colour: str) -> None:
        """Show a text, repainting only if it or its colour has changed."""
        if (text, colour) != (self.text, self._colour):
            self.text, self._colour = text, colour
            self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        """Shrink the font until the text fits, and draw it."""
        font, room = QFont(self.font()), self.rect()
        font.setWeight(QFont.Weight.DemiBold)
        size = max(int(room.height() * self._most_of_height), 10)
        while True:
            font.setPixelSize(size)
            metrics = QFontMetrics(font)
            needed = metrics.boundingRect(QRect(0, 0, room.width(), 0), _FLAGS, self.text)
            # Lines of digit groups must not wrap, or the groups would not be kept together.
            wrapped = "\N{EM SPACE}" in self.text and metrics.size(0, self.text).width() > room.width()
            if size <= 10 or (
                needed.height() <= room.height() and needed.width() <= room.width() and not wrapped
            ):
                break
            size = int(size * 0.9)
        painter = QPainter(self)
        painter.setFont(font)
        painter.setPen(QColor(self._colour))
        painter.drawText(room, _FLAGS, self.text)
