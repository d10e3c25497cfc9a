"""Write the records of clips as tables for a spreadsheet."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from avir_prep.quality.clip_record import ClipRecord
from avir_prep.quality.findings import MEASURES
from avir_prep.runtime.tables import write_table

FINDINGS_TABLE = "findings.csv"


def write_rows(path: Path, rows: Sequence[Mapping[str, object]]) -> None:
    """Write rows that need not all have the same columns. Truth is written as yes or no."""
    columns = list(dict.fromkeys(name for row in rows for name in row))
    write_table(path, columns, ([_cell(row.get(name)) for name in columns] for row in rows))


def write_clip_table(path: Path, records: Sequence[ClipRecord]) -> None:
    """Write clips.csv, with a row for every input."""
    if records:
        write_rows(path, [record.cells() for record in records])
    else:
        write_table(path, list(ClipRecord(id="", source="", speaker="", usable=False).cells()), [])


def checks_rows(records: Sequence[ClipRecord]) -> list[dict[str, object]]:
    """Give the rows of checks.csv, with a verdict on every take."""
    return [
        {
            "id": record.id,
            "source": record.source,
            "verdict": record.verdict,
            "findings": record.codes,
            "advice": " ".join(finding.sentence(record.is_recorded) for finding in record.findings),
            "speaker": record.speaker,
            "lighting": record.lighting,
            "set": record.prompt_set,
            "text": record.text,
            "decision": record.decision,
            "set_aside": record.reason if record.set_aside else "",
            **{name: record.measures.get(name) for name in MEASURES},
            "start_s": record.span and record.span[0],
            "end_s": record.span and record.span[1],
        }
        for record in records
    ]


def write_findings_table(path: Path, records: Iterable[ClipRecord]) -> None:
    """Write findings.csv, with a row for every finding."""
    columns = ["id", "code", "start_s", "end_s", "value", "fails", "fact", "advice"]
    cells = (
        [record.id, f.code, f.start_s, f.end_s, f.value, _cell(f.fails), f.fact, f.advice(record.is_recorded)]
        for record in records
        for f in record.findings
    )
    write_table(path, columns, cells)


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value
