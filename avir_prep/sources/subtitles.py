"""Read the cues of SRT, WebVTT and Whisper files. A fault raises ValueError, with the mend."""

import html
import re
from collections import Counter
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from avir_prep.runtime.files import one_line
from avir_prep.sources.cues import Cue, Subtitles
from avir_prep.sources.whisper import read_whisper
from avir_protocols.text import LARGEST_TABLE_MB, read_text

# What captions add to the speech: (Laughter), music signs, and who speaks.
_ASIDE = re.compile(r"\([^()]*\)|[♪♫]|\{\\[^{}]*\}")
_DASH = r"[-\N{EN DASH}\N{EM DASH}](?!\d)"
_TURN = re.compile(rf"^\s*(?:>>+|{_DASH})\s*")
_LABEL = re.compile(r"([^\W\d_][\w.'#-]*(?: [\w.'#-]+){0,3}) ?:(?: |$)")
_SENTENCE_END = re.compile(r"(?<=[.?!…])(?<!\b[MD][RrSs]\.) ")
_LANGUAGE = re.compile(r"WEBVTT.*(?:\n.+)*?\nLanguage: *(\S+)")
_SHORTEST_SHOWN_S, _ROLLING_OVERLAP_S = 0.05, 0.7
_FEWEST_USES_OF_A_NAME = 3


class _Caption(NamedTuple):
    start_s: float
    end_s: float
    lines: list[str]
    voices: int = 1


def read_subtitles(path: Path) -> Subtitles | None:
    """Read a .srt, .vtt or .json file. JSON that is not Whisper's gives None."""
    content = read_text(path, LARGEST_TABLE_MB)
    if path.suffix.lower() == ".json":
        return read_whisper(content)
    captions = _webvtt(content) if content.lstrip().startswith("WEBVTT") else _srt(content)
    if not captions:
        raise ValueError("it has no cues, or is neither SRT nor WebVTT; mend it, or move it away")
    captions.sort(key=lambda caption: caption.start_s)
    captions = _unrolled(captions)
    names, language = _speakers_names(captions), _LANGUAGE.match(content.lstrip())
    return Subtitles([_cue(caption, names) for caption in captions], language[1] if language else "")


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
    overlaps = sum(one.end_s - two.start_s > _ROLLING_OVERLAP_S for one, two in pairs)
    if len(pairs) > 2 and 2 * overlaps > len(pairs):
        return [*(one._replace(end_s=min(one.end_s, two.start_s)) for one, two in pairs), captions[-1]]
    return captions


def _speakers_names(captions: list[_Caption]) -> set[str]:
    """Tell the names before a colon from speech such as "Note:" by how the whole file uses them."""
    lines = [_TURN.sub("", one_line(_ASIDE.sub(" ", line))) for own in captions for line in own.lines]
    uses = Counter(match[1] for line in lines if (match := _LABEL.match(line)))
    speech = " ".join(_LABEL.sub("", line, 1) if _LABEL.match(line) else line for line in lines)
    is_all_capitals = speech.isupper()
    ordinary = {word.lower() for word in re.findall(r"\w+", speech) if is_all_capitals or word.islower()}
    is_the_habit = uses.total() > max(len(captions) / 2, 1)

    def is_name(label: str) -> bool:
        first, *others = words = label.split()
        if label.isupper() and not (is_all_capitals and others):
            return True
        if first[0].islower() or words[-1][0].islower():
            return False
        is_likely = bool(others) or uses[label] >= _FEWEST_USES_OF_A_NAME
        return (is_the_habit and not is_all_capitals) or (is_likely and first.lower() not in ordinary)

    return set(filter(is_name, uses))


def _cue(caption: _Caption, names: set[str]) -> Cue:
    lines = _filled(_ASIDE.sub(" ", "\n".join(caption.lines)).splitlines())
    is_dialogue = bool(lines and _TURN.match(lines[0]))
    parts, speaker, voices = list[str](), "", 1
    for line in lines:
        for place, sentence in enumerate(_SENTENCE_END.split(line)):
            words = _TURN.sub("", sentence) if is_dialogue or not place else sentence
            is_turn = words != sentence
            if (label := _LABEL.match(words)) and (label[1] in names or (speaker and label[1].isupper())):
                is_turn, speaker, words = label[1] != speaker, label[1], words[label.end() :]
            voices += (is_turn and any(parts)) + words.count(">>")
            parts.append(words)
    return Cue(caption.start_s, caption.end_s, one_line(" ".join(parts)), max(caption.voices, voices))
