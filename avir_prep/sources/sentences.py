"""Find the sentence in a video's text file, which may hold something else, or more besides."""

import re
from typing import NamedTuple

from avir_prep.corpus import Word
from avir_prep.runtime.files import one_line
from avir_prep.sources.timings import Words, checked_words

_LRS_TEXT = re.compile(r"^Text:(.*)$", re.MULTILINE)
_LRS_WORDS = re.compile(r"^WORD\s+START\s+END\b.*$", re.MULTILINE)
# TIMIT's samples, which start at 0, or the seconds of an Audacity label.
_TIMES = re.compile(r"\s*(?:0\s+\d{4,}|\d+\.\d{2,}\s+\d+\.\d{2,})\s+(?=[^\W\d]|[\"'])")
_DETAIL = re.compile(
    r"\s*(duration|length|fps|frames?|conf|ref|id|size|start|end)\s*[:=]\s*\d", re.IGNORECASE
)
_FIELD = re.compile(r"\s*(?P<name>[^\W\d][\w ]{0,24})\s*[:=]\s*\S")
_ROW = re.compile(r"(?:^|[\s,;])-?(?:\d*\.\d+|\d{3,}|0)[\s,;]+-?(?:\d*\.\d+|\d{3,})(?:$|[\s,;])")
_DATA = re.compile(r"""\s*(?:\{\s*["']|\[\s*[\[{"]|<\?xml|<\w+>.*</\w+>\s*$|https?://\S+\s*$)""", re.DOTALL)
_SPOKEN_DIGITS = re.compile(r"[0-9\s]*")
_FEWEST_ROWS = 3


class Sentence(NamedTuple):
    """What a text file says of its video."""

    text: str
    words: Words = ()
    doubt: str = ""
    """Why the file, or a part of it, was not used."""


def read_sentence(content: str) -> Sentence:
    """Read a plain sentence, or one in LRS's or TIMIT's form. What is evidently no sentence gives none."""
    if labelled := _LRS_TEXT.search(content):
        return _lrs_sentence(one_line(labelled[1]), content)
    if kind := _other_content(content):
        return Sentence("", doubt=f"holds {kind}, so it was not used as the text")
    times = _TIMES.match(content)
    return Sentence(one_line(content[times.end() if times else 0 :]))


def _lrs_sentence(text: str, content: str) -> Sentence:
    if not (header := _LRS_WORDS.search(content)):
        return Sentence(text)
    rows = filter(None, map(str.split, content[header.end() :].splitlines()))
    try:
        words = [Word(word, float(start), float(end)) for word, start, end, *_ in rows]
        return Sentence(text, checked_words(words))
    except ValueError as error:
        return Sentence(text, doubt=f"has word times that could not be used ({error})")


def _other_content(content: str) -> str:
    lines = [line for line in content.splitlines() if line.strip()]
    if "-->" in content:
        return "subtitles, whose file must end in .srt or .vtt"
    if _DATA.match(content):
        return "data"
    rows = sum(bool(_ROW.search(line)) for line in lines)
    is_a_few_numbers = len(lines) < _FEWEST_ROWS and _SPOKEN_DIGITS.fullmatch(content)
    has_one_row = len(lines) == 1 and not re.search(r"[^\W\d]", content)
    if 2 * rows >= len(lines) and (rows > 1 or (rows and has_one_row)) and not is_a_few_numbers:
        return "a table of numbers"
    fields = {match["name"] for line in lines if (match := _FIELD.match(line))}
    if (len(fields) > 1 or _DETAIL.match(content)) and 2 * len(fields) > len(lines):
        return "details, one to a line"
    return ""
