"""Read the cues of SRT, WebVTT and Whisper files. A fault raises ValueError, with the mend."""

import html
import re
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from avir_prep.corpus import Word
from avir_prep.runtime.files import one_line
from avir_prep.sources.timings import Words
from avir_protocols.text import LARGEST_TABLE_MB, read_text

# What captions add to the speech: (Laughter), music signs, and who speaks.
_ASIDE = re.compile(r"\([^()]*\)|[♪♫]|\{\\[^{}]*\}")
_TURN = re.compile(r"^\s*(?:>>+\s*|[-\N{EN DASH}\N{EM DASH}](?!\d)\s*)")
_NAME = re.compile(r"^[A-Z][A-Z .'-]{1,24}:\s")
_SHORTEST_SHOWN_S, _ROLLING_OVERLAP_S = 0.05, 0.7


class Cue(NamedTuple):
    """A text, with the rough times between which it is spoken."""

    start_s: float
    end_s: float
    text: str
    voices: int = 1
    words: Words = ()
    """Any word times, from the start of the video."""


class Subtitles(NamedTuple):
    """The cues of a file in time order, and its language if it states one."""

    cues: list[Cue]
    language: str = ""


class _Caption(NamedTuple):
    start_s: float
    end_s: float
    lines: list[str]
    voices: int = 1


class _WhisperWord(Struct):
    word: str
    start: float | None = None
    end: float | None = None


class _WhisperSegment(Struct):
    start: float
    end: float
    text: str
    words: list[_WhisperWord] | None = None


class _Whisper(Struct):
    segments: list[_WhisperSegment]
    language: str | None = None


def read_subtitles(path: Path) -> Subtitles | None:
    """Read a .srt, .vtt or .json file. JSON that is not Whisper's gives None."""
    content = read_text(path, LARGEST_TABLE_MB)
    if path.suffix.lower() == ".json":
        return _whisper(content) if '"segments"' in content else None
    captions = _webvtt(content) if content.lstrip().startswith("WEBVTT") else _srt(content)
    if not captions:
        raise ValueError("it has no cues, or is neither SRT nor WebVTT; mend it, or move it away")
    captions.sort(key=lambda caption: caption.start_s)
    return Subtitles([_cue(caption) for caption in _unrolled(captions)])


def _srt(content: str) -> list[_Caption]:
    from pysubs2 import SSAFile

    captions = []
    for event in SSAFile.from_string(content, format_="srt"):
        lines = html.unescape(event.plaintext).splitlines()
        if spoilt := [line for line in lines if "-->" in line]:
            raise ValueError(f"the times {spoilt[0]!r} should be like 00:01:02,500 --> 00:01:04,000")
        captions.append(_Caption(event.start / 1000, event.end / 1000, _filled(lines)))
    return captions


def _webvtt(content: str) -> list[_Caption]:
    import webvtt

    parsed = webvtt.from_string(content.lstrip())
    if len(parsed.captions) < sum("-->" in line for line in content.splitlines()):
        webvtt.from_string(content.lstrip(), strict=True)  # This names the line of the cue that was lost.
    return [
        _Caption(
            own.start_in_milliseconds / 1000,
            own.end_in_milliseconds / 1000,
            _filled(own.text.splitlines()),
            len(set(own.voices)),
        )
        for own in parsed.captions
    ]


def _filled(lines: list[str]) -> list[str]:
    return [one_line(line) for line in lines if line.strip()]


def _unrolled(captions: list[_Caption]) -> list[_Caption]:
    """Automatic captions show each line again above the next, or leave it up while the next is spoken."""
    pairs = list(pairwise(captions))
    repeats = sum(bool(one.lines) and two.lines[:1] == one.lines[-1:] for one, two in pairs)
    has_two_lines = any(two.lines[1:] and two.lines[:1] == one.lines[-1:] for one, two in pairs)
    if has_two_lines and 2 * repeats > len(pairs):
        fresh = captions[:1]
        for one, two in pairs:
            lines = two.lines[1:] if two.lines[:1] == one.lines[-1:] else two.lines
            fresh.append(two._replace(lines=lines))
        return [own for own in fresh if own.lines and own.end_s - own.start_s > _SHORTEST_SHOWN_S]
    if len(pairs) > 2 and 2 * sum(one.end_s - two.start_s > _ROLLING_OVERLAP_S for one, two in pairs) > len(
        pairs
    ):
        return [*(one._replace(end_s=min(one.end_s, two.start_s)) for one, two in pairs), captions[-1]]
    return captions


def _cue(caption: _Caption) -> Cue:
    later_turns = sum(bool(_TURN.match(line)) for line in caption.lines[1:])
    text = " ".join(_NAME.sub("", _TURN.sub("", line)) for line in caption.lines)
    voices = max(caption.voices, 1 + later_turns + text.count(">>"))
    return Cue(caption.start_s, caption.end_s, one_line(_ASIDE.sub(" ", text)), voices)


def _whisper(content: str) -> Subtitles:
    try:
        transcript = msgspec.json.decode(content, type=_Whisper, strict=False)
    except msgspec.DecodeError as error:
        raise ValueError(f"it is not as Whisper writes it ({error}); write it again") from error
    cues = []
    for segment in sorted(transcript.segments, key=lambda segment: segment.start):
        written = segment.words or []
        words = [
            Word(own.word.strip(), own.start, own.end)
            for own in written
            if own.start is not None and own.end is not None
        ]
        timed = tuple(words) if len(words) == len(written) else ()
        cues.append(Cue(segment.start, segment.end, one_line(segment.text), words=timed))
    return Subtitles(cues, transcript.language or "")
