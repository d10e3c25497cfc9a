"""Read the JSON of Whisper, WhisperX and whisper.cpp. A fault raises ValueError, with the mend."""

import json
import re
from itertools import accumulate
from math import isfinite

import msgspec
from msgspec import Struct, field

from avir_prep.corpus import Word
from avir_prep.runtime.files import one_line
from avir_prep.sources.cues import Cue, Subtitles
from avir_prep.sources.timings import Words

_LIKE_A_TRANSCRIPT = re.compile(r'"(segments|transcription)"\s*:\s*\[\s*\{[^\]]*?("text"|"tokens"|"words")')


class _Piece(Struct):
    word: str
    start: float | None = None
    end: float | None = None


class _Segment(Struct):
    start: float
    end: float
    text: str
    words: list[_Piece] | None = None


class _Milliseconds(Struct):
    to: int
    start: int = field(name="from")


class _CppSegment(Struct):
    offsets: _Milliseconds
    text: str


class _CppResult(Struct):
    language: str = ""


class _Transcript(Struct):
    segments: list[_Segment] = []
    language: str | None = None
    transcription: list[_CppSegment] = []
    result: _CppResult = field(default_factory=_CppResult)


def read_whisper(content: str) -> Subtitles | None:
    """Give a cue for each segment, or None if the JSON is about something else."""
    if not _LIKE_A_TRANSCRIPT.search(content):
        return None
    try:
        # Python writes NaN for a word that has no time, and only its own parser reads that.
        transcript = msgspec.convert(json.loads(content), _Transcript, strict=False)
    except (ValueError, msgspec.ValidationError) as error:
        raise ValueError(f"it is not as Whisper writes it ({error}); write it again") from error
    segments = transcript.segments or [
        _Segment(own.offsets.start / 1000, own.offsets.to / 1000, own.text)
        for own in transcript.transcription
    ]
    if not all(isfinite(own.start + own.end) for own in segments):
        raise ValueError("one of its segments has no time; write it again")
    cues = [Cue(own.start, own.end, one_line(own.text), words=_words(own)) for own in segments]
    return Subtitles(sorted(cues), transcript.language or transcript.result.language)


def _words(segment: _Segment) -> Words:
    """Join pieces, such as "e" and "-mail", into the text's own words. A corrected text has no times."""
    pieces, written = segment.words or [], segment.text.split()
    timed = [
        Word("".join(own.word.split()), own.start, own.end)
        for own in pieces
        if own.start is not None and own.end is not None and isfinite(own.start + own.end)
    ]
    if "".join(piece.word for piece in timed) != "".join(written):
        return ()
    starts = dict(zip(accumulate((len(piece.word) for piece in timed), initial=0), timed, strict=False))
    ends = dict(zip(accumulate(len(piece.word) for piece in timed), timed, strict=True))
    words = []
    for word, end in zip(written, accumulate(map(len, written)), strict=True):
        if end not in ends:
            return ()
        words.append(Word(word, starts[end - len(word)].start_s, ends[end].end_s))
    return tuple(words)
