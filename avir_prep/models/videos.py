"""Prepare clips as the networks see them."""

import hashlib
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from tempfile import TemporaryFile

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from avir_landmarks.shape import Image
from avir_prep.dataset.clip import Clip
from avir_prep.runtime.files import digest_of

_MOST_ZOOM, _MOST_SHIFT, _MOST_TURN = 0.08, 0.06, 0.06
STILL = np.eye(2, 3)


def small_grey(frames: Iterable[Image], size: tuple[int, int]) -> Image:
    """Turn uint8 frames, grey or RGB, into (T, H, W) uint8 of that width and height."""
    greys = (cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) if frame.ndim == 3 else frame for frame in frames)
    return np.array([cv2.resize(grey, size, interpolation=cv2.INTER_AREA) for grey in greys])


def standardised(video: Tensor) -> Tensor:
    """Take the level and the contrast of the light out of one video."""
    return (video - video.mean()) / (video.std() + 1)


def random_warp(random: np.random.Generator, strength: float = 1) -> np.ndarray:
    """Draw a (2, 3) flip, zoom, turn and shift."""
    zoom, turn, x, y = (
        strength * random.uniform(-1, 1, 4) * (_MOST_ZOOM, _MOST_TURN, _MOST_SHIFT, _MOST_SHIFT)
    )
    flip = random.choice([-1, 1])
    return np.array([[flip * (1 + zoom), -turn, x], [flip * turn, 1 + zoom, y]])


class Videos:
    """This holds clips as small grey videos, of which the middle share `view` has `picture_size`.

    They lie in a temporary file, since a whole corpus of them may not fit in memory.
    """

    def __init__(
        self, clips: Sequence[Clip], stream: str, picture_size: tuple[int, int], view: float
    ) -> None:
        self._picture_size, self._view = picture_size, view
        width, height = (round(side / view) for side in picture_size)
        edges = list(accumulate((clip.frame_count for clip in clips), initial=0))
        with TemporaryFile() as file:
            for clip in clips:
                file.write(small_grey(clip.visible(stream), (width, height)).data)
            file.flush()
            frames = np.memmap(file, np.uint8, "r", shape=(edges[-1], height, width))
        labels = [(clip.spoken_text, clip.words) for clip in clips]
        self.digest = hashlib.sha256(frames.data).hexdigest() + digest_of(labels, edges)
        """The digest changes with anything that training sees: pixels, texts or word times."""
        self.frames = [frames[start:stop] for start, stop in pairwise(edges)]

    def seen(self, frames: np.ndarray, warp: np.ndarray = STILL) -> Tensor:
        """Warp some of these frames to the picture size and standardise them, as (T, H, W) float32."""
        width, height = self._picture_size
        matrix = torch.tensor(warp * [self._view, self._view, 1], dtype=torch.float32)
        grid = functional.affine_grid(matrix[None], [1, 1, height, width], align_corners=False)
        video = torch.tensor(frames, dtype=torch.float32)[None]
        return standardised(
            functional.grid_sample(video, grid, padding_mode="border", align_corners=False)[0]
        )
