"""Turn text as it is shown into the words that are spoken. Labels and the aligner share this one reading."""

import re
import unicodedata
from itertools import chain, islice, product
from typing import NamedTuple

from avir_protocols.languages import ENGLISH, base_of, is_english
from avir_protocols.numerals import NUMERAL, spell_numerals

DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
GRID_SLOTS = (
    ("bin", "lay", "place", "set"),
    ("blue", "green", "red", "white"),
    ("at", "by", "in", "with"),
    tuple("abcdefghijklmnopqrstuvxyz"),
    DIGITS,
    ("again", "now", "please", "soon"),
)
"""A GRID sentence has one word from each slot."""
_NOTE = re.compile(r"\[[^\[\]]*\]|\{[^{}]*\}")  # Such as [laughs], or LRS's {NS}.
_NUMERAL = re.compile(
    r"""(
        \b[^\W\d_]+[0-9][^\W_]*(?![.,]?[0-9]) | \b[0-9]+(?!(?:s|st|nd|rd|th)\b)[^\W\d_][^\W_]*  # As B2.
      | (?<![0-9][.,]) (?: [1-9][0-9]{0,2} (?:,[0-9]{3})+ | [0-9]+ ) \.[0-9]+ (?![0-9.,]*[0-9]|\s?[$£€°])
      | [$£€]\s?[0-9]+ (?:[.,][0-9]+)*
      | [0-9]+ (?:[.,:/\N{FRACTION SLASH}][0-9]+)* (?: \s?[$£€°] | (?:'?s|st|nd|rd|th)\b )?
    )""",
    re.VERBOSE,
)
_SYMBOLS = {"%": " percent ", "&": " and "}
SIGNS = frozenset("$£€¥§°")
"""These are spoken, so the words of a language in which AVIR cannot spell them keep them as they are."""
_FOREIGN_SYMBOLS = {sign: f" {sign} " for sign in {"%", "&", *SIGNS}}
_JOINERS = "'\N{ZERO WIDTH NON-JOINER}\N{ZERO WIDTH JOINER}"
_LONGEST_NAMED = 12  # Digits.
_MOST_READINGS = 32

Reading = tuple[str, ...]


class Token(NamedTuple):
    """A token is a word or a numeral of a text."""

    written: str
    readings: list[Reading]
    """It could be spoken as any of these runs of words. A price or a time has too many to list any."""


def tokens_of(text: str) -> list[Token]:
    """Split an English text into words and numerals, in lower case and without punctuation."""
    text = re.sub(r"(?<=[0-9])(?=[¼½¾])", " ", text)  # Or 1½ would become 11/2.
    text = unicodedata.normalize("NFKC", text).lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    text = re.sub(r"(?<![^\s(])([-\N{MINUS SIGN}]?)\.(?=[0-9])", r"\1 point ", text)  # As in .5
    text = re.sub(r"(?<![^\s(])[-\N{MINUS SIGN}](?=[0-9]| point )", " minus ", text)
    tokens = []
    for place, part in enumerate(_NUMERAL.split(_NOTE.sub(" ", text))):
        if place % 2 == 0:
            tokens += [Token(word, [(word,)]) for word in _words_in(part)]
        elif re.fullmatch(r"[0-9](,[0-9]){2,}", part):
            tokens += [Token(digit, [_digit_by_digit(digit)]) for digit in part.split(",")]
        elif _is_name(part):
            pieces = tokens_of(" ".join(re.findall(r"[0-9]+|[^0-9]+", part)))
            ways = islice(product(*(piece.readings for piece in pieces)), _MOST_READINGS)
            tokens.append(Token(part, [tuple(chain.from_iterable(way)) for way in ways]))
        else:
            tokens.append(Token("".join(part.split()), _numeral_readings(part)))
    return tokens


def spoken_words(text: str, language: str = ENGLISH) -> list[str]:
    """Give the words of a text as they are said, in lower case and without punctuation.

    A numeral with one reading, such as 7, 3.5 or 1,000, is spelled out. One that is read in several ways,
    such as 1984, 2:30 or B52, stays as it is written, since only the sound can tell which was said.
    """
    if not is_english(language):
        return _foreign_words(text, language)
    words: list[str] = []
    for written, readings in tokens_of(text):
        # "One hundred and one" and "one hundred one" count as one reading.
        distinct = {_without_and(reading) for reading in readings}
        words += readings[0] if len(distinct) == 1 and not _is_name(written) else [written]
    return words


def _foreign_words(text: str, language: str) -> list[str]:
    # Not NFKC, which would take Thai vowels apart.
    text = unicodedata.normalize("NFC", _NOTE.sub(" ", text)).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    text = spell_numerals(text, language)
    if base_of(language) in ("tr", "az"):
        text = text.replace("I", "\N{LATIN SMALL LETTER DOTLESS I}").replace("İ", "i")
    kept = [
        part if place % 2 else _letters(part, _FOREIGN_SYMBOLS)
        for place, part in enumerate(NUMERAL.split(text.lower()))
    ]
    return _split("".join(kept))


def _is_name(token: str) -> bool:
    """Tell whether a token mixes letters and digits, and is no ordinal or plural."""
    return token.isalnum() and not token.isalpha() and not re.fullmatch(r"[0-9]+(s|st|nd|rd|th)?", token)


def _words_in(text: str) -> list[str]:
    return _split(_letters(text, _SYMBOLS))


def _letters(text: str, symbols: dict[str, str]) -> str:
    """Turn punctuation into spaces, but for those symbols."""
    # By category, since a regular expression's \w leaves out the vowel signs of Indic scripts.
    return "".join(
        c if unicodedata.category(c)[0] in "LMN" or c in _JOINERS else symbols.get(c, " ") for c in text
    )


def _split(text: str) -> list[str]:
    words = (word.strip(_JOINERS) for word in text.split())
    return [word for word in words if word]


def _numeral_readings(numeral: str) -> list[Reading]:
    match = re.fullmatch(r"([1-9][0-9]{0,2}(?:,[0-9]{3})+|[0-9]+)(?:\.([0-9]+)|(st|nd|rd|th))?", numeral)
    if not match:
        return []
    whole, decimals, ordinal = match.groups()
    digits = whole.replace(",", "")
    if len(digits) > _LONGEST_NAMED or digits.startswith("0") or (len(digits) == 1 and not ordinal):
        readings = [_digit_by_digit(digits)]
    elif ordinal:
        readings = _named(digits, "ordinal")
    elif decimals or whole != digits:
        readings = _named(digits, "cardinal")
    else:
        readings = [_digit_by_digit(digits), *_named(digits, "cardinal")]
        if len(digits) == 4:
            readings += _named(digits, "year")
    fraction = ("point", *_digit_by_digit(decimals)) if decimals else ()
    return list(dict.fromkeys(reading + fraction for reading in readings))


def _digit_by_digit(digits: str) -> Reading:
    return tuple(DIGITS[int(digit)] for digit in digits)


def _named(digits: str, form: str) -> list[Reading]:
    from num2words import num2words  # Slow to import, and most texts have no such number.

    reading = tuple(_words_in(num2words(int(digits), to=form)))
    return [reading, _without_and(reading)]


def _without_and(reading: Reading) -> Reading:
    return tuple(word for word in reading if word != "and")


def grouped_for_reading(text: str) -> list[str]:
    """Split a string of digits into fives, which the eye keeps its place in. Other text stays whole."""
    if not re.fullmatch(r"\d( \d){5,}", text):
        return [text]
    digits = text.split()
    return [" ".join(digits[start : start + 5]) for start in range(0, len(digits), 5)]


def unaccented(text: str) -> str:
    """Remove the accents from a text's letters."""
    return "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
