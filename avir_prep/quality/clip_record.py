"""What became of one input. A dataset's index holds these, and its tables and report are views of them."""

from collections.abc import Mapping

from msgspec import Struct, field

from avir_prep.corpus import FrameFlag, Part, Take
from avir_prep.corpus.ledger import person_digest
from avir_prep.quality.findings import MEASURES, CheckResult, Finding, codes_of, verdict_of

COUNTED_FLAGS = [str(flag.name).lower() for flag in FrameFlag if flag is not FrameFlag.TRANSFERRED]


class Built(Struct, frozen=True):
    """What was stored of a clip."""

    frame_count: int
    has_audio: bool
    flag_counts: dict[str, int]
    ir_led_frames: int | None
    """The number of frames whose landmarks were measured in IR, if the clip has IR."""
    word_times: str
    """This is given, aligned or no."""


class ClipRecord(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One take, whether it was built or not."""

    id: str
    source: str
    speaker: str
    usable: bool
    """Whether it is built, or would be."""
    split: str = ""
    text: str = ""
    lighting: str = ""
    prompt_set: str = ""
    attributes: dict[str, str] = field(default_factory=dict)
    reason: str = ""
    """Why it is not usable."""
    set_aside: bool = False
    """Whether that is somebody's choice, and no fault of its own."""
    decision: str = ""
    is_corrected: bool = False
    copy_of: str = ""
    """The id of a clip of the same video."""
    corpus_id: str = ""
    person: str = ""
    """With `corpus_id`, the digest by which a withdrawal knows its speaker, if it was recorded with AVIR."""
    streams: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    measures: dict[str, float] = field(default_factory=dict)
    built: Built | None = None
    language: str = ""
    part: Part | None = None

    @classmethod
    def of(
        cls, take: Take, result: CheckResult, reason: str, split: str, built: Built | None = None
    ) -> "ClipRecord":
        """Make the record of a take, which is usable unless there is a `reason`."""
        return cls(
            id=take.id,
            source=take.source,
            speaker=take.speaker,
            usable=not reason,
            split=split,
            text=take.text,
            lighting=take.lighting,
            prompt_set=take.prompt_set,
            attributes=dict(take.attributes) | ({"sex": take.sex} if take.sex else {}),
            reason=reason,
            set_aside=take.set_aside,
            decision=take.decision,
            is_corrected=take.is_corrected,
            copy_of=take.copy_of,
            corpus_id=take.origin.corpus_id if take.origin else "",
            person=person_digest(take.person) if take.person else "",
            streams=result.streams,
            findings=result.findings,
            measures=result.measures,
            built=built,
            language=take.language,
            part=take.part,
        )

    @property
    def name(self) -> str:
        """Its source, with the name of its part if it is one."""
        return self.source + self.part.name if self.part else self.source

    @property
    def span(self) -> tuple[float, float] | None:
        """Its start and end in a longer video, in seconds."""
        return (round(self.part.start_s, 3), round(self.part.end_s, 3)) if self.part else None

    @property
    def verdict(self) -> str:
        """This is pass, warn or fail, or empty if the take was never checked.

        A take that a reviewer has let through never fails.
        """
        if not (self.measures or self.findings):
            return ""
        verdict = verdict_of(self.findings)
        return "warn" if self.usable and verdict == "fail" else verdict

    @property
    def is_recorded(self) -> bool:
        """Whether it was recorded with AVIR."""
        return bool(self.person)

    @property
    def sex(self) -> str:
        """The speaker's sex, if it is known."""
        return self.attributes.get("sex", "")

    @property
    def codes(self) -> str:
        """The codes of its findings, joined with semicolons."""
        return codes_of(self.findings)

    @property
    def warnings(self) -> str:
        """The facts of its findings, joined with semicolons."""
        return "; ".join(finding.fact for finding in self.findings if finding.code != "unusable")

    def cells(self) -> dict[str, object]:
        """Give its row of clips.csv, by column. What is not known is None."""
        built = self.built
        own: dict[str, object] = {
            "id": self.id,
            "source": self.source,
            "speaker": self.speaker,
            "split": self.split,
            "status": "built" if self.usable else "rejected",
            "reason": self.reason,
            "warnings": self.warnings,
            "text": self.text,
            "lighting": self.lighting,
            "set": self.prompt_set,
            "frames": built and built.frame_count,
            "seconds": built and self.measures.get("seconds"),
            "audio": built and built.has_audio,
            **{f"{flag}_frames": built and built.flag_counts.get(flag) for flag in COUNTED_FLAGS},
            "streams": "+".join(self.streams) if built else "",
            "ir_led_frames": built and built.ir_led_frames,
            "word_times": built.word_times if built else "",
            "verdict": "" if self.set_aside else self.verdict,
            "findings": self.codes,
            "set_aside": self.set_aside,
            "sex": self.sex,
            **{name: self.measures.get(name) for name in MEASURES if name != "seconds"},
            "decision": self.decision,
            "corrected": self.is_corrected,
            "copy_of": self.copy_of,
            "language": self.language,
            "part": self.part.kind if self.part else "",
            "start_s": self.span and self.span[0],
            "end_s": self.span and self.span[1],
        }
        return with_attributes(own, self.attributes)


def with_attributes(cells: Mapping[str, object], attributes: Mapping[str, str]) -> dict[str, object]:
    """Add attributes to a row. One whose name is taken becomes attribute_NAME."""
    row = dict(cells)
    for name, value in attributes.items():
        row[f"attribute_{name}" if name in cells and name != "sex" else name] = value
    return row


def failure_of(take: Take, findings: list[Finding]) -> str:
    """Say why those findings keep a take out of a dataset, if any does that a reviewer has not overruled."""
    for finding in findings:
        is_accepted = take.decision == "accept" and finding.code not in ("unusable", "second_face")
        is_corrected = take.is_corrected and finding.code == "misread"
        if finding.fails and not (is_accepted or is_corrected):
            return finding.fact
    return ""
