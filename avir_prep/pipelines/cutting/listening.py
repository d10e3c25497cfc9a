"""Listen around a video's cues, to learn where their speech really starts and ends. This runs in a worker."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from avir_prep.corpus import Take, Word, to_samples
from avir_prep.media.audio import lay_out, sound_between
from avir_prep.media.spans import Extent
from avir_prep.speech.aligner import Unaligned, align
from avir_prep.speech.dictionary import Pronunciations
from avir_prep.speech.recogniser import is_installed, loudness_db, recogniser_for

REACH_S = 0.7
"""A cue's speech is sought this far outside it."""


class CueToHear(NamedTuple):
    """A cue, with times from its video's first frame. The texts are empty unless it can be aligned."""

    start_s: float
    end_s: float
    text: str
    before: str
    after: str


class Passage(NamedTuple):
    """Some cues that lie close together, whose sound is read in one go."""

    take: Take
    extent: Extent
    cues: list[CueToHear]


class HeardCue(NamedTuple):
    """What is around one cue. It is empty if the video has no sound."""

    words: list[Word]
    """The aligned words, with times from the video's first frame."""
    start_s: float = 0
    levels: bytes = b""
    """The loudness in dB of every 10 ms from `start_s`."""


def listen(passage: Passage, extra: Pronunciations) -> list[HeardCue]:
    """Measure the loudness around each cue, and align those that have a text."""
    take, extent, cues = passage
    windows = [(max(cue.start_s - REACH_S, 0), min(cue.end_s + REACH_S, extent.seconds)) for cue in cues]
    first_s, last_s = min(start_s for start_s, _ in windows), max(end_s for _, end_s in windows)
    assert take.audio
    start_s, shift_s = extent.start_s + first_s, extent.start_s if take.audio.suffix.lower() == ".wav" else 0
    frames = sound_between(take.audio, start_s, extent.start_s + last_s, shift_s)
    if not (blocks := [block for block, _ in lay_out(frames, start_s, to_samples(last_s - first_s))]):
        return [HeardCue([])] * len(cues)
    sound, heard = np.concatenate(blocks), []
    for cue, (from_s, to_s) in zip(cues, windows, strict=True):
        samples, words = sound[to_samples(from_s - first_s) : to_samples(to_s - first_s)], []
        if cue.text and is_installed():
            with suppress(Unaligned):  # The build tries again on the clip, and says why.
                words = align(recogniser_for(extra), samples, cue.text, cue.before, cue.after)
        shifted = [Word(word, from_s + begin_s, from_s + end_s) for word, begin_s, end_s in words]
        heard.append(HeardCue(shifted, from_s, loudness_db(samples).astype(np.uint8).tobytes()))
    return heard
