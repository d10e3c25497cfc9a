"""The shared model. Every source yields takes, so nothing later knows where a clip came from."""

from dataclasses import dataclass, field
from enum import IntFlag
from pathlib import Path
from typing import NamedTuple

SAMPLE_RATE = 16_000
WORK_FOLDER = ".avir-build"
"""Every dataset has this folder, which tells it apart from a corpus."""


def to_samples(seconds: float) -> int:
    return round(seconds * SAMPLE_RATE)


class Word(NamedTuple):
    word: str
    start_s: float
    end_s: float


class FrameFlag(IntFlag):
    """What a stored frame's user should know about it. The values are part of the dataset format."""

    REPEATED = 1
    """The source had no new picture for this moment."""
    FILLED = 2
    """No face with a mouth was found, so the landmarks come from neighbouring frames."""
    OFF_EDGE = 4
    """Part of the crop lies outside the picture, and is black."""
    DAMAGED = 8
    """The decoder reported errors in this picture, or in one that it was predicted from."""


@dataclass(frozen=True)
class Take:
    id: str
    source: str
    """Its path relative to the corpus, with forward slashes."""
    speaker: str
    rgb: Path
    audio: Path
    """The file that holds its sound, if it has any. This may be the video."""
    text: str = ""
    words: tuple[Word, ...] = ()
    lighting: str = ""
    prompt_set: str = ""
    mirrored: bool = False
    copy_of: str = ""
    """The id of a take of the same utterance, whose split this one must share."""
    rejection: str = ""
    """Why it cannot be built, if that is known before it is decoded."""
    warnings: tuple[str, ...] = ()


@dataclass
class Corpus:
    takes: list[Take] = field(default_factory=list)
    simulated: bool = False
    notes: list[str] = field(default_factory=list)
    """What the user should be told about the corpus as a whole."""
