"""Prepare clips as the network sees them."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from tempfile import TemporaryFile
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from avir_prep.dataset.clip import Clip
from avir_prep.models.ctc.config import ModelConfig
from avir_prep.runtime.files import digest_of
from avir_protocols.windows import windows
from avir_protocols.words import spoken_words

_MOST_ZOOM, _MOST_SHIFT, _MOST_TURN = 0.08, 0.06, 0.06
_MOST_STRETCH = 0.15
_LONGEST_EXCERPT = 3
_CLIPS_SORTED_TOGETHER = 20


class Batch(NamedTuple):
    """A batch holds (B, T, H, W) float32 videos, their lengths in frames before padding, and their texts."""

    videos: Tensor
    lengths: list[int]
    texts: list[str]


class Examples:
    """This holds clips as small grey videos.

    They lie in a temporary file, since a whole corpus of them may not fit in memory.
    """

    def __init__(self, clips: Sequence[Clip], config: ModelConfig, stream: str | None = None) -> None:
        self.texts = [clip.spoken_text for clip in clips]
        self._config = config
        self._languages = [clip.language for clip in clips]
        self._words = [clip.words for clip in clips]
        width, height = (round(side / config.size.view) for side in config.picture_size)
        edges = list(accumulate((clip.frame_count for clip in clips), initial=0))
        with TemporaryFile() as file:
            for clip in clips:
                for frame in clip.visible(stream or config.stream):
                    grey = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) if frame.ndim == 3 else frame
                    file.write(cv2.resize(grey, (width, height), interpolation=cv2.INTER_AREA).data)
            file.flush()
            frames = np.memmap(file, np.uint8, "r", shape=(edges[-1], height, width))
        self.digest = hashlib.sha256(frames.data).hexdigest() + digest_of(self.texts, self._words, edges)
        """The digest changes with anything that training sees: pixels, texts or word times."""
        self._videos = [frames[start:stop] for start, stop in pairwise(edges)]

    def __len__(self) -> int:
        return len(self._videos)

    def plain(self, number: int) -> Tensor:
        """Give one clip, without augmentation, as (T, H, W) float32."""
        return self._seen(self._videos[number], np.eye(2, 3))

    def shuffled(self, random: np.random.Generator) -> Iterator[list[int]]:
        """Give the clips' numbers in shuffled batches of about one length, so that little is padding."""
        size = self._config.size.batch
        order = random.permutation(len(self)).tolist()
        batches = []
        for start in range(0, len(order), size * _CLIPS_SORTED_TOGETHER):
            run = sorted(
                order[start : start + size * _CLIPS_SORTED_TOGETHER], key=lambda n: len(self._videos[n])
            )
            batches += [run[at : at + size] for at in range(0, len(run), size)]
        return (batches[number] for number in random.permutation(len(batches)))

    def varied(self, numbers: list[int], excerpts: bool, random: np.random.Generator) -> Batch:
        """Give a batch of clips flipped, moved and re-timed at random, and padded with their last frames.

        With `excerpts`, a clip that has word times gives a few short runs of its words instead.
        """
        videos, texts = [], []
        stretch = 1 + random.uniform(-_MOST_STRETCH, _MOST_STRETCH)
        drawn_size = int(random.integers(1, _LONGEST_EXCERPT + 1))
        size = drawn_size if excerpts else 0
        parts = [part for number in numbers for part in self._parts(number, size, random)]
        for frames, text in parts:
            texts.append(text)
            count = max(round(len(frames) * stretch), fewest_frames(text, self._config))
            instants = (np.arange(count) + random.random()) * len(frames) / count
            zoom, turn, x, y = random.uniform(-1, 1, 4) * (_MOST_ZOOM, _MOST_TURN, _MOST_SHIFT, _MOST_SHIFT)
            flip = random.choice([-1, 1])
            warp = np.array([[flip * (1 + zoom), -turn, x], [flip * turn, 1 + zoom, y]])
            videos.append(self._seen(frames[instants.astype(int)], warp))
        lengths = [len(video) for video in videos]
        padded = [video[torch.arange(max(lengths)).clamp(max=len(video) - 1)] for video in videos]
        return Batch(torch.stack(padded), lengths, texts)

    def _parts(self, number: int, size: int, random: np.random.Generator) -> list[tuple[np.ndarray, str]]:
        """Cut a few runs of `size` words from the clip if it has word times, or else give it whole.

        From whole sentences alone, CTC learns to recite the grammar and is slow to look at the lips.
        """
        frames, words = self._videos[number], self._words[number]
        runs = []
        if size:
            runs = list(windows([word[1:] for word in words], size, self._config.fps, len(frames)))
        chosen = [runs[n] for n in random.permutation(len(runs))[: _LONGEST_EXCERPT // max(size, 1) + 1]]
        parts = []
        for first, start, count in chosen:
            written = " ".join(word.word for word in words[first : first + size])
            spoken = " ".join(spoken_words(written, self._languages[number]))
            parts.append((frames[max(start - 1, 0) : start + count + 1], spoken))
        return parts or [(frames, self.texts[number])]

    def _seen(self, frames: np.ndarray, warp: np.ndarray) -> Tensor:
        """Warp a clip to the input size, and standardise it alone to take out the level of the light."""
        width, height = self._config.picture_size
        matrix = torch.tensor(warp * [self._config.size.view, self._config.size.view, 1], dtype=torch.float32)
        grid = functional.affine_grid(matrix[None], [1, 1, height, width], align_corners=False)
        video = torch.tensor(frames, dtype=torch.float32)[None]
        video = functional.grid_sample(video, grid, padding_mode="border", align_corners=False)[0]
        return (video - video.mean()) / (video.std() + 1)


def fewest_frames(text: str, config: ModelConfig) -> int:
    """Count the frames that a text needs: CTC takes a step a token, and a blank between two alike."""
    tokens = config.tokens(text)
    steps = len(tokens) + sum(one == other for one, other in pairwise(tokens))
    return (steps - 1) * config.frames_a_step + 1
