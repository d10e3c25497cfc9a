"""What became of each input, and clips.csv, which lists it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from avir_prep.corpus import FrameFlag, Take
from avir_prep.dataset.shard import StoredClip
from avir_prep.quality.findings import CheckResult, Finding, from_source, unusable, without_universal
from avir_prep.quality.report.tables import FINDINGS_TABLE, Row, read_findings_table, write_findings_table
from avir_prep.runtime.tables import read_table, write_table

_FLAG_WARNINGS = {"off_edge": "crops run over the picture's edge", "blank": "crops are blank in one stream"}
_FLAGS = [str(flag.name).lower() for flag in FrameFlag if flag is not FrameFlag.TRANSFERRED]
_COLUMNS = ["id", "source", "speaker", "split", "status", "reason", "warnings", "text", "lighting", "set"]
_BUILT_COLUMNS = [
    "frames",
    "seconds",
    "audio",
    *(f"{flag}_frames" for flag in _FLAGS),
    "streams",
    "ir_led_frames",
    "word_times",
]
_CHECK_COLUMNS = [
    "verdict",
    "findings",
    "set_aside",
    "sex",
    *(name for name in Row.MEASURE_COLUMNS if name != "seconds"),
]


@dataclass
class ClipOutcome:
    take: Take
    reason: str = ""
    """Why it was rejected."""
    stored: StoredClip | None = None
    shard: Path | None = None
    video_digest: str = ""
    sound_key: str = ""
    aligned: bool = False
    reused: bool = False
    tracked: bool = False
    split: str = ""
    misreads: list[Finding] = field(default_factory=list)

    def inspection(self, ignored: Sequence[str]) -> CheckResult:
        if not self.stored:
            return CheckResult([] if self.take.set_aside else [unusable(self.reason)])
        counts = self.stored.flag_counts
        flagged = [f"{counts[name]} {text}" for name, text in _FLAG_WARNINGS.items() if counts[name]]
        warnings = map(from_source, [*self.take.warnings, *self.stored.warnings, *flagged])
        return self.stored.inspection.plus([*self.misreads, *warnings], ignored)


@dataclass
class Report:
    outcomes: list[ClipOutcome]
    notes: list[str] = field(default_factory=list)
    published: bool = True
    labels: dict[str, int] = field(default_factory=dict)
    """The size of each of the protocol's labels."""
    rows: list[Row] = field(default_factory=list)
    """One for each outcome, once they are all known."""

    @property
    def built(self) -> list[ClipOutcome]:
        return [outcome for outcome in self.outcomes if outcome.stored]

    def conclude(self, ignored: Sequence[str]) -> None:
        inspections = without_universal([outcome.inspection(ignored) for outcome in self.outcomes])
        pairs = zip(self.outcomes, inspections, strict=True)
        self.rows = [
            Row.of(outcome.take, found, outcome.split, bool(outcome.stored)) for outcome, found in pairs
        ]


def warnings_of(row: Row) -> str:
    return "; ".join(finding.fact for finding in row.findings if finding.code != "unusable")


def write_clip_table(path: Path, report: Report, fps: float) -> None:
    """And findings.csv beside it."""
    lines = []
    for outcome, row in zip(report.outcomes, report.rows, strict=True):
        take, stored = outcome.take, outcome.stored
        cells: list[object] = [take.id, take.source, take.speaker, outcome.split]
        cells += ["built" if stored else "rejected", outcome.reason, warnings_of(row)]
        cells += [take.text, take.lighting, take.prompt_set]
        if stored:
            cells += [stored.frame_count, round(stored.frame_count / fps, 3)]
            cells += ["yes" if stored.sample_count else "no", *(stored.flag_counts[flag] for flag in _FLAGS)]
            cells += ["+".join(stored.streams), getattr(stored.streams.get("ir"), "led", "")]
            cells += ["aligned" if outcome.aligned else "given" if take.words else "no"]
        else:
            cells += [""] * len(_BUILT_COLUMNS)
        cells += ["" if row.set_aside else row.verdict, row.codes, "yes" if row.set_aside else "no", take.sex]
        lines.append(cells + row.measure_cells[1:])
    write_table(path, [*_COLUMNS, *_BUILT_COLUMNS, *_CHECK_COLUMNS], lines)
    write_findings_table(path.with_name(FINDINGS_TABLE), report.rows)


def read_clip_table(path: Path) -> list[Row]:
    findings = read_findings_table(path.with_name(FINDINGS_TABLE))
    return [
        Row(
            **{
                name: row.get(name, "")
                for name in ("id", "source", "speaker", "sex", "lighting", "text", "split")
            },
            prompt_set=row["set"],
            usable=row["status"] == "built",
            set_aside=row["reason"] if row.get("set_aside") == "yes" else "",
            streams=row["streams"].split("+"),
            findings=findings.get(row["id"], []),
            measures={
                name: float(row[name].replace(",", ".")) for name in Row.MEASURE_COLUMNS if row.get(name)
            },
        )
        for row in read_table(path, [*_COLUMNS, "streams"]).rows.values()
    ]
