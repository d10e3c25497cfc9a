"""Name the language of a text. One that nobody has named counts as English only if it looks English."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from functools import cache

ENGLISH = "en"
UNDETERMINED = "und"
"""The code for a text that is not English, and whose language was not given."""

_LETTERS = re.compile(r"\b[^\W\d_]+(?:'[^\W\d_]+)*\b")
# English texts hold a few percent of names and British spellings that the word list lacks.
_MOST_UNKNOWN, _MOST_UNKNOWN_IN_ONE_TEXT = 0.2, 0.5
_SURELY_ENGLISH_WORDS = 4
_RAREST = 50  # The count that the list gives to words that its corpus lacked, many of them foreign.


def language_code(typed: str) -> str:
    """Give a code as AVIR stores it, such as de or pt-BR. Raise ValueError if it is no code."""
    match = re.fullmatch(r"([a-z]{2,3})(?:[-_]([a-z]{2}|[a-z]{4}|[0-9]{3}))?", typed.strip().lower())
    if not match:
        raise ValueError(f"the language {typed!r} is not a code; write one such as en, de or pt-BR")
    return f"{match[1]}-{match[2].upper()}" if match[2] else match[1]


def base_of(language: str) -> str:
    """Give a code without its region."""
    return language.partition("-")[0]


def is_english(language: str) -> bool:
    """Tell whether that is a code for English. What earlier releases stored has none, and was read as it."""
    return base_of(language) in (ENGLISH, "")


def guess_languages(texts: Iterable[str], also_english: Collection[str] = ()) -> dict[str, str]:
    """Give ENGLISH or UNDETERMINED for each text of one corpus. A text with few words follows the others."""
    words = {text: _words(text) for text in set(texts)}
    uses = Counter(word for own in words.values() for word in own)
    unknown = {word for word in uses if word not in also_english and word not in _english_words()}
    is_foreign = len(unknown) > 1 and sum(uses[word] for word in unknown) > _MOST_UNKNOWN * uses.total()
    guesses = {}
    for text, own in words.items():
        strange = sum(word in unknown for word in own)
        if is_foreign:
            looks_english = not strange and len(own) >= _SURELY_ENGLISH_WORDS
        elif strange > 1 or not text.isascii() or re.search(r"\b\d", text):
            looks_english = not strange or strange < _MOST_UNKNOWN_IN_ONE_TEXT * len(own)
        else:
            looks_english = True  # The aligner will name the one word that it lacks.
        guesses[text] = ENGLISH if looks_english else UNDETERMINED
    return guesses


def _words(text: str) -> list[str]:
    plain = text.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    if not plain.isascii():  # Scripts without spaces run their letters into their digits.
        plain = re.sub(r"\d", " ", plain)
    return [word for word in _LETTERS.findall(plain) if len(word) > 1 or not word.isascii()]


@cache
def _english_words() -> frozenset[str]:
    from spellchecker import SpellChecker  # Slow to load, and not needed once a language is given.

    return frozenset(word for word, uses in SpellChecker().word_frequency.items() if uses > _RAREST)
