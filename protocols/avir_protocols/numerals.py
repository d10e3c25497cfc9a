"""Spell out the numerals of a language other than English."""

import re
from contextlib import suppress
from functools import cache

from avir_protocols.languages import base_of

_NAMES_IN_NUM2WORDS = {"kk": "kz", "nb": "no"}
_ORDINAL_DOT = {"cs", "da", "de", "fi", "hu", "is", "lv", "nb", "no", "pl", "sk", "sl", "sr", "tr"}
_UNSPACED = {"ja", "ko", "th"}  # In these, letters follow a numeral directly.
_LONGEST_NAMED = 12  # Digits.
_YEARS = range(1100, 2100)

NUMERAL = re.compile(
    r"""((?:(?<!\S)[-\N{MINUS SIGN}])?
        (?: \d{1,3} (?:[ \u00a0\u202f']\d{3}(?!\d))+ | \d+ ) (?:[.,:/]\d+)*
    )""",
    re.VERBOSE,
)


def can_spell(language: str) -> bool:
    """Tell whether numerals can be spelled in that language."""
    return bool(_converter(language))


def spell_numerals(text: str, language: str) -> str:
    """Spell out each numeral that has one usual reading. Times, ordinals and names such as B2 stay."""
    base = base_of(language)

    def spelled(match: re.Match[str]) -> str:
        before, after = text[max(match.start() - 1, 0) : match.start()], text[match.end() : match.end() + 3]
        is_name = base not in _UNSPACED and (before.isalpha() or after[:1].isalpha())
        is_ordinal = base in _ORDINAL_DOT and re.match(r"\.\s?\w", after)
        return match[0] if is_name or is_ordinal else _reading(match[0], language) or match[0]

    return NUMERAL.sub(spelled, text) if can_spell(language) else text


def _reading(numeral: str, language: str) -> str:
    from num2words import num2words

    point, usual_group = _marks(language)
    # Elsewhere a plain space may as well part two numbers, unless a zero follows it.
    space = " " if usual_group.isspace() else " (?=0)"
    group = rf"[{'.' if point == ',' else ','}'\u00a0\u202f]|{space}"
    match = re.fullmatch(rf"(\d{{1,3}}(?:(?:{group})\d{{3}})+|\d+)(?:[{point}](\d{{1,6}}))?", numeral)
    if not match:
        return ""
    digits, name = re.sub(r"\D", "", match[1]), _converter(language)
    try:
        if match[2]:
            return str(num2words(float(f"{digits}.{match[2]}"), lang=name)) if int(match[2][-1]) else ""
        if len(digits) > _LONGEST_NAMED or int(digits[0]) == 0:
            return " ".join(num2words(int(digit), lang=name) for digit in digits)
        reading = str(num2words(int(digits), lang=name))
    except (ArithmeticError, LookupError, NotImplementedError, TypeError, ValueError):
        return ""
    is_a_year_too = (
        numeral == digits and int(digits) in _YEARS and _as_year(int(digits), name) not in ("", reading)
    )
    return "" if is_a_year_too else reading


@cache
def _marks(language: str) -> tuple[str, str]:
    """The decimal mark, and the one between thousands."""
    from babel import Locale, UnknownLocaleError

    for name in (language, base_of(language)):
        with suppress(UnknownLocaleError):
            symbols = Locale.parse(name, sep="-").number_symbols["latn"]
            return symbols["decimal"], symbols["group"]
    return ",", "."


def _as_year(number: int, name: str) -> str:
    from num2words import num2words

    try:
        return str(num2words(number, lang=name, to="year"))
    except (AttributeError, NotImplementedError):
        return ""


@cache
def _converter(language: str) -> str:
    from num2words import CONVERTER_CLASSES  # Slow to import.

    base = base_of(language)
    names = language.replace("-", "_"), _NAMES_IN_NUM2WORDS.get(base, base)
    return next((name for name in names if name in CONVERTER_CLASSES), "")
