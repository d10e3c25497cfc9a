"""Find where the words that were spoken depart from a text.

Forced alignment fits any text to any speech. So the grammar here is the text, plus unlikely ways round it:
leave a word out, add one, or say another of its kind. The decoder takes one only if the sound insists.
"""

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from avir_prep.corpus import SAMPLE_RATE, Word
from avir_prep.speech.recogniser import FRAMES_A_SECOND, Arc, Heard, Recogniser, during, loudness_db
from avir_protocols.words import DIGITS, GRID_SLOTS

MOST_WORDS, LONGEST_S = 100, 120
UNCLEAR = "..."

# Powers of ten by which each departure is unlikely.
_LEFT_OUT, _ADDED, _SWAPPED = 18, 22, 19
_RHYMING_LETTER, _WEAK_WORD = 8, 8
_BREATH = 2
# Every word is a chance of a false alarm, so a long text needs firmer evidence. So does telephone sound,
# which lacks the hiss that the model knows "six" and "three" by.
_USUAL_WORDS, _CAUTION_A_WORD, _MOST_CAUTION = 8, 0.035, 1.4
_NARROW_BAND_CAUTION, _NARROW_BAND_DB = 2.2, -42

_KINDS = {word: slot for slot in (*GRID_SLOTS, tuple("abcdefghijklmnopqrstuvwxyz")) for word in slot}
_COMMON = [word for word in _KINDS if len(word) > 1]
_ACCENTED = {"with": ("W UH", "IH DH"), "at": ("AH T",), "o": ("AH UW",), "one": ("W AA N", "W AO N")}
_MOUTH_VOWELS = "AA", "AE UW", "AY"  # Few vowels differ as much between accents as that of "now".
_WITHOUT_HISS = {"six": ("IH K", "EY K"), "three": ("R IY",), "zero": ("IY R OW",)}
_WEAK = {"a", "an", "and", "are", "at", "by", "he", "in", "is", "it", "of", "on", "or", "the", "to", "with"}
_BREATHS = "P", "HH", "T"
_SQUEEZED_S = 0.011  # More than the least that the decoder can give a word, which is 0.03 s a phone.
# Against the peak of a usual word. A faint extra word is a breath, and a loud pause is a word.
_FAINT_DB, _LOUD_DB, _SHORTEST_WORD_FRAMES = 17, 8, 7
# Silence is both far below the peak and near the noise, so that a bang does not make silence of the speech.
_BELOW_PEAK_DB, _ABOVE_NOISE_DB, _MARGIN_FRAMES = 25, 20, 25


class Departure(NamedTuple):
    """A departure is a span of time in which the words heard are not the words written."""

    written: list[str]
    heard: list[str]
    start_s: float
    end_s: float


class Comparison(NamedTuple):
    """How some sound compares with a text."""

    words: list[Heard]
    """Those on the best path, without its pauses."""
    departures: list[Departure]


def listen(
    recogniser: Recogniser, samples: NDArray[np.int16], words: list[str], caution: float
) -> Comparison:
    """Find where (N,) int16 samples at 16 kHz depart from `words`, which are dictionary entries.

    A higher `caution` asks for firmer evidence.
    """
    caution *= min(1 + _CAUTION_A_WORD * max(len(words) - _USUAL_WORDS, 0), _MOST_CAUTION)
    is_narrow = is_narrow_band(samples)
    if is_narrow:
        caution *= _NARROW_BAND_CAUTION
    beam = 10 ** (-37 - _ADDED * caution)
    loudness = loudness_db(samples)
    arcs = list(_arcs(recogniser, words, caution, is_narrow))
    path = recogniser.hear(samples, arcs, len(words), beam, _sounding_s(loudness))

    def is_a_word(word: Word) -> bool:
        return word.word[:1].isalpha() or word.word in words

    heard, found = [], []
    voice_db = np.median(
        [during(loudness, word).max(initial=0) for word, _ in path if word.word in words] or [0]
    )
    for is_word, run in groupby((word for word, _ in path), is_a_word):
        parts = list(run)
        pause = Word(UNCLEAR, parts[0].start_s, parts[-1].end_s)
        if is_word:
            heard += [word for word in parts if is_narrow or not _is_squeezed(word, recogniser)]
        elif not is_narrow:
            loud_frames = (during(loudness, pause) > voice_db - _LOUD_DB).sum()
            if loud_frames >= _SHORTEST_WORD_FRAMES * caution:
                heard.append(pause)
    matcher = SequenceMatcher(None, words, [word.word for word in heard], autojunk=False)
    for kind, first, stop, start, end in matcher.get_opcodes():
        said = heard[start:end]
        if kind == "insert":
            peak_db = max(during(loudness, word).max(initial=0) for word in said)
            if peak_db < voice_db - _FAINT_DB:
                continue
        if kind != "equal":
            around = said or heard[max(start - 1, 0) : start + 1] or [Word("", 0, len(samples) / SAMPLE_RATE)]
            found.append(
                Departure(
                    words[first:stop], [word.word for word in said], around[0].start_s, around[-1].end_s
                )
            )
    return Comparison([part for part in path if is_a_word(part.word)], found)


def _sounding_s(loudness: NDArray[np.float32]) -> tuple[float, float] | None:
    """Give the span without the silence at its ends, which costs as much to search as speech does."""
    if not len(loudness):
        return None
    least_db = min(loudness.max() - _BELOW_PEAK_DB, np.percentile(loudness, 10) + _ABOVE_NOISE_DB)
    first, last = np.flatnonzero(loudness > least_db)[[0, -1]].tolist()
    return max(first - _MARGIN_FRAMES, 0) / FRAMES_A_SECOND, (last + _MARGIN_FRAMES) / FRAMES_A_SECOND


def _arcs(recogniser: Recogniser, words: list[str], caution: float, is_narrow: bool) -> Iterator[Arc]:
    def chance(power: float) -> float:
        return float(10 ** (-power * caution))

    addable = DIGITS if set(words) <= set(DIGITS) else list(dict.fromkeys([*_COMMON, *words[:20]]))
    for place, word in enumerate(words):
        yield place, place + 1, 1.0, word
        variants = list(_ACCENTED.get(word, ()))
        usual = " ".join(recogniser.phones(word))
        variants += [usual.replace("AW", vowel) for vowel in _MOUTH_VOWELS if "AW" in usual]
        if is_narrow:
            variants += _WITHOUT_HISS.get(word, ())
        for phones in variants:
            yield place, place + 1, 1.0, recogniser.made_up(word, phones)
        left_out = _LEFT_OUT + _WEAK_WORD if word in _WEAK else _LEFT_OUT
        yield place, place + 1, chance(left_out)
        for rival in _KINDS.get(word, addable):
            if rival != word:
                rhymes = len(word) == 1 and recogniser.phones(word)[-1] == recogniser.phones(rival)[-1]
                swapped = _SWAPPED
                # For other words the rivals are only whatever sounds nearest, and need more evidence.
                if rhymes or word not in _KINDS:
                    swapped += _RHYMING_LETTER
                yield place, place + 1, chance(swapped), rival
    for place in range(len(words) + 1):
        yield from ((place, place, chance(_ADDED), word) for word in addable)
    for place in 0, len(words):
        yield from ((place, place, 10.0**-_BREATH, recogniser.made_up("-", phone)) for phone in _BREATHS)


def _is_squeezed(word: Word, recogniser: Recogniser) -> bool:
    """Spot a word that was not said but was kept, as briefly as can be. Weak words are that brief anyway."""
    least_s = 0.03 * len(recogniser.phones(word.word))
    return word.word not in _WEAK and word.end_s - word.start_s < min(least_s + _SQUEEZED_S, 0.075)


def is_narrow_band(samples: NDArray[np.int16]) -> bool:
    """Tell whether 16 kHz sound lacks its upper band, as telephone sound does."""
    blocks = samples[: len(samples) // 256 * 256].reshape(-1, 256)
    power = (np.abs(np.fft.rfft(blocks * np.hanning(256))) ** 2).sum(0)
    hiss = power[75:110].sum()  # 4.7 to 6.9 kHz.
    voice = power[16:56].sum()  # 1 to 3.5 kHz.
    return bool(hiss < voice * 10 ** (_NARROW_BAND_DB / 10))
