"""Forced alignment of English."""

from collections.abc import Collection
from functools import cache
from itertools import count
from math import log

import numpy as np
from numpy.typing import NDArray
from pocketsphinx import Decoder

from avir_prep.corpus import SAMPLE_RATE, Word
from avir_prep.speech.dictionary import Pronunciations
from avir_prep.speech.readings import Reading, readings
from avir_protocols.words import unaccented

LONGEST_S = 600

_FRAMES_A_SECOND = 100
_ALSO_SAID = ("z", "Z EH D"), ("zero", "OW"), ("four", "F AO"), ("r", "AA")
_FADE_S = 0.02  # The model gives a word's last, faint sound to the pause after it.
# The model gives a breath or a click to the plosive after it. A word begins just before it gets loud.
_ONSET_DB, _ONSET_LEAD_S, _LONGEST_DIP_FRAMES = 30, 0.03, 8
_LEAST_RISE_DB = 6
# The decoder fits any text to any speech. Its log score a frame is above -0.003 for right texts, even in
# noise or at 8 kHz, and below -0.0037 for other sentences. A few wrong words are not noticed.
_WORST_SCORE = -0.0036


class Unaligned(Exception):
    """The text says why."""


class Aligner:
    def __init__(self, extra: Pronunciations) -> None:
        # A shorter window than the model's own sharpens the boundaries.
        self._decoder = Decoder(
            lm=None, loglevel="FATAL", bestpath=False, wlen=0.02, beam=1e-80, pbeam=1e-80, wbeam=1e-65
        )
        for word, phones in (*_ALSO_SAID, *extra):
            names = (word if number == 1 else f"{word}({number})" for number in count(1))
            self._decoder.add_word(
                next(name for name in names if not self._decoder.lookup_word(name)), phones, False
            )

    def align(self, samples: NDArray[np.int16], text: str) -> list[Word]:
        """The words as they were spoken: in lower case, with numbers spelled out. Raises Unaligned."""
        try:
            slots = readings(text)
        except ValueError as error:
            raise Unaligned(str(error)) from error
        if not slots:
            raise Unaligned("its text has no words")
        if len(samples) > LONGEST_S * SAMPLE_RATE:
            raise Unaligned(f"it is longer than {LONGEST_S // 60} minutes")
        entries = {word: self._entry(word) for ways in slots for way in ways for word in way}
        if unknown := [word for word, entry in entries.items() if not entry]:
            raise Unaligned(f"the dictionary lacks {', '.join(unknown[:5])}; add words with --dictionary")

        spelled = {entry: word for word, entry in entries.items()}
        heard = self._decode(
            samples, [[tuple(entries[word] for word in way) for way in ways] for ways in slots]
        )
        words = [word._replace(word=spelled[word.word]) for word in heard if word.word in spelled]
        loudness = _loudness_db(samples)
        if not _is_a_reading([word.word for word in words], slots) or self._score(spelled) < _WORST_SCORE:
            raise Unaligned("its sound does not match its text")
        if (
            np.median([_part(loudness, word).max(initial=0) for word in words])
            < np.percentile(loudness, 5) + _LEAST_RISE_DB
        ):
            raise Unaligned("no speech stands out of its sound")
        return _with_true_edges(words, loudness, len(samples) / SAMPLE_RATE)

    def _score(self, entries: Collection[str]) -> float:
        parts = [part for part in self._decoder.seg() if part.word.partition("(")[0] in entries]
        frames = sum(part.end_frame + 1 - part.start_frame for part in parts)
        return float(sum(log(part.ascore or 1e-300) for part in parts) / frames)

    def _entry(self, word: str) -> str:
        return next((form for form in (word, unaccented(word)) if self._decoder.lookup_word(form)), "")

    def _decode(self, samples: NDArray[np.int16], slots: list[list[Reading]]) -> list[Word]:
        spare, transitions = count(len(slots) + 1), []
        for start, ways in enumerate(slots):
            for way in ways:
                states = [start, *(next(spare) for _ in way[1:]), start + 1]
                transitions += [(states[at], states[at + 1], 1.0, word) for at, word in enumerate(way)]
        decoder = self._decoder
        decoder.add_fsg("text", decoder.create_fsg("text", 0, len(slots), transitions))
        decoder.activate_search("text")
        decoder.reinit_feat()  # Or its estimate of the noise would carry over from the clip before.
        decoder.start_utt()
        decoder.process_raw(samples.tobytes(), full_utt=True)
        decoder.end_utt()
        return [
            Word(
                part.word.partition("(")[0],
                part.start_frame / _FRAMES_A_SECOND,
                (part.end_frame + 1) / _FRAMES_A_SECOND,
            )
            for part in decoder.seg() or ()
        ]


aligner_for = cache(Aligner)


def _is_a_reading(words: list[str], slots: list[list[Reading]]) -> bool:
    """The decoder settles for a part of the text when it cannot reach the end."""
    reached = {0}
    for ways in slots:
        reached = {at + len(way) for at in reached for way in ways if tuple(words[at : at + len(way)]) == way}
    return len(words) in reached


def _loudness_db(samples: NDArray[np.int16]) -> NDArray[np.float32]:
    """Of each frame, with the treble raised so that quiet consonants count."""
    step = SAMPLE_RATE // _FRAMES_A_SECOND
    changes = np.diff(samples[: len(samples) // step * step].astype(np.float32), prepend=np.float32(0))
    return np.asarray(10 * np.log10((changes.reshape(-1, step) ** 2).mean(1) + 1))


def _part(loudness: NDArray[np.float32], word: Word) -> NDArray[np.float32]:
    return loudness[round(word.start_s * _FRAMES_A_SECOND) : round(word.end_s * _FRAMES_A_SECOND)]


def _with_true_edges(words: list[Word], loudness: NDArray[np.float32], end_s: float) -> list[Word]:
    """Only edges that border on a pause are moved."""
    moved = []
    for number, word in enumerate(words):
        start_s, part = word.start_s, _part(loudness, word)
        if len(part) and (number == 0 or words[number - 1].end_s < start_s):
            loud = np.flatnonzero(part[: part.argmax() + 1] > part.max() - _ONSET_DB)
            dips = np.flatnonzero(np.diff(loud) > _LONGEST_DIP_FRAMES)
            start_s += max(loud[dips[-1] + 1 if len(dips) else 0] / _FRAMES_A_SECOND - _ONSET_LEAD_S, 0)
        next_s = words[number + 1].start_s if number + 1 < len(words) else end_s
        moved.append(Word(word.word, round(float(start_s), 3), round(min(word.end_s + _FADE_S, next_s), 3)))
    return moved
