"""Play a saved take in the preview panes, with its sound."""

import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

from avir_collect.gauges import PREVIEW_WIDTH
from avir_collect.sound import Loudspeaker
from avir_landmarks.infrared import to_8_bits, white_level
from avir_landmarks.shape import Image, Similarity
from avir_prep.corpus import to_samples
from avir_prep.corpus.records import TakeRecord
from avir_prep.corpus.store import stream_path
from avir_prep.errors import Rejected
from avir_prep.media.audio import read_audio
from avir_prep.media.picture import Picture
from avir_prep.media.video import read_frames


class Playback:
    """`pictures` always holds each stream's frame for this moment."""

    def __init__(self, folder: Path, take: TakeRecord) -> None:
        self.take = take
        self.pictures: dict[str, Image] = {}
        self.loudspeaker = Loudspeaker()
        self._stopping = threading.Event()
        self._white: float | None = None
        blocks = [np.zeros(0, np.int16)]
        with suppress(Rejected, OSError):
            sound = read_audio(stream_path(folder, "audio"), 0, to_samples(take.streams["rgb"].last_s))
            blocks += [block for block, _ in sound]
        self._started_s = self.loudspeaker.play(np.concatenate(blocks)) + time.perf_counter()
        self._threads = [
            threading.Thread(target=self._show, args=(name, stream_path(folder, name)), daemon=True)
            for name in ("rgb", "ir")
            if name in take.streams
        ]
        for thread in self._threads:
            thread.start()

    @property
    def is_playing(self) -> bool:
        return any(thread.is_alive() for thread in self._threads)

    def stop(self) -> None:
        self._stopping.set()
        self.loudspeaker.stop()

    def _show(self, stream: str, path: Path) -> None:
        with suppress(Rejected, OSError):  # An interrupted take plays as far as it goes.
            for frame in read_frames(path, mirrored=self.take.mirrored):
                wait_s = self._started_s + frame.time_s - time.perf_counter()
                if self._stopping.wait(max(wait_s, 0)):
                    return
                self.pictures[stream] = (_colour if stream == "rgb" else self._infrared)(frame.picture)

    def _infrared(self, picture: Picture) -> Image:
        plane = picture.infrared
        pixels = plane.sample(np.eye(3), plane.size)
        self._white = self._white or white_level(pixels)
        return to_8_bits(pixels, self._white)


def _colour(picture: Picture) -> Image:
    width, height = picture.geometry.size
    scale = min(PREVIEW_WIDTH / width, 1)
    return picture.rgb(Similarity(scale, 0).matrix(), (round(width * scale), round(height * scale)))
