"""The model that all stages share. Every source yields takes, so that nothing later depends on a layout."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from enum import IntFlag
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

from msgspec import Struct

from avir_protocols.languages import is_english

if TYPE_CHECKING:  # These need NumPy, which --help should not wait for.
    from avir_landmarks.calibration import Calibration
    from avir_prep.corpus.sensor import SensorProfile

SAMPLE_RATE = 16_000
ALIGN_TICKS_A_SECOND = 25_000
UNKNOWN_SPEAKER = "unknown"
_WORDS_OVERRUN_S = 0.2
STREAM_NAMES = {"rgb": "colour", "ir": "IR"}
PICTURES = tuple(STREAM_NAMES)
CAPTURE_SUFFIXES = ".xef", ".bag", ".db3"
"""A Kinect's and a RealSense's own files, each of which holds all the streams of a take."""
NO_CONSENT = "the speaker's consent is not on record"
UNREADABLE_RECORD = "its take.json cannot be read"
WORK_FOLDER = ".avir-build"
"""Every dataset has this folder, which tells it apart from a corpus."""


def to_samples(seconds: float) -> int:
    """Give the number of samples of stored sound, at 16 kHz, that last so long."""
    return round(seconds * SAMPLE_RATE)


T = TypeVar("T")


def in_turn(items: Iterable[T], group: Callable[[T], object]) -> list[T]:
    """Take one from each group, then another from each, so that any start of the list is a fair sample."""
    groups = defaultdict(list)
    for item in items:
        groups[group(item)].append(item)
    return [item for one_each in zip_longest(*groups.values()) for item in one_each if item is not None]


class Word(NamedTuple):
    """A spoken word, with its start and end in seconds from the start of its clip."""

    word: str
    start_s: float
    end_s: float


def timed_from(start_s: float, words: Iterable[Word]) -> tuple[Word, ...]:
    """Give the words with their times counted from that moment."""
    return tuple(
        Word(word, *(round(max(time_s - start_s, 0), 3) for time_s in span)) for word, *span in words
    )


class FrameFlag(IntFlag):
    """What a stored frame's user should know about it. The values are part of the dataset format."""

    REPEATED = 1
    """The source had no new picture for this moment."""
    FILLED = 2
    """No face with a mouth was found, so the landmarks come from neighbouring frames."""
    OFF_EDGE = 4
    """Part of the crop lies outside the picture, and is black."""
    DAMAGED = 8
    """The decoder reported errors in this picture, or in one that it was predicted from."""
    TRANSFERRED = 16
    """The landmarks were measured in the other stream, and mapped to this one."""
    BLANK = 32
    """Such a crop is one flat shade: this stream showed nothing where the other showed the mouth."""


class Origin(Struct, frozen=True):
    """A folder that takes came from. A recorded corpus has an id, by which it is known after a move."""

    path: str
    corpus_id: str = ""


class Part(Struct, frozen=True):
    """The span of a longer video that a take is. Times are in seconds from the video's first frame."""

    kind: Literal["cue", "given", "stretch"]
    """A subtitle's cue, whose ends are rough; a span that a table or word times give; or one that shows a
    face, in a video with no text."""
    name: str
    """What follows the video's id in the take's own. It stays the same when the span is refined."""
    start_s: float
    end_s: float
    video_s: float = 0
    """The length of the whole video, once that is known."""
    speech_s: tuple[float, float] | None = None
    """If this is set, whatever lies outside it may be trimmed to stay within one shot."""
    is_aligned: bool = False
    """Whether the take's word times are the aligner's."""
    is_trimmed: bool = False
    """Whether a reviewer set its ends, which then count from the first frame and not by the file's clock."""


PART_NAME = re.compile(r"@(?:part-)?\d{4,}\.\d\d(?:-\d+)?$")


def part_name(start_s: float, is_stretch: bool = False) -> str:
    """Name a part by where it starts, so that the name outlives changes to the video's other parts."""
    return f"@{'part-' if is_stretch else ''}{start_s:07.2f}"


@dataclass(frozen=True, slots=True)
class Take:
    """One utterance of one speaker: its files, its text, and all that is known before they are decoded."""

    id: str
    source: str
    """Its path relative to the corpus, with forward slashes."""
    speaker: str
    rgb: Path | None
    audio: Path | None
    """The file that holds its sound, if it has any. This may be the video."""
    text: str = ""
    words: tuple[Word, ...] = ()
    ir: Path | None = None
    depth: Path | None = None
    later_videos: tuple[Path, ...] = ()
    """Colour files that are joined on after `rgb`."""
    later_audio: tuple[Path, ...] = ()
    """Sound files that are joined on after `audio`. Where there are as many, each goes with its own video."""
    sex: str = ""
    lighting: str = ""
    prompt_set: str = ""
    simulated: bool = False
    mirrored: bool = False
    copy_of: str = ""
    """The id of a take of the same utterance, whose split this one must share."""
    rejection: str = ""
    """Why it cannot be built, if that is known before it is decoded."""
    warnings: tuple[str, ...] = ()
    decision: str = ""
    """A reviewer's accept or reject, which outranks the checks."""
    face: int = 0
    """The face that a reviewer chose, counted from 1 at the left."""
    sitting: str = ""
    """A speaker's takes with the same one were probably recorded together, on the same equipment."""
    is_corrected: bool = False
    """Whether a reviewer typed its text."""
    set_aside: bool = False
    """Whether its rejection is somebody's choice, and no fault of its own."""
    attributes: tuple[tuple[str, str], ...] = ()
    """Whatever else the user has said of the take or its speaker, as names and values."""
    origin: Origin | None = None
    """The recorded corpus that it is in, or was converted from."""
    person: str = ""
    """Its speaker's id in that corpus."""
    language: str = ""
    split: str = ""
    """The split that its corpus gives it, if any."""
    part: Part | None = None
    pictures: tuple[Path, ...] = ()
    """If it is a folder of pictures, these are its frames, and `rgb` is the first."""
    pictures_fps: float = 0
    is_keyword: bool = False
    """Whether its text is only the word in the middle of more speech, as in LRW."""
    sensor: "SensorProfile | None" = None
    rig_id: str = ""
    """Takes with the same one share a calibration."""
    calibration: "Calibration | None" = None
    sound_path: str = ""
    """If its microphone was not its camera's own, takes with the same one of these share a delay."""
    sound_delay_s: float = 0
    """Its sound is moved this much earlier."""
    trim_s: tuple[float, float] | None = None
    """If it is no part, the span that a reviewer kept, from its first frame."""

    @classmethod
    def of_capture(cls, take_id: str, source: str, speaker: str, path: Path) -> "Take":
        """Make the take of a sensor's own file. Which streams it holds is known only once it is read."""
        return cls(take_id, source, speaker, rgb=path, audio=path, ir=path, depth=path)

    @property
    def video(self) -> Path:
        """The colour file, or the IR file of a take that has no colour."""
        path = self.rgb or self.ir
        assert path
        return path

    @property
    def name(self) -> str:
        """Its source, with the name of its part if it is one. No other take of the corpus has it."""
        return self.source + self.part.name if self.part else self.source

    @property
    def whole_id(self) -> str:
        """The id of the video that it is a part of, or else its own."""
        return self.id.removesuffix(self.part.name) if self.part else self.id

    @property
    def is_unvetted(self) -> bool:
        """Whether AVIR cut it from a longer video, so that nobody has seen that its face is the speaker's."""
        return self.part is not None and self.part.kind != "given"

    @property
    def may_be_heard(self) -> bool:
        """Whether its sound can be compared with its text, which must be English and all that is said."""
        return bool(self.text) and is_english(self.language) and not self.is_keyword

    @property
    def may_be_cut(self) -> bool:
        """Whether it is one colour video, in which any span can be read."""
        return not (self.ir or self.later_videos or self.pictures or self.is_recorded or self.trim_s)

    def as_part(self, part: Part, **changes: Any) -> "Take":
        """Give that part of this whole video."""
        return replace(self, id=self.id + part.name, part=part, **changes)

    def moved_to(self, part: Part) -> "Take":
        """Give this part with other ends. Its words keep their places in the video."""
        assert self.part
        return replace(self, part=part, words=timed_from(part.start_s - self.part.start_s, self.words))

    @property
    def files(self) -> set[Path]:
        """Every file that holds its pictures, depth or sound."""
        paths = (
            self.rgb,
            self.ir,
            self.depth,
            self.audio,
            *self.later_videos,
            *self.later_audio,
            *self.pictures,
        )
        return {path for path in paths if path}

    def overrun(self, seconds: float) -> str:
        """Say why its word times cannot belong to a video of that length, if so."""
        if (last_word_s := max((word.end_s for word in self.words), default=0)) <= seconds + _WORDS_OVERRUN_S:
            return ""
        return (
            f"its words run to {last_word_s:.2f} s and its video to {seconds:.2f} s; "
            "the video is cut short, or the timings are another's"
        )

    @property
    def is_recorded(self) -> bool:
        """Whether it was recorded with AVIR."""
        return bool(self.person)

    @property
    def is_capture(self) -> bool:
        """Whether it is one of a sensor's own files."""
        return self.video.suffix.lower() in CAPTURE_SUFFIXES

    @property
    def needs_calibrating(self) -> bool:
        """Whether it may have both streams, and brings no calibration from its sensor's maker."""
        is_realsense_file = self.is_capture and self.video.suffix.lower() != ".xef"
        return self.may_be_paired and not (is_realsense_file or (self.sensor and self.sensor.factory))

    @property
    def may_be_paired(self) -> bool:
        """Whether it may have both colour and IR."""
        return bool(self.rgb and self.ir)

    @property
    def prompt_id(self) -> str:
        """For a recorded attempt, the id that it shares with the other attempts at its prompt."""
        return self.id.rpartition("/")[0]

    @property
    def may_be_accepted(self) -> bool:
        """Whether a reviewer could have it built, even if it was interrupted."""
        return self.rejection not in (NO_CONSENT, UNREADABLE_RECORD)


@dataclass(frozen=True)
class Plan:
    """What each speaker was meant to record, where that is known."""

    lightings: list[str] = field(default_factory=list)
    sets: dict[str, int] = field(default_factory=dict)
    """The number of prompts in each."""


@dataclass
class Corpus:
    """The takes of a source, with what is known of them as a whole."""

    takes: list[Take] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What the user should be told about the corpus as a whole."""
    plan: Plan = field(default_factory=Plan)
    is_recorded: bool = False

    @property
    def simulated(self) -> bool:
        """Whether any take comes from a simulated sensor."""
        return any(take.simulated for take in self.takes)

    @property
    def all_notes(self) -> list[str]:
        """The notes, with one more if the takes are simulated."""
        return [*self.notes, "These takes are simulated."] if self.simulated else self.notes
