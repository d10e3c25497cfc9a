"""Show the first window, where the operator chooses the cameras and the microphone, and tries them."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QTimer
from PyQt6.QtWidgets import QComboBox, QDialog, QFormLayout, QHBoxLayout, QPushButton, QVBoxLayout

from avir_collect.capture import Capture
from avir_collect.device_choice import DEVICES, RATES, SETTINGS, SIZES, DeviceChoice
from avir_collect.devices.microphone import list_inputs
from avir_collect.gauges import Gauges
from avir_collect.ui.instruments import LevelMeter
from avir_collect.ui.preview import Preview
from avir_collect.ui.theme import AMBER, GREEN, MUTED, RED, Panel, Text, button
from avir_prep.corpus.store import Store
from avir_prep.errors import AvirError
from avir_prep.runtime.wording import describe_error

_TICK_MS = 80
_CAMERAS = {number: f"Camera {number}" for number in range(8)}
_SETTINGS: dict[str, tuple[str, dict[Any, str]]] = {
    "device": ("Device", DEVICES),
    "camera": ("Colour", _CAMERAS),
    "ir_camera": ("Infrared", {None: "None", **_CAMERAS}),
    "microphone": ("Microphone", {None: "The system's"}),
    "size": ("Size", {name: name for name in SIZES}),
    "fps": ("Rate", {rate: f"{rate} fps" for rate in RATES}),
}


class SetupWindow(QDialog):
    """Once this is accepted, `capture` is running and `store` is open. The caller then owns the capture."""

    def __init__(self, corpus: Path, choice: DeviceChoice) -> None:
        super().__init__()
        self.setWindowTitle("AVIR set-up")
        self.resize(1280, 700)
        self._corpus, self.choice = corpus, choice
        self.capture: Capture | None = None
        self.store: Store | None = None
        self._gauges: Gauges | None = None
        self._refusal = ""
        self.boxes, self._form = {name: QComboBox() for name in _SETTINGS}, QFormLayout()
        self.previews = {"rgb": Preview("Colour"), "ir": Preview("Infrared")}
        self.status, self.obtained, self._meter = (
            Text(wrap=True),
            Text(role="caption", wrap=True),
            LevelMeter(),
        )
        self.go_on = QPushButton("Continue")
        self.go_on.setProperty("role", "main")
        self.go_on.setDefault(True)
        self.go_on.clicked.connect(self._go_on)
        self.again = button("Look again", self._reopen)
        self._lay_out()
        self._opener, self._timer = QTimer(self), QTimer(self)
        self._opener.setSingleShot(True)
        self._opener.timeout.connect(self._open)
        self._timer.timeout.connect(self._tick)
        self._timer.start(_TICK_MS)
        self._reopen()

    def done(self, result: int) -> None:
        """Stop previewing, and release the device unless it is to be recorded from."""
        self._timer.stop()
        self._opener.stop()
        if not result:
            self._release()
        super().done(result)

    def _lay_out(self) -> None:
        for name, (title, options) in _SETTINGS.items():
            box = self.boxes[name]
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            self._offer(name, options)
            box.activated.connect(lambda _, name=name: self.choose(name, self.boxes[name].currentData()))
            self._form.addRow(title, box)
        self._form.setSpacing(10)
        side = Panel(
            Text("Set-up", "title"), Text("Check the picture, and say a few words.", "caption"), margin=21
        )
        side.setFixedWidth(380)
        side.column.addLayout(self._form)
        side.column.addSpacing(8)
        for widget in Text("Level", "caption"), self._meter, self.obtained, self.status:
            side.column.addWidget(widget)
        side.column.addStretch()
        for action in self.again, self.go_on:
            side.column.addWidget(action)
        pictures, row = QVBoxLayout(), QHBoxLayout(self)
        for preview, stretch in zip(self.previews.values(), (3, 2), strict=True):
            pictures.addWidget(preview, stretch)
        row.addWidget(side)
        row.addLayout(pictures, 1)

    def choose(self, setting: str, value: Any) -> None:
        """Change a setting, and open the device again."""
        self.choice = replace(self.choice, **{setting: value})
        self.boxes[setting].setCurrentIndex(self.boxes[setting].findData(value))
        self._reopen()

    def _offer(self, name: str, options: dict[Any, str]) -> None:
        box, current = self.boxes[name], getattr(self.choice, name)
        box.clear()
        options = options if current in options else options | {current: str(current)}
        for value, title in options.items():
            box.addItem(title, value)
        box.setCurrentIndex(list(options).index(current))

    def _release(self) -> None:
        if self.capture:
            self.capture.close()
        self.capture, self._gauges, self._refusal = None, None, ""

    def _reopen(self) -> None:
        self._release()
        for name, box in self.boxes.items():
            self._form.setRowVisible(box, name == "device" or name in SETTINGS[self.choice.device])
        for preview in self.previews.values():
            preview.display(None)
        self.obtained.say("")
        self.status.say("Looking for the device\N{HORIZONTAL ELLIPSIS}", MUTED)
        self.go_on.setEnabled(False)
        self._opener.start(_TICK_MS)  # After that is painted. Cameras must be opened on this thread.

    def _open(self) -> None:
        try:
            self.capture = Capture(self.choice.open())
        except AvirError as error:
            self.status.say(str(error), RED)
        else:
            self._gauges, device = Gauges(self.capture), self.capture.device
            self.previews["rgb"].guide_share = self._gauges.head_share
            self.previews["ir"].setVisible("ir" in device.streams)
            self.obtained.say(f"{device.profile.name}: {device.describe()}.")
        if "microphone" in SETTINGS[self.choice.device]:
            with suppress(AvirError):  # Opening the device has reported it.
                self._offer(
                    "microphone", _SETTINGS["microphone"][1] | {own.name: own.name for own in list_inputs()}
                )

    def _tick(self) -> None:
        readings = self._gauges.read() if self._gauges else None
        self._meter.measure(readings.peak_dbfs if readings else None)
        if not (readings and (capture := self.capture)):
            return
        self.previews["rgb"].display(
            readings.colour, guide_colour=AMBER if readings.distance_advice else GREEN
        )
        self.previews["ir"].display(readings.infrared)
        trouble = capture.trouble()
        if self._refusal:
            self.status.say(self._refusal, RED)
        elif trouble:
            self.status.say(f"{trouble} {capture.device.last_error}".strip(), AMBER)
        else:
            self.status.say(f"It works, at {capture.rate('rgb'):.0f} fps.", GREEN)
        self.go_on.setEnabled(not trouble)

    def _go_on(self) -> None:
        assert self.capture
        try:
            self.store = Store.for_recording(self._corpus, simulated=self.capture.device.simulated)
        except (AvirError, OSError) as error:
            self._refusal = describe_error(error)
        else:
            self.accept()
