"""What every kind of subtitle file is read into."""

from typing import NamedTuple

from avir_prep.sources.timings import Words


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
