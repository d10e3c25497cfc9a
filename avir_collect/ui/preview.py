"""Show a live or recorded picture, with a title and a framing guide."""

from PyQt6.QtCore import QPointF, QRect, QRectF, Qt
from PyQt6.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen
from PyQt6.QtWidgets import QWidget

from avir_collect.ui.theme import MUTED, TEXT
from avir_landmarks.shape import Image


class Preview(QWidget):
    """A preview pane scales a picture to fit, keeping its shape."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(200, 150)
        self.title = title
        self.picture: Image | None = None
        self._tag, self._guide = "", ""
        self.guide_share = 0.0
        """The framing guide reaches this share of the picture's height from its middle."""

    def display(self, picture: Image | None, tag: str = "", guide_colour: str = "") -> None:
        """Show an (H, W, 3) uint8 RGB or (H, W) uint8 grey picture, or None for no picture.

        `tag` follows the title. The framing guide is drawn only if it is given a colour.
        """
        self.picture, self._tag, self._guide = picture, tag, guide_colour
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        """Draw the picture, the guide and the title."""
        painter = QPainter(self)
        painter.fillRect(self.rect(), Qt.GlobalColor.black)
        if (picture := self.picture) is None:
            painter.setPen(QColor(MUTED))
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "No picture")
        else:
            kind = QImage.Format.Format_RGB888 if picture.ndim == 3 else QImage.Format.Format_Grayscale8
            image = QImage(picture.tobytes(), picture.shape[1], picture.shape[0], picture[0].nbytes, kind)
            target = QRect(
                self.rect().topLeft(), image.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio)
            )
            target.moveCenter(self.rect().center())
            painter.drawImage(target, image)
            if self._guide:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QPen(QColor(self._guide), 2, Qt.PenStyle.DashLine))
                reach = self.guide_share * target.height()
                painter.drawEllipse(QPointF(target.center()), 0.7 * reach, reach)
        label = f"{self.title}  {self._tag}".strip()
        box = QRectF(8, 8, painter.fontMetrics().horizontalAdvance(label) + 16, 24)
        painter.fillRect(box, QColor(0, 0, 0, 170))
        painter.setPen(QColor(TEXT))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, label)
