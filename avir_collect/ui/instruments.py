"""Show the sensor's readings in a row under the pictures."""

from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QColor, QPainter, QPaintEvent
from PyQt6.QtWidgets import QHBoxLayout, QWidget

from avir_collect.devices import STREAM_TITLES
from avir_collect.gauges import MOST_SATURATION, Readings
from avir_collect.session import Session
from avir_collect.ui.theme import AMBER, GREEN, LINE, MUTED, RED, Panel, Text
from avir_prep.media.raw import VideoFormat

_FLOOR_DBFS = -70
_NOTHING = "\N{EN DASH}"


class Tile(Panel):
    """A tile shows one reading, with a title above it and a detail below."""

    def __init__(self, title: str) -> None:
        self.value, self.detail = Text(role="value"), Text(role="caption")
        super().__init__(Text(title, "caption"), self.value, self.detail)
        self.setMinimumWidth(110)

    def say(self, value: str, detail: str = "", colour: str = "") -> None:
        """Show a value and its detail, in the usual colours unless one is given."""
        self.value.say(value, colour)
        self.detail.say(detail, colour)


class LevelMeter(QWidget):
    """This bar shows the sound's peak level, from -70 to 0 dBFS."""

    def __init__(self) -> None:
        super().__init__()
        self.setMinimumHeight(20)
        self._dbfs = float(_FLOOR_DBFS)

    def measure(self, dbfs: float | None) -> None:
        """Show a peak, or None for no sound. The bar falls slowly, so that short peaks can be seen."""
        self._dbfs = max(_FLOOR_DBFS if dbfs is None else dbfs, self._dbfs - 2.5, _FLOOR_DBFS)
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        """Draw the segments, lit up to the level."""
        painter, count = QPainter(self), 28
        for step in range(count):
            dbfs = _FLOOR_DBFS * (1 - step / count)
            lit = RED if dbfs >= -3 else AMBER if dbfs >= -10 else GREEN
            bar = QRectF(step * self.width() / count, 3, self.width() / count - 2, self.height() - 6)
            painter.fillRect(bar, QColor(lit if dbfs < self._dbfs else LINE))


class Instruments(QWidget):
    """This row has a level meter, and a tile for each reading that the device can give."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        streams = session.capture.device.streams
        self.tiles = {name: Tile(STREAM_TITLES[name].capitalize()) for name in streams}
        if "depth" in streams:
            self.tiles["distance"] = Tile("Distance")
        if "ir" in streams:
            self.tiles["saturation"] = Tile("IR saturation")
        self.tiles["disk"] = Tile("Room on disk")
        self._meter, self._peak = LevelMeter(), Text(role="caption")
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(Panel(Text("Level", "caption"), self._meter, self._peak), 3)
        for tile in self.tiles.values():
            row.addWidget(tile, 2)

    def show_level(self, readings: Readings) -> None:
        """Update only the level meter, which must move more often than numbers can be read."""
        self._meter.measure(readings.peak_dbfs)

    def refresh(self, readings: Readings) -> None:
        """Update the numbers: rates, drops, peak level, distance, saturation and room on disk."""
        capture = self._session.capture
        for name, stream in capture.device.streams.items():
            rate, dropped, latest = capture.rate(name), capture.dropped(name), capture.latest(name)
            detail, colour = f"{dropped} dropped", AMBER if dropped else ""
            if not rate or not latest:
                self.tiles[name].say("No signal", detail, RED)
            elif not isinstance(stream, VideoFormat):
                self.tiles[name].say(f"{rate * len(latest.data) / 1000:.1f} kHz", detail, colour)
            elif latest.period_s > 1.5 / stream.fps:
                self.tiles[name].say(f"{rate:.1f} fps", f"dim light, {detail}", AMBER)
            else:
                self.tiles[name].say(f"{rate:.1f} fps", detail, colour)
        self._peak.say("" if readings.peak_dbfs is None else f"peak {readings.peak_dbfs:.0f} dBFS")

        if tile := self.tiles.get("distance"):
            advice = readings.distance_advice
            value = f"{readings.distance_m:.2f} m" if readings.distance_m else _NOTHING
            usual = "not measured" if readings.distance_m is None else "good"
            tile.say(value, advice or usual, AMBER if advice else "")
        if tile := self.tiles.get("saturation"):
            if (share := readings.saturation) is None:
                tile.say(_NOTHING, "", MUTED)
            elif share > MOST_SATURATION:
                tile.say(f"{share:.1%}", "move back", AMBER)
            else:
                tile.say(f"{share:.1%}", "of the face")
        minutes = int(self._session.seconds_left_on_disk() / 60)
        room = f"{minutes // 60} h {minutes % 60:02} min" if minutes >= 60 else f"{minutes} min"
        self.tiles["disk"].say(room, "of recording", RED if minutes < 2 else AMBER if minutes < 15 else "")
