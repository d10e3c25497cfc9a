"""Make a few seconds of a speaker, to show to a simulated sensor."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from avir_landmarks.shape import Image
from avir_prep.corpus import SAMPLE_RATE, to_samples
from avir_prep.errors import AvirError, Rejected
from avir_prep.media.audio import read_audio
from avir_prep.media.timing import resample
from avir_prep.media.video import read_frames
from avir_prep.simulate.face import APPEARANCES, Appearance, Pose, portrait

FPS = 30
LONGEST_S = 4  # Rendered, a second takes 150 MB.
_TALLEST = 720


@dataclass(frozen=True)
class Performance:
    """A performance is the pictures and the sound of someone speaking."""

    pictures: list[Image]
    """Each is (H, W, 3) uint8 RGB, and they run at 30 fps."""
    audio: NDArray[np.float32]
    """The sound is mono at 16 kHz, and lasts as long as the pictures."""

    @property
    def size(self) -> tuple[int, int]:
        """Give the pictures' width and height."""
        return self.pictures[0].shape[1], self.pictures[0].shape[0]


def drawn_performance(seconds: float = 1, look: Appearance = APPEARANCES[0]) -> Performance:
    """Draw a face that hums as it opens its mouth, twice a second. It loops without a jump."""

    def opening(times: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.sin(2 * np.pi * times) ** 2

    frame_times = np.arange(round(seconds * FPS)) / FPS
    sample_times = np.arange(to_samples(seconds)) / SAMPLE_RATE
    sway = 3 * np.sin(2 * np.pi * frame_times / seconds)
    gaps = opening(frame_times)
    poses = (Pose(300 + 225j + shift, 140, gap) for shift, gap in zip(sway, gaps, strict=True))
    harmonics = sum(np.cos(2 * np.pi * 180 * tone * sample_times) / tone for tone in range(1, 16))
    hum = 0.03 * opening(sample_times) * harmonics
    return Performance([portrait((600, 480), pose, look) for pose in poses], hum.astype(np.float32))


def video_performance(path: Path) -> Performance:
    """Read the first seconds of a video. If it has no sound, the performance is silent."""
    start_s = 0.0

    def pictures() -> Iterator[Image]:
        nonlocal start_s
        for index, frame in enumerate(islice(resample(read_frames(path), FPS), LONGEST_S * FPS)):
            if index == 0:
                start_s = frame.time_s
            yield frame.picture.scaled(min(_TALLEST / frame.picture.geometry.size[1], 1))

    try:
        decoded = list(pictures())
        count = to_samples(len(decoded) / FPS)
        blocks = [block for block, _ in read_audio(path, start_s, count)] or [np.zeros(count, np.int16)]
    except Rejected as error:
        raise AvirError(f"{path} cannot be shown to the simulated Kinect: {error}.") from error
    return Performance(decoded, (np.concatenate(blocks) / 2**15).astype(np.float32))
