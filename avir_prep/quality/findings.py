"""What the checks find in a take, and the verdict that follows."""

from collections.abc import Collection, Iterable, Sequence
from typing import Literal, NamedTuple

from msgspec import Struct, field
from msgspec.structs import replace

Verdict = Literal["pass", "warn", "fail"]


class Advice(NamedTuple):
    """What to call a finding, and what to do about it."""

    title: str
    recorded: str
    """For a take that was recorded with AVIR, whose speaker may still be there."""
    other: str


_WATCH = "Watch it, and reject it if that matters."
_LISTEN = "Listen to it, and reject it if that matters."
_FILTER = "Choose clips by this measurement if it matters."
_ACCEPT = "Watch it, and accept it in review if that face does speak."
_COPY = "Copy the file again."

ADVICE = {
    "unusable": Advice("cannot be built", "", ""),
    "face_changes": Advice(
        "the face changes",
        "Record it again, or accept it if it is one person throughout.",
        "Split the video there, or accept it in review if it is one person throughout.",
    ),
    "off_screen": Advice("the voice is off screen", _ACCEPT, _ACCEPT),
    "no_face": Advice(
        "no face", "Seat the speaker in view and facing the camera, and record it again.", _WATCH
    ),
    "grey_frames": Advice("blank frames", "Check the camera, and record it again.", _COPY),
    "covered_mouth": Advice(
        "mouth covered", "Ask the speaker to keep their hands from their face, and record it again.", _WATCH
    ),
    "misread": Advice(
        "misread",
        "Listen to it, and record it again or correct its text.",
        "Listen to it, and correct its text.",
    ),
    "silence": Advice("silence", "Check that the microphone is on, and record it again.", _LISTEN),
    "frozen": Advice("frozen picture", "Check the camera's cable, and record it again.", _WATCH),
    "speech_cut": Advice(
        "speech cut off", "Leave a pause before and after speaking, and record it again.", _LISTEN
    ),
    "out_of_step": Advice(
        "sound out of step",
        "Watch it, and check the camera and microphone if the lips do not match the sound.",
        "Watch it, and shift the sound if the lips do not match it.",
    ),
    "second_face": Advice(
        "a second face", "Keep other faces out of view.", "Check that the crop is the speaker's."
    ),
    "head_turned": Advice(
        "head turned", "Ask the speaker to face the camera with their head upright.", _FILTER
    ),
    "head_moving": Advice("head moving", "Ask the speaker to keep still.", _FILTER),
    "blur": Advice("blurred", "Focus the camera, and clean its lens.", _WATCH),
    "ir_saturated": Advice("IR too bright", "Seat the speaker further from the sensor.", _WATCH),
    "too_dark": Advice("too dark", "Add light, or check that this is the right lighting condition.", _WATCH),
    "too_bright": Advice("too bright", "Dim the lamps, or move them back.", _WATCH),
    "damaged": Advice("damaged file", _COPY, _COPY),
    "audio_gap": Advice(
        "a gap in the sound", "Close other programs, and check the microphone's cable.", _LISTEN
    ),
    "unequal_length": Advice(
        "streams of unequal length",
        "Check the microphone.",
        "Check that the sound and the video belong together.",
    ),
    "dropped_frames": Advice("dropped frames", "Close other programs, and record it again.", _WATCH),
    "low_rate": Advice("low frame rate", "Add light: a camera slows down when it is dim.", _WATCH),
    "clipping": Advice("sound too loud", "Turn the microphone down, or move it back.", _LISTEN),
    "noise": Advice("noisy", "Quieten the room, or move the microphone closer.", _LISTEN),
    "face_small": Advice("face too small", "Seat the speaker closer.", _FILTER),
    "off_centre": Advice("off centre", "Seat the speaker in the middle of the picture.", _FILTER),
    "no_sound": Advice(
        "no sound", "Record with a microphone, or there will be no word times.", "It can have no word times."
    ),
    "source": Advice("see its files", "", ""),
}
"""What to do about each code, the gravest first."""
MEASURES = {
    "seconds": "Length in seconds",
    "eye_distance_px": "Eye distance in pixels",
    "brightness": "Brightness of the face",
    "speech_dbfs": "Level of the speech, dBFS",
    "snr_db": "Speech over noise, dB",
    "edge_drop_db": "Quiet at the ends, dB below the speech",
    "turn_degrees": "Turn of the head, degrees",
    "tilt_degrees": "Tilt of the head, degrees",
    "head_motion": "Head movement in a second, eye distances",
    "off_centre": "Face off centre, share of the picture",
    "sharpness": "Sharpness",
    "faces": "Faces",
    "sound_lag_s": "Sound after the lips, seconds",
}
"""What is measured of every take, with its title."""
_GRAVITY = {code: len(ADVICE) - place for place, code in enumerate(ADVICE)}


class Finding(Struct, frozen=True):
    """Something that may be wrong with a take, between two times in seconds."""

    code: str
    start_s: float
    end_s: float
    value: float
    fact: str
    """What was found, with the value in its unit, as a clause."""
    fails: bool = False

    def __post_init__(self) -> None:
        if self.code not in ADVICE:
            raise ValueError(f"no finding has the code {self.code!r}")

    @property
    def gravity(self) -> tuple[bool, int]:
        """A value by which worse findings sort later."""
        return self.fails, _GRAVITY[self.code]

    @property
    def middle_s(self) -> float:
        """The middle of its span."""
        return (self.start_s + self.end_s) / 2

    @property
    def span(self) -> str:
        """Its span in words, or nothing if it is about the whole take."""
        return f"{self.start_s:.2f} to {self.end_s:.2f} s" if self.end_s else ""

    def advice(self, is_recorded: bool) -> str:
        """Say what to do about it, in a take that was recorded with AVIR or in other footage."""
        if self.fails and self.code == "second_face":  # Its fact says how to choose a face.
            return ""
        return ADVICE[self.code].recorded if is_recorded else ADVICE[self.code].other

    def sentence(self, is_recorded: bool) -> str:
        """Give the fact, its span and the advice, for a person to read."""
        fact = self.fact[0].upper() + self.fact[1:] if self.code != "source" else self.fact
        return f"{fact}{f' ({self.span})' if self.span else ''}. {self.advice(is_recorded)}".strip()


class CheckResult(Struct, frozen=True):
    """What the checks made of one take."""

    findings: list[Finding] = field(default_factory=list)
    """The findings, with the worst first."""
    streams: list[str] = field(default_factory=list)
    measures: dict[str, float] = field(default_factory=dict)
    words: list[tuple[str, float, float]] = field(default_factory=list)
    unheard: str = ""
    """Why its words could not be checked."""
    lip_scores: bytes = b""
    """How its lips go with its sound at each lag, as float16, to be pooled with the rest of its sitting."""

    def plus(self, more: Iterable[Finding], ignored: Collection[str]) -> "CheckResult":
        """Give a copy with more findings. Those with an ignored code are dropped, unless they fail."""
        findings = [*self.findings, *more]
        if any(finding.code == "silence" for finding in findings):  # It is no misreading as well.
            ignored = [*ignored, "misread"]
        kept = (finding for finding in findings if finding.fails or finding.code not in ignored)
        return replace(self, findings=sorted(kept, key=lambda finding: finding.gravity, reverse=True))


def found(code: str, span: tuple[float, float], value: float, fact: str, fails: bool = False) -> Finding:
    """Make a finding with plain, rounded numbers."""
    start_s, end_s = (round(max(float(time_s), 0), 2) for time_s in span)
    return Finding(code, start_s, end_s, round(float(value), 3), fact, bool(fails))


def unusable(reason: str) -> Finding:
    """Make the finding of a take that cannot be built."""
    return Finding("unusable", 0, 0, 0, reason, fails=True)


def from_source(warning: str) -> Finding:
    """Make a finding about a take's files or text, and not about what they show."""
    return Finding("source", 0, 0, 0, warning)


def without_universal(results: list[CheckResult]) -> list[CheckResult]:
    """In a corpus that has no sound at all, its lack marks no take out."""
    if any("speech_dbfs" in result.measures for result in results):
        return results
    return [result.plus((), ["no_sound"]) for result in results]


def verdict_of(findings: Sequence[Finding]) -> Verdict:
    """Give the verdict that follows from those findings."""
    if any(finding.fails for finding in findings):
        return "fail"
    return "warn" if findings else "pass"


def gravity_of(findings: Sequence[Finding]) -> list[tuple[bool, int]]:
    """Give a value by which takes with worse findings sort later."""
    return sorted((finding.gravity for finding in findings), reverse=True)


def codes_of(findings: Iterable[Finding]) -> str:
    """Join the distinct codes with semicolons."""
    return ";".join(dict.fromkeys(finding.code for finding in findings))


def titles_of(findings: Iterable[Finding]) -> str:
    """Name the distinct kinds of finding in a few words each, for a person to read."""
    return ", ".join(dict.fromkeys(ADVICE[finding.code].title for finding in findings))
