"""Name the language of a text. One that nobody has named counts as English only if it looks English."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from functools import cache

ENGLISH = "en"
UNDETERMINED = "und"
"""The code for a text that is not English, and whose language was not given."""

_LETTERS = re.compile(r"\b[^\W\d_]+(?:'[^\W\d_]+)*\b")
# English texts hold a few percent of names that the word list lacks.
_MOST_UNKNOWN, _MOST_UNKNOWN_IN_ONE_TEXT = 0.2, 0.5
_SURELY_ENGLISH_WORDS = 4
# Few of these are words of another language, unlike "a", "in", "was" or "die".
_SIGNS_OF_ENGLISH = frozenset(
    "the and you your with this that they were are have from what there it its it's would should about "  # noqa: SIM905
    "again please soon".split()
)
_SIGNS_OF_OTHERS = frozenset(
    "de des du la le les un une est et il je nous el los las en es una di da der das und ist im um "  # noqa: SIM905
    "ein het een van".split()
)
_WAKE_WORDS = "alexa", "bixby", "cortana", "google", "ok", "siri"
_BRITISH = {"our": "or", "is": "iz", "ys": "yz", "tre": "ter", "ll": "l", "mme": "m", "ence": "ense"}
_RAREST = 50  # The count that the list gives to words that its corpus lacked, many of them foreign.


def language_code(typed: str) -> str:
    """Give a language's code as AVIR stores it, such as de or pt-BR, from a code or its English name.

    Raise ValueError if it is neither.
    """
    plain = typed.strip().lower()
    if not (match := re.fullmatch(r"([a-z]{2,3})(?:[-_]([a-z]{2}|[a-z]{4}|[0-9]{3}))?", plain)):
        if plain in _codes():
            return _codes()[plain]
        raise ValueError(f"the language {typed!r} is not a code; write one such as en, de or pt-BR")
    base = _codes().get(match[1], match[1]) if match[1][2:] else match[1]
    return f"{base}-{match[2].upper()}" if match[2] else base


def known_language(word: str) -> str:
    """Give the code of a word that names a written language, and otherwise nothing."""
    from babel.localedata import exists

    try:
        code = language_code(word)
    except ValueError:
        return ""
    return code if exists(base_of(code)) or base_of(code) in _codes() else ""


@cache
def _codes() -> dict[str, str]:
    """The code for each English name, such as german, and for each other code, such as deu."""
    from babel import Locale
    from babel.core import get_global

    names = {name.lower(): code for code, name in Locale(ENGLISH).languages.items() if code.isalpha()}
    aliases = get_global("language_aliases").items()
    return names | {alias: code[:2] for alias, code in aliases if re.fullmatch(r"..(_.*)?", code)}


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
    unknown = {word for word in uses if word not in also_english and not _is_english_word(word)}
    is_foreign = len(unknown) > 1 and sum(uses[word] for word in unknown) > _MOST_UNKNOWN * uses.total()
    guesses = {}
    for text, own in words.items():
        strange = sum(word in unknown for word in own)
        has_sign, has_digits = not _SIGNS_OF_ENGLISH.isdisjoint(own), re.search(r"\b\d", text)
        if is_foreign:
            looks_english = has_sign and not strange and len(own) >= _SURELY_ENGLISH_WORDS
        elif has_digits and not has_sign and not _SIGNS_OF_OTHERS.isdisjoint(own):
            looks_english = False
        elif strange > 1 or not text.isascii() or has_digits:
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


def _is_english_word(word: str) -> bool:
    stems = (word.rpartition(british) for british in _BRITISH if british in word[2:])
    spellings = (word, *(before + _BRITISH[british] + after for before, british, after in stems))
    return word in _WAKE_WORDS or not _english_words().isdisjoint(spellings)


@cache
def _english_words() -> frozenset[str]:
    from spellchecker import SpellChecker  # Slow to load, and not needed once a language is given.

    return frozenset(word for word, uses in SpellChecker().word_frequency.items() if uses > _RAREST)
