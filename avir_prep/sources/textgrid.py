"""Read the words of a Praat TextGrid.

Praat's long and short text forms hold the same run of numbers, quoted strings and flags. All else in the file
is a comment. Each tier states how many intervals it has, so a file that was cut short is always noticed.
"""

import re
from collections.abc import Iterator

from avir_prep.corpus import Word

_TOKEN = re.compile(
    r"""
    "(?P<string>(?:[^"]|"")*+)" | (?<![^\s=])(?P<number>[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)(?!\S)
    | (?P<unclosed>") | ![^\n]* | \[[^\]\n]*\]
    """,
    re.VERBOSE,
)
_NOT_A_TEXTGRID = "it is not a TextGrid; save it again from Praat as a text file"


def read_word_tier(content: str) -> list[Word]:
    """Give the intervals of the tier that holds the words. Raise ValueError with the cause and the mend."""
    tiers = list(_interval_tiers(_Values(content)))
    named = [words for name, words in tiers if "word" in name.lower()]
    named = named or [words for name, words in tiers if "phon" not in name.lower()]
    if len(named) != 1:
        raise ValueError('it needs exactly one interval tier whose name contains "word"')
    return named[0]


class _Values:
    def __init__(self, content: str) -> None:
        self._matches = (match for match in _TOKEN.finditer(content) if match.lastgroup)

    def string(self) -> str:
        return self._next("string").replace('""', '"')

    def number(self) -> float:
        return float(self._next("number"))

    def count(self) -> int:
        number = self.number()
        if not number.is_integer():
            raise ValueError(_NOT_A_TEXTGRID)
        return int(number)

    def skip_span(self) -> None:
        """Read past a start time and an end time."""
        self.number()
        self.number()

    def is_finished(self) -> bool:
        return next(self._matches, None) is None

    def _next(self, kind: str) -> str:
        match = next(self._matches, None)
        if match is None or match.lastgroup == "unclosed":
            raise ValueError("it is cut short, or is not a TextGrid; copy it again, or save it from Praat")
        if match.lastgroup != kind:
            raise ValueError(_NOT_A_TEXTGRID)
        return match[kind]


def _interval_tiers(values: _Values) -> Iterator[tuple[str, list[Word]]]:
    if not values.string().startswith("ooTextFile") or values.string() != "TextGrid":
        raise ValueError(_NOT_A_TEXTGRID)
    values.skip_span()
    for _ in range(values.count()):
        kind = values.string()
        name = values.string()
        values.skip_span()
        words = []
        for _ in range(values.count()):
            start_s = values.number()
            end_s = values.number() if kind == "IntervalTier" else start_s
            words.append(Word(values.string(), start_s, end_s))
        if kind == "IntervalTier":
            yield name, words
    if not values.is_finished():
        raise ValueError("it has more intervals than it says; save it again from Praat")
