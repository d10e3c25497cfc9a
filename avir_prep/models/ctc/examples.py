"""Batch clips for CTC: whole, or as short runs of their words."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from avir_prep.dataset.clip import Clip
from avir_prep.models.ctc.config import CtcConfig
from avir_prep.models.videos import Videos, random_warp
from avir_protocols.windows import windows
from avir_protocols.words import spoken_words

_MOST_STRETCH = 0.15
_LONGEST_EXCERPT = 3
_CLIPS_SORTED_TOGETHER = 20


class Batch(NamedTuple):
    """A batch holds (B, T, H, W) float32 videos, their lengths in frames before padding, and their texts."""

    videos: Tensor
    lengths: list[int]
    texts: list[str]


class Examples(Videos):
    """These are the videos with their texts and word times."""

    def __init__(self, clips: Sequence[Clip], config: CtcConfig, stream: str) -> None:
        super().__init__(clips, stream, config.picture_size, config.size.view)
        self.texts = [clip.spoken_text for clip in clips]
        self._config = config
        self._languages = [clip.language for clip in clips]
        self._words = [clip.words for clip in clips]

    def shuffled(self, random: np.random.Generator) -> Iterator[list[int]]:
        """Give the clips' numbers in shuffled batches of about one length, so that little is padding."""
        size = self._config.size.batch
        order = random.permutation(len(self.frames)).tolist()
        batches = []
        for start in range(0, len(order), size * _CLIPS_SORTED_TOGETHER):
            run = sorted(
                order[start : start + size * _CLIPS_SORTED_TOGETHER], key=lambda n: len(self.frames[n])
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
            videos.append(self.seen(frames[instants.astype(int)], random_warp(random)))
        lengths = [len(video) for video in videos]
        padded = [video[torch.arange(max(lengths)).clamp(max=len(video) - 1)] for video in videos]
        return Batch(torch.stack(padded), lengths, texts)

    def _parts(self, number: int, size: int, random: np.random.Generator) -> list[tuple[np.ndarray, str]]:
        """Cut a few runs of `size` words from the clip if it has word times, or else give it whole.

        From whole sentences alone, CTC learns to recite the grammar and is slow to look at the lips.
        """
        frames, words = self.frames[number], self._words[number]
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


def fewest_frames(text: str, config: CtcConfig) -> int:
    """Count the frames that a text needs: CTC takes a step a token, and a blank between two alike."""
    tokens = config.tokens(text)
    steps = len(tokens) + sum(one == other for one, other in pairwise(tokens))
    return (steps - 1) * config.frames_a_step + 1
