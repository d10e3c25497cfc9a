"""A small corpus of drawn speakers who mouth digits."""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from avir_prep.corpus import SAMPLE_RATE, to_samples
from avir_prep.media.writer import write_mp4
from avir_prep.simulate.face import LOOKS, Look, Pose, portrait
from avir_protocols.words import DIGITS

SPEAKER_PREFIX = "drawn-"
_CLIPS_A_SPEAKER = 3
_SIZE = (360, 288)
_FPS = 25
_WORDS = 3
_WORD_S = 0.4
_PAUSE_S = 0.28


def write_demo_corpus(root: Path) -> None:
    cv2.setNumThreads(1)  # Its thread pool would not survive the fork of the build that follows.
    random = np.random.default_rng(0)
    for speaker, look in enumerate(LOOKS, 1):
        for _ in range(_CLIPS_A_SPEAKER):
            digits = random.integers(10, size=_WORDS).tolist()
            video = root / f"{SPEAKER_PREFIX}{speaker}" / f"{''.join(map(str, digits))}.mp4"
            _write_clip(video, look, digits, random)


def opening_at(times: NDArray[np.float64], digits: list[int]) -> NDArray[np.float64]:
    """How far the mouth is open. Each digit opens it by its own amount."""
    word = (times - _PAUSE_S) / _WORD_S
    widths = 0.4 + np.take(digits, word.astype(int), mode="clip") / 15
    return np.where((word >= 0) & (word < len(digits)), widths * np.sin(np.pi * word) ** 2, 0)


def _write_clip(path: Path, look: Look, digits: list[int], random: np.random.Generator) -> None:
    seconds = 2 * _PAUSE_S + _WORD_S * len(digits)
    times = np.arange(round(seconds * _FPS)) / _FPS
    centre = complex(*(np.array(_SIZE) / 2 + random.uniform(-14, 14, 2)))
    half_height, tilt = random.uniform(84, 104), random.uniform(-7, 7)
    pictures = (
        portrait(_SIZE, Pose(centre + 5 * np.sin(2 * time), half_height, opening, tilt + 2 * time), look)
        for time, opening in zip(times, opening_at(times, digits), strict=True)
    )
    instants = np.arange(to_samples(seconds)) / SAMPLE_RATE
    tone = np.sin(2 * np.pi * random.uniform(140, 260) * instants) * opening_at(instants, digits)
    write_mp4(path, pictures, _FPS, (tone * 9000).astype(np.int16))

    ticks = [round((_PAUSE_S + _WORD_S * word) * 25_000) for word in range(len(digits) + 1)]
    lines = (f"{ticks[word]} {ticks[word + 1]} {DIGITS[digit]}\n" for word, digit in enumerate(digits))
    path.with_suffix(".align").write_text("".join(lines))
