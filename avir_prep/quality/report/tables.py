"""A take as a report sees it, and findings.csv."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from avir_prep.corpus import Take
from avir_prep.quality.findings import ADVICE, MEASURES, CheckResult, Finding, Verdict, codes_of, verdict_of
from avir_prep.runtime.tables import read_table, write_table

FINDINGS_TABLE = "findings.csv"
_COLUMNS = ["id", "code", "start_s", "end_s", "value", "fails", "fact", "advice"]


@dataclass(frozen=True)
class Row:
    id: str
    source: str
    speaker: str
    sex: str
    lighting: str
    prompt_set: str
    text: str
    split: str
    usable: bool
    """Whether it is built, or would be."""
    set_aside: str
    """Why somebody left it out, if they did."""
    streams: list[str]
    findings: list[Finding]
    measures: dict[str, float]

    MEASURE_COLUMNS: ClassVar = list(MEASURES)

    @classmethod
    def of(cls, take: Take, inspection: CheckResult, split: str, usable: bool) -> "Row":
        about = take.id, take.source, take.speaker, take.sex, take.lighting, take.prompt_set, take.text
        set_aside = take.rejection if take.set_aside else ""
        return cls(
            *about, split, usable, set_aside, inspection.streams, inspection.findings, inspection.measures
        )

    @property
    def verdict(self) -> Verdict:
        return verdict_of(self.findings)

    @property
    def codes(self) -> str:
        return codes_of(self.findings)

    @property
    def measure_cells(self) -> list[float | str]:
        return [self.measures.get(name, "") for name in MEASURES]


def write_findings_table(path: Path, rows: Iterable[Row]) -> None:
    cells = (
        [row.id, f.code, f.start_s, f.end_s, f.value, "yes" if f.fails else "no", f.fact, ADVICE[f.code]]
        for row in rows
        for f in row.findings
    )
    write_table(path, _COLUMNS, cells)


def read_findings_table(path: Path) -> dict[str, list[Finding]]:
    """By id. A dataset from before the checks has none."""
    found = defaultdict(list)
    for row in read_table(path, _COLUMNS).rows.values() if path.exists() else ():
        start_s, end_s, value = (float(row[name].replace(",", ".")) for name in ("start_s", "end_s", "value"))
        found[row["id"]].append(
            Finding(row["code"], start_s, end_s, value, row["fact"], row["fails"] == "yes")
        )
    return found
