"""Find when each word of an English text was spoken."""

from collections.abc import Sequence
from itertools import count, takewhile

import numpy as np
from numpy.typing import NDArray

from avir_prep.corpus import SAMPLE_RATE, Word
from avir_prep.errors import AvirError
from avir_prep.speech.recogniser import FRAMES_A_SECOND, Arc, Heard, Recogniser, during, loudness_db
from avir_protocols.words import Reading, spoken_words, tokens_of

LONGEST_S = 600

_BEAM, _WIDEST_BEAM = 1e-80, 1e-200
# The model gives a word's faint ends to the pauses around it.
_LOOK_BACK_S, _LOOK_ON_S, _FADE_DB, _FADE_S = 0.15, 0.1, 25, 0.02
# The model gives a breath or a click to the plosive after it. A word begins just before it gets loud.
_ONSET_DB, _ONSET_LEAD_S, _LONGEST_DIP_FRAMES = 30, 0.03, 8
_LEAST_RISE_DB = 6
_CONTEXT_WORDS, _CONTEXT_CHANCE = 4, 0.01
# The decoder fits any text to any speech. In clear sound its log score a frame is above -0.003 for right
# texts, and below this for most other sentences.
_WORST_SCORE = -0.0036
# Rivals lower every score, since each is relative to the best sound in the search.
_WORST_SCORE_AMONG_RIVALS = -0.0048


class Unaligned(AvirError):
    """A clip cannot be given word times. The text says why."""


class Mismatch(Unaligned):
    """The text fits the sound badly, because it is wrong or because the sound is poor."""

    def __init__(self, expected: list[str]) -> None:
        super().__init__("its sound does not match its text")
        self.expected = expected
        """One reading of the text, as dictionary entries."""


def align(
    recogniser: Recogniser, samples: NDArray[np.int16], text: str, before: str = "", after: str = ""
) -> list[Word]:
    """Give the words as they were spoken, in lower case and with numbers spelled out. Raises Unaligned.

    The sound may begin with the end of the text `before`, and end with the start of the text `after`.
    """
    tokens = tokens_of(text)
    if unclear := [token.written for token in tokens if not token.readings]:
        raise Unaligned(f"{unclear[0]!r} could be read in many ways; write it in words")
    slots = [token.readings for token in tokens]
    if not slots:
        raise Unaligned("its text has no words")
    if len(samples) > LONGEST_S * SAMPLE_RATE:
        raise Unaligned(f"it is longer than {LONGEST_S // 60} minutes")
    entries = {word: recogniser.entry(word) for ways in slots for way in ways for word in way}
    if unknown := [word for word, entry in entries.items() if not entry]:
        raise Unaligned(f"the dictionary lacks {', '.join(unknown[:5])}; add words with --dictionary")

    spare, spelled = count(len(slots) + 1), {entry: word for word, entry in entries.items()}
    arcs: list[Arc] = []
    for start, ways in enumerate(slots):
        for way in ways:
            states = [start, *(next(spare) for _ in way[1:]), start + 1]
            arcs += [(states[at], states[at + 1], 1.0, entries[word]) for at, word in enumerate(way)]
    for state, others in (
        (0, spoken_words(before)[-_CONTEXT_WORDS:]),
        (len(slots), spoken_words(after)[:_CONTEXT_WORDS]),
    ):
        known = (" ".join(recogniser.phones(recogniser.entry(word))) for word in others)
        arcs += [
            (state, state, _CONTEXT_CHANCE, recogniser.made_up("-", phones)) for phones in known if phones
        ]
    path = recogniser.hear(samples, arcs, len(slots), _BEAM)
    heard = [part for part in path if part.word.word in spelled]
    words = [word._replace(word=spelled[word.word]) for word, _ in heard]
    if not _is_a_reading([word.word for word in words], slots) or _fits_badly(heard):
        raise Mismatch([entries[word] for ways in slots for word in ways[0]])
    return _timed(words, samples, [word for word, _ in path if word.word == "-"])


def only_reading(recogniser: Recogniser, text: str) -> list[str]:
    """Give the words of a text that has one reading and is all in the dictionary, and otherwise none."""
    slots = [token.readings for token in tokens_of(text)]
    words = [word for ways in slots for way in ways for word in way]
    return words if all(len(ways) == 1 for ways in slots) and all(map(recogniser.entry, words)) else []


def times_as_heard(
    recogniser: Recogniser, samples: NDArray[np.int16], words: list[str], heard: list[Heard]
) -> list[Word]:
    """Give the times that a search among rivals found, if it heard just these words and they fit well.

    Raises Unaligned.
    """
    is_the_text = [part.word.word for part in heard] == [recogniser.entry(word) for word in words]
    if not is_the_text or _fits_badly(heard, _WORST_SCORE_AMONG_RIVALS):
        return []
    return _timed([part.word._replace(word=word) for part, word in zip(heard, words, strict=True)], samples)


def fits_nowhere(recogniser: Recogniser, samples: NDArray[np.int16], entries: list[str]) -> bool:
    """Tell whether the best way through all these words, sought with great patience, still fits badly.

    Sound that is cut off in mid-word may have no way through at all, and that proves nothing.
    """
    arcs: list[Arc] = [(place, place + 1, 1.0, entry) for place, entry in enumerate(entries)]
    path = recogniser.hear(samples, arcs, len(entries), _WIDEST_BEAM)
    heard = [part for part in path if part.word.word in entries]
    return len(heard) == len(entries) and _fits_badly(heard)


def _fits_badly(heard: list[Heard], worst: float = _WORST_SCORE) -> bool:
    frames = FRAMES_A_SECOND * sum(word.end_s - word.start_s for word, _ in heard)
    return sum(score for _, score in heard) < worst * frames


def _is_a_reading(words: list[str], slots: list[list[Reading]]) -> bool:
    """The decoder settles for a part of the text when it cannot reach the end."""
    reached = {0}
    for ways in slots:
        reached = {at + len(way) for at in reached for way in ways if tuple(words[at : at + len(way)]) == way}
    return len(words) in reached


def _timed(words: list[Word], samples: NDArray[np.int16], neighbours: Sequence[Word] = ()) -> list[Word]:
    """Move the edges that border on a pause to where the sound rises and fades, short of any `neighbours`."""
    loudness = loudness_db(samples)
    floor_db = float(np.percentile(loudness, 5)) + _LEAST_RISE_DB
    if np.median([during(loudness, word).max(initial=0) for word in words]) < floor_db:
        raise Unaligned("no speech stands out of its sound")
    earliest_s = max((own.end_s for own in neighbours if own.end_s <= words[0].start_s), default=0)
    after_s = (own.start_s for own in neighbours if own.start_s >= words[-1].end_s)
    limits_s = [*(word.start_s for word in words[1:]), min(after_s, default=len(samples) / SAMPLE_RATE)]
    moved: list[Word] = []
    for word, latest_s in zip(words, limits_s, strict=True):
        start_s = word.start_s
        if not moved or earliest_s < start_s:
            start_s = _onset_s(word, earliest_s, loudness, floor_db)
        earliest_s = round(min(_fade_s(word, loudness, floor_db), latest_s), 3)
        moved.append(Word(word.word, round(start_s, 3), earliest_s))
    return moved


def _onset_s(word: Word, earliest_s: float, loudness: NDArray[np.float32], floor_db: float) -> float:
    from_s = max(word.start_s - _LOOK_BACK_S, earliest_s)
    part = during(loudness, word._replace(start_s=from_s))
    if part.max(initial=0) <= floor_db:
        return word.start_s
    loud = np.flatnonzero(part[: part.argmax() + 1] > max(part.max() - _ONSET_DB, floor_db))
    dips = np.flatnonzero(np.diff(loud) > _LONGEST_DIP_FRAMES)
    first = int(loud[dips[-1] + 1 if len(dips) else 0])
    return from_s + max(first / FRAMES_A_SECOND - _ONSET_LEAD_S, 0)


def _fade_s(word: Word, loudness: NDArray[np.float32], floor_db: float) -> float:
    least_db = max(during(loudness, word).max(initial=0) - _FADE_DB, floor_db)
    after = during(loudness, Word("", word.end_s, word.end_s + _LOOK_ON_S))
    loud_frames = len(list(takewhile(lambda level_db: level_db > least_db, after)))
    return word.end_s + loud_frames / FRAMES_A_SECOND + _FADE_S
