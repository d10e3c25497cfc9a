"""Show a take in the review window, with controls to play, pause and step through it."""

import cv2
import numpy as np
from PyQt6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from avir_collect.playback import Playback
from avir_collect.review.preview import TakePreview
from avir_collect.ui.preview import Preview
from avir_collect.ui.waveform import Waveform

_TITLES = {"rgb": "Colour", "ir": "Infrared", "rgb crop": "Colour crop", "ir crop": "IR crop"}


class Player(QWidget):
    """The player shows both pictures and both mouth crops of a take, above its waveform."""

    def __init__(self) -> None:
        super().__init__()
        self.panes = {name: Preview(title) for name, title in _TITLES.items()}
        self.waveform = Waveform()
        self.showing: TakePreview | None = None
        self.playback: Playback[int] | None = None
        self.frame = 0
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
        """This is false while the player is paused, at the end of a take, or empty."""
        return self.playback is not None

    def load(self, preview: TakePreview | None, words: list[tuple[str, float, float]]) -> None:
        """Play a take from its start, or clear the panes. Each word has its start and end in seconds."""
        self.pause()
        self.showing = preview
        self.waveform.load(preview, words)
        for name, pane in self.panes.items():
            pane.display(None)
            if preview:
                stream = name.removesuffix(" crop")
                pane.setVisible(stream in preview.panes)
        self.play(0)

    def play(self, from_s: float) -> None:
        """Play from `from_s` seconds into the take."""
        self.pause()
        if preview := self.showing:
            first = int(from_s * preview.fps)
            # The panes share one rate, so it is enough to play frame numbers, and decode only those shown.
            # One number past the end lets the last frame, and its sound, last their full time.
            numbers = ((number / preview.fps, number) for number in range(first, preview.frame_count + 1))
            self.playback = Playback(preview.sound, {"number": numbers}, from_s)
            self._show(first)

    def pause(self) -> None:
        """Stop on the frame that is in view."""
        if self.playback:
            self.playback.stop()
            self.playback = None

    def toggle(self) -> None:
        """Pause, or play on. At the end of the take, play it again from the start."""
        if self.is_playing:
            self.pause()
        elif self.showing:
            time_s = self.frame / self.showing.fps
            self.play(time_s if time_s < self.showing.seconds - 0.1 else 0)

    def step(self, frames: int) -> None:
        """Pause, and move by that many frames. A negative number moves back."""
        self.pause()
        self._show(self.frame + frames)

    def tick(self) -> None:
        """Show the frame that is due. The window calls this more often than frames change."""
        if playback := self.playback:
            has_ended = not playback.is_playing  # Asked first, so that the last frame is never missed.
            due = playback.frames.get("number", self.frame)
            if due > self.frame:
                self._show(due)
            if has_ended:
                self.pause()

    def _show(self, frame: int) -> None:
        if not (preview := self.showing):
            return
        self.frame = min(max(frame, 0), preview.frame_count - 1)
        for name, jpegs in preview.panes.items():
            picture = None
            if self.frame < len(jpegs):
                picture = cv2.imdecode(np.frombuffer(jpegs[self.frame], np.uint8), cv2.IMREAD_COLOR_RGB)
            self.panes[name].display(picture)
        self.waveform.point_at(self.frame / preview.fps)
