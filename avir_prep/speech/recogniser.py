"""Search a small grammar with pocketsphinx's English model."""

from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from itertools import count
from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from avir_prep.corpus import SAMPLE_RATE, Word, to_samples
from avir_prep.speech.dictionary import Pronunciations
from avir_protocols.words import unaccented

FRAMES_A_SECOND = 100
NOT_INSTALLED = (
    "pocketsphinx is not installed, so there are no word times or checks of the words. It has no wheel for "
    "Python 3.14: use 3.11 to 3.13, or with a C compiler run: pip install pocketsphinx"
)
_ALSO_SAID = ("z", "Z EH D"), ("zero", "OW"), ("four", "F AO"), ("r", "AA")

Arc = tuple[int, int, float, str] | tuple[int, int, float]
"""From a state to a state, with a probability, and a word unless it is silent."""


def is_installed() -> bool:
    """Tell whether pocketsphinx is there to be used."""
    return find_spec("pocketsphinx") is not None


class Heard(NamedTuple):
    """A word or a pause on the best path, with how well it fits."""

    word: Word
    log_score: float


class Recogniser:
    """The decoder, with `extra` words in its dictionary. It may not be shared between threads."""

    def __init__(self, extra: Pronunciations) -> None:
        from pocketsphinx import Decoder

        # A shorter window than the model's own sharpens the boundaries.
        self._decoder = Decoder(lm=None, loglevel="FATAL", bestpath=False, wlen=0.02)
        for word, phones in (*_ALSO_SAID, *extra):
            self._add(word, phones)

    def entry(self, word: str) -> str:
        """Give the word as the dictionary spells it, or nothing."""
        return next((form for form in (word, unaccented(word)) if self.phones(form)), "")

    def phones(self, entry: str) -> list[str]:
        """Give an entry's phones, or none if the dictionary lacks it."""
        return str(self._decoder.lookup_word(entry) or "").split()

    def made_up(self, name: str, phones: str) -> str:
        """Make an entry for those sounds, which is heard as `name` and is in no other grammar."""
        if not self.phones(entry := f"{name}~{phones.replace(' ', '-')}"):
            self._add(entry, phones)
        return entry

    def hear(
        self,
        samples: NDArray[np.int16],
        arcs: Sequence[Arc],
        final_state: int,
        beam: float,
        span_s: tuple[float, float] | None = None,
    ) -> list[Heard]:
        """Give the best path through the sound, or through a span of it, with its pauses.

        It stops short if it cannot reach the final state.
        """
        decoder, first = self._decoder, round(span_s[0] * FRAMES_A_SECOND) if span_s else 0
        if span_s:
            samples = samples[to_samples(span_s[0]) : to_samples(span_s[1])]
        decoder.config["beam"] = decoder.config["pbeam"] = beam
        decoder.config["wbeam"] = beam * 1e15
        decoder.add_fsg("text", decoder.create_fsg("text", 0, final_state, arcs))
        decoder.activate_search("text")
        decoder.reinit_feat()  # Or its estimate of the noise would carry over from the clip before.
        decoder.start_utt()
        decoder.process_raw(samples.tobytes(), full_utt=True)
        decoder.end_utt()
        return [
            Heard(
                Word(
                    part.word.partition("(")[0].partition("~")[0],
                    (first + part.start_frame) / FRAMES_A_SECOND,
                    (first + part.end_frame + 1) / FRAMES_A_SECOND,
                ),
                log(part.ascore or 1e-300),
            )
            for part in decoder.seg() or ()
        ]

    def _add(self, word: str, phones: str) -> None:
        names = (word if number == 1 else f"{word}({number})" for number in count(1))
        self._decoder.add_word(next(name for name in names if not self.phones(name)), phones, False)


recogniser_for = cache(Recogniser)


def loudness_db(samples: NDArray[np.int16]) -> NDArray[np.float32]:
    """Give the level of every 10 ms, with the treble raised so that consonants count and rumble does not."""
    step = SAMPLE_RATE // FRAMES_A_SECOND
    levels = np.diff(samples[: len(samples) // step * step].astype(np.float32), prepend=np.float32(0))
    return np.asarray(10 * np.log10((levels.reshape(-1, step) ** 2).mean(1) + 1))


def during(series: NDArray[np.float32], word: Word) -> NDArray[np.float32]:
    """Give the part of a series, with a value for every 10 ms, that lies under a word."""
    return series[round(word.start_s * FRAMES_A_SECOND) : round(word.end_s * FRAMES_A_SECOND)]
