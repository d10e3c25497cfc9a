"""Work out what a script covers, and how long it takes."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise, product

from avir_protocols.script import Prompt, Script
from avir_protocols.words import DIGITS, SIGNS, spoken_words

# Rough rates. GRID's speakers take about 0.3 s a word, and digit strings are read more slowly.
_WORD_S = 0.45
_SILENCE_A_TAKE_S = 1.5
_BETWEEN_TAKES_S = 6
_LIGHTING_CHANGE_S = 180
_FEWEST_STRINGS = 5  # A stray number among sentences is not meant to cover the digits.


def expected_seconds(prompt: Prompt) -> float:
    """Estimate the length of a take of this prompt, with its silences."""
    return _SILENCE_A_TAKE_S + _WORD_S * len(prompt.say.split())


@dataclass(frozen=True)
class Audit:
    """An audit gives a script's takes and times for one speaker, and the gaps in what it covers."""

    takes: int
    recorded_s: float
    session_s: float
    duplicates: list[list[str]]
    """Each list has the ids of prompts that are spoken alike, apart from the script's own repetitions."""
    missing_words: dict[str, list[str]]
    """This maps a set's id to the words of its vocabulary that no prompt in it has."""
    missing_pairs: list[tuple[int, int]] | None
    """These pairs of digits never come in a row. It is None if there are no strings of digits."""
    numerals: list[str]
    """These are the ids of prompts with a number or a sign that could be read in more than one way."""


def audit(script: Script) -> Audit:
    """Count a script's takes, estimate its length, and find its duplicates and gaps."""
    prompts, language = script.prompts(), script.spoken_language()
    once = prompts[: len(prompts) // script.repetitions]
    alike = defaultdict(list)
    for prompt in once:
        alike[prompt.say].append(prompt.id)

    missing_words = {}
    for prompt_set in script.sets:
        used = {word for prompt in once if prompt.set == prompt_set.id for word in prompt.say.split()}
        wanted = spoken_words(prompt_set.vocabulary, language) or (DIGITS if used <= set(DIGITS) else ())
        if missing := [word for word in wanted if word not in used]:
            missing_words[prompt_set.id] = missing

    strings = [say.split() for say in alike if set(say.split()) <= set(DIGITS)]
    strings = strings if len(strings) >= _FEWEST_STRINGS or len(strings) == len(alike) else []
    pairs = {pair for words in strings for pair in pairwise(map(DIGITS.index, words))}
    takes = len(prompts) * len(script.lighting)
    recorded_s = sum(map(expected_seconds, prompts)) * len(script.lighting)
    missing_pairs = [(a, b) for a, b in product(range(10), repeat=2) if (a, b) not in pairs]
    return Audit(
        takes=takes,
        recorded_s=recorded_s,
        session_s=recorded_s + takes * _BETWEEN_TAKES_S + len(script.lighting) * _LIGHTING_CHANGE_S,
        duplicates=[ids for ids in alike.values() if len(ids) > 1],
        missing_words=missing_words,
        missing_pairs=missing_pairs if pairs else None,
        numerals=[prompt.id for prompt in once if _is_unclear(prompt, language)],
    )


def _is_unclear(prompt: Prompt, language: str) -> bool:
    label = "".join(spoken_words(prompt.text(language), language))
    return any(map(str.isdigit, prompt.say)) or any(sign in label for sign in {"%", "&", *SIGNS})
