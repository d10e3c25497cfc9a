"""Play a take's frames in step with its sound, for the recorder and for the review window."""

import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from avir_collect.gauges import PREVIEW_WIDTH
from avir_collect.sound import Loudspeaker
from avir_landmarks.infrared import to_8_bits, white_level
from avir_landmarks.shape import Image
from avir_prep.corpus import to_samples
from avir_prep.corpus.records import TakeRecord
from avir_prep.corpus.store import stream_path
from avir_prep.errors import Rejected
from avir_prep.media.audio import read_audio
from avir_prep.media.video import read_frames

FrameT = TypeVar("FrameT")


class Playback(Generic[FrameT]):
    """A playback starts at once, `from_s` seconds into a take, and runs until it ends or is stopped.

    `sound` is the whole take's (N,) int16 samples at 16 kHz. Each of the `streams` gives its frames in order,
    each with its time in seconds from the start of the take. Every stream is read in a thread of its own, so
    it may decode as it goes without holding up a window.
    """

    def __init__(
        self,
        sound: NDArray[np.int16],
        streams: Mapping[str, Iterable[tuple[float, FrameT]]],
        from_s: float = 0,
    ) -> None:
        self.frames: dict[str, FrameT] = {}
        """This holds the frame to show now, for each stream whose first frame has come due."""
        self.loudspeaker = Loudspeaker()
        self._stopping = threading.Event()
        latency_s = self.loudspeaker.play(sound[to_samples(from_s) :])
        self._origin_s = time.perf_counter() + latency_s - from_s
        self._threads = [
            threading.Thread(target=self._keep_time, args=(name, frames), daemon=True)
            for name, frames in streams.items()
        ]
        for thread in self._threads:
            thread.start()

    @property
    def is_playing(self) -> bool:
        """This is true while any stream has frames still to come."""
        return any(thread.is_alive() for thread in self._threads)

    def stop(self) -> None:
        """Stop the frames and the sound. To go on from here, start another playback."""
        self._stopping.set()
        self.loudspeaker.stop()

    def _keep_time(self, stream: str, frames: Iterable[tuple[float, FrameT]]) -> None:
        for time_s, frame in frames:
            wait_s = self._origin_s + time_s - time.perf_counter()
            if self._stopping.wait(max(wait_s, 0)):
                return
            self.frames[stream] = frame


def play_saved_take(folder: Path, take: TakeRecord) -> Playback[Image]:
    """Play a take straight from its files. An interrupted take plays as far as it goes.

    The frames of "rgb" are (H, W, 3) uint8 at the preview's width, and those of "ir" are (H, W) uint8.
    """
    blocks = [np.zeros(0, np.int16)]
    with suppress(Rejected, OSError):
        sound = read_audio(stream_path(folder, "audio"), 0, to_samples(take.streams["rgb"].last_s))
        blocks += [block for block, _ in sound]
    streams = {"rgb": _colour_frames(stream_path(folder, "rgb"), take.mirrored)}
    if "ir" in take.streams:
        streams["ir"] = _infrared_frames(stream_path(folder, "ir"), take.mirrored)
    return Playback(np.concatenate(blocks), streams)


def _colour_frames(path: Path, mirrored: bool) -> Iterator[tuple[float, Image]]:
    with suppress(Rejected, OSError):
        for frame in read_frames(path, mirrored=mirrored):
            yield frame.time_s, frame.picture.scaled(min(PREVIEW_WIDTH / frame.picture.geometry.size[0], 1))


def _infrared_frames(path: Path, mirrored: bool) -> Iterator[tuple[float, Image]]:
    white = None
    with suppress(Rejected, OSError):
        for frame in read_frames(path, mirrored=mirrored):
            plane = frame.picture.infrared
            pixels = plane.sample(np.eye(3), plane.size)
            if frame.picture.has_16_bits:
                white = white or white_level(pixels)  # One level for the whole take, or it would flicker.
            yield frame.time_s, to_8_bits(pixels, white)
