"""Both pictures, both crops and the sound of a take, playing in step."""

import time

import cv2
import numpy as np
from PyQt6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from avir_collect.review.preview import TakePreview
from avir_collect.sound import Loudspeaker
from avir_collect.ui.preview import Preview
from avir_collect.ui.waveform import Waveform
from avir_prep.corpus import to_samples

_TITLES = {"rgb": "Colour", "ir": "Infrared", "rgb crop": "Colour crop", "ir crop": "IR crop"}


class Player(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.panes, self.waveform = {name: Preview(title) for name, title in _TITLES.items()}, Waveform()
        self.showing: TakePreview | None = None
        self.frame, self.loudspeaker = 0, Loudspeaker()
        self._started_s: float | None = None
        self.waveform.sought.connect(self.play)

        crops, pictures, column = QVBoxLayout(), QHBoxLayout(), QVBoxLayout(self)
        for name in "rgb crop", "ir crop":
            crops.addWidget(self.panes[name])
        pictures.addWidget(self.panes["rgb"], 7)
        pictures.addWidget(self.panes["ir"], 5)
        pictures.addLayout(crops, 3)
        column.setContentsMargins(0, 0, 0, 0)
        column.addLayout(pictures, 1)
        column.addWidget(self.waveform)

    @property
    def is_playing(self) -> bool:
        return self._started_s is not None

    def load(self, showing: TakePreview | None, words: list[tuple[str, float, float]]) -> None:
        self.pause()
        self.showing = showing
        self.waveform.load(showing, words)
        for name, pane in self.panes.items():
            pane.display(None)
            if showing:
                pane.setVisible(name.split()[0] in showing.panes)
        self.play(0)

    def play(self, from_s: float) -> None:
        if self.showing:
            self._started_s = (
                time.perf_counter() - from_s + self.loudspeaker.play(self.showing.sound[to_samples(from_s) :])
            )
            self._show(int(from_s * self.showing.fps))

    def pause(self) -> None:
        self._started_s = None
        self.loudspeaker.stop()

    def toggle(self) -> None:
        if self.is_playing:
            self.pause()
        elif self.showing:
            time_s = self.frame / self.showing.fps
            self.play(time_s if time_s < self.showing.seconds - 0.1 else 0)

    def step(self, frames: int) -> None:
        self.pause()
        self._show(self.frame + frames)

    def tick(self) -> None:
        if self.showing and self._started_s is not None:
            time_s = time.perf_counter() - self._started_s
            if time_s >= self.showing.seconds:
                self.pause()
            elif (frame := int(time_s * self.showing.fps)) > self.frame:
                self._show(frame)

    def _show(self, frame: int) -> None:
        if showing := self.showing:
            self.frame = min(max(frame, 0), round(showing.seconds * showing.fps) - 1)
            for name, frames in showing.panes.items():
                packed = np.frombuffer(frames[self.frame], np.uint8) if self.frame < len(frames) else None
                self.panes[name].display(
                    None if packed is None else cv2.imdecode(packed, cv2.IMREAD_COLOR_RGB)
                )
            self.waveform.point_at(self.frame / showing.fps)
