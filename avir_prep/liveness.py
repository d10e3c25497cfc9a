"""Check liveness by challenge and response, as in the thesis's chapter 5. Nothing here needs torch."""

import secrets
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from avir_protocols.words import DIGITS, spoken_words

_IN_A_GRAMMAR = 0.85  # The share of words that keep to one place. A few corrected texts do not break it.

Slots = Sequence[Sequence[str]]
"""Each slot lists the words that one place in a phrase may have."""


def make_challenge(length: int, vocabulary: Sequence[str] = DIGITS) -> str:
    """Draw a phrase of `length` words that nobody could have foreseen."""
    if length < 1 or len(set(vocabulary)) < 2 or isinstance(vocabulary, str):
        raise ValueError("A challenge needs a length of at least 1, and a list of at least two words.")
    return challenge_from([vocabulary] * length)


def challenge_from(slots: Slots, choose: Callable[[Sequence[str]], str] = secrets.choice) -> str:
    """Draw a phrase with one word from each slot."""
    return " ".join(map(choose, slots))


def verify(challenge: str, hypotheses: Iterable[str], acceptable_distance: int) -> bool:
    """Tell whether any hypothesis is within that many word edits of the challenge."""
    if isinstance(hypotheses, str):
        raise TypeError("Give the hypotheses as a list of strings.")
    length = len(spoken_words(challenge))
    if not 0 <= acceptable_distance < length:
        raise ValueError(f"The acceptable distance must be from 0 to {length - 1}, or silence would pass.")
    return bool(nearest([challenge], list(hypotheses))[0] <= acceptable_distance)


def nearest(challenges: Sequence[str], hypotheses: Sequence[str]) -> NDArray[np.int32]:
    """Count each challenge's word edits to the nearest hypothesis, as (N,) int32.

    Having no hypothesis counts as saying nothing.
    """
    # One letter a word, since rapidfuzz is quickest on strings.
    letters: dict[str, str] = defaultdict(lambda: chr(len(letters) + 1))
    written = {word for text in (*challenges, *hypotheses) for word in text.split()}
    spelled = {word: "".join(letters[part] for part in spoken_words(word)) for word in written}

    def as_strings(texts: Sequence[str]) -> list[str]:
        return ["".join(map(spelled.__getitem__, text.split())) for text in texts]

    distances = process.cdist(
        as_strings(challenges), as_strings(hypotheses or [""]), scorer=Levenshtein.distance
    )
    return np.asarray(distances.min(1), np.int32)


def slots_for(texts: Iterable[str], length: int) -> Slots:
    """Give slots for challenges like these texts: by their grammar if they have one, or else free draws.

    Free draws from GRID's words would seldom be sentences, and would make any model look safe.
    """
    phrases = [text.split() for text in set(texts)]
    places = defaultdict[str, Counter[int]](Counter)
    for words in phrases:
        if len(words) == length:
            for place, word in enumerate(words):
                places[word][place] += 1
    slots = [
        sorted(word for word, seen in places.items() if seen.most_common(1)[0][0] == place)
        for place in range(length)
    ]
    in_place = sum(max(seen.values()) for seen in places.values())
    if in_place > _IN_A_GRAMMAR * sum(map(len, phrases)) and min(map(len, slots)) > 1:
        return slots
    return [sorted({word for words in phrases for word in words})] * length
