"""Read word times that a user already has. Each parser raises ValueError with the cause and the mend."""

import re
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

from avir_prep.corpus import ALIGN_TICKS_A_SECOND, Word
from avir_prep.sources.textgrid import read_word_tier
from avir_protocols.text import LARGEST_TABLE_MB, read_text

UNKNOWN_WORD = "<unk>"
_NOT_WORDS = re.compile(r"|sil|sp|spn|!sil|<(?!unk>).*>|\[.*\]|\{.*\}|\+\+.*\+\+", re.IGNORECASE)
_NUMBER = r"(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d\d?)?"
_OVERLAP_S = 0.011  # Times rounded to hundredths may overlap by this much.

Words = tuple[Word, ...]


def read_timings(path: Path) -> Words:
    """Read one recording's words from an .align, .ctm or TextGrid file, without silences and noises."""
    if path.suffix.lower() == ".ctm":
        recordings = read_ctm(path)
        if len(recordings) > 1:
            raise ValueError("it holds several recordings; put it at the top of the source instead")
        return next(iter(recordings.values()), ())
    return checked_words(_align(path) if path.suffix.lower() == ".align" else read_word_tier(read_text(path)))


def read_ctm(path: Path) -> dict[str, Words]:
    """Read a CTM file, and give each recording's words in time order, by the recording's name."""
    found = defaultdict(list)
    for number, line in enumerate(read_text(path, LARGEST_TABLE_MB).splitlines(), 1):
        if not line.strip() or line.startswith(";;"):
            continue
        match = re.fullmatch(rf"\s*(\S+)\s+\S+\s+({_NUMBER})\s+({_NUMBER})\s+(\S+)(\s.*)?", line)
        if not match:
            raise ValueError(f"line {number} should be RECORDING CHANNEL START DURATION WORD, in seconds")
        start_s, seconds = (float(field.replace(",", ".")) for field in match.group(2, 3))
        found[match[1]].append(Word(match[4], start_s, round(start_s + seconds, 6)))
    return {
        name: checked_words(sorted(words, key=lambda word: word.start_s)) for name, words in found.items()
    }


def _align(path: Path) -> list[Word]:
    words = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if line.strip():
            match = re.fullmatch(r"\s*(\d{1,12})[\s,;]+(\d{1,12})[\s,;]+(\S.*)", line)
            if not match:
                raise ValueError(f"line {number} should be START END WORD, in whole 1/25,000ths of a second")
            words.append(
                Word(match[3], int(match[1]) / ALIGN_TICKS_A_SECOND, int(match[2]) / ALIGN_TICKS_A_SECOND)
            )
    if words and 0 <= words[-1].end_s - words[0].start_s < 0.03 * len(words):
        raise ValueError("its words are too short to be spoken; times must be in 1/25,000ths of a second")
    return words


def _bare(word: str) -> str:
    """Give a word without a pronunciation's number, as in zero(2)."""
    text = re.sub(r"\(\d+\)$", "", " ".join(word.split()))
    return UNKNOWN_WORD if text.lower() == UNKNOWN_WORD else text


def checked_words(found: list[Word]) -> Words:
    """Leave out pauses and noises, and raise ValueError unless the rest are in order."""
    cleaned = (word._replace(word=_bare(word.word)) for word in found)
    words = [word for word in cleaned if not _NOT_WORDS.fullmatch(word.word)]
    for word, following in pairwise([*words, Word("", float("inf"), 0)]):
        if not 0 <= word.start_s <= word.end_s <= following.start_s + _OVERLAP_S:
            raise ValueError(f"the times run backwards or overlap at {word.word!r}, {word.start_s:.2f} s")
    return tuple(words)
