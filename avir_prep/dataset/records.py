"""Store the records of a dataset's inputs in its index, or recover them from the tables of an older one."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import h5py
import msgspec
import numpy as np
from msgspec.structs import replace

from avir_prep.corpus import PICTURES
from avir_prep.corpus.decision import REJECTED
from avir_prep.corpus.ledger import person_digest
from avir_prep.dataset.format import CLIP_TABLE, RECORDS
from avir_prep.errors import AvirError
from avir_prep.quality.clip_record import COUNTED_FLAGS, Built, ClipRecord
from avir_prep.quality.findings import MEASURES, Finding
from avir_prep.quality.report.tables import FINDINGS_TABLE
from avir_prep.runtime.tables import read_table


def write_records(index: h5py.File, records: Sequence[ClipRecord]) -> None:
    """Store each record as a string of JSON."""
    lines = np.array([msgspec.json.encode(record) for record in records], object)
    index.create_dataset(RECORDS, data=lines, dtype=h5py.string_dtype())


def decode_records(lines: Sequence[bytes]) -> list[ClipRecord]:
    """Decode the strings that `write_records` stored."""
    return msgspec.json.decode(b"[" + b",".join(lines) + b"]", type=list[ClipRecord])


def recover_records(
    folder: Path, indexed: list[dict[str, Any]], provenance: Mapping[str, Any]
) -> list[ClipRecord]:
    """Make the records of a dataset from AVIR 0.2, which kept them only in clips.csv and findings.csv.

    `indexed` has each clip's row of the index, with its text and split. The index has the last word, since
    people edit and delete tables.
    """
    records = {}
    with suppress(AvirError):
        records = {record.id: record for record in read_clip_table(folder)}
    built = {clip["id"]: _as_indexed(records.get(clip["id"]), clip) for clip in indexed}
    records = {name: record for name, record in records.items() if name in built or not record.usable} | built
    corpus_id = provenance["corpus_id"]
    return [replace(own, corpus_id=corpus_id, person=person_digest(own.speaker)) for own in records.values()]


def read_clip_table(folder: Path) -> list[ClipRecord]:
    """Read what a dataset's clips.csv and findings.csv say of its inputs."""
    table, findings = read_table(folder / CLIP_TABLE, ["id", "source", "status"]), defaultdict(list)
    try:
        for row in read_table(folder / FINDINGS_TABLE, ["id", "code"]).rows.values():
            start_s, end_s, value = (_number(row[name]) for name in ("start_s", "end_s", "value"))
            findings[row["id"]].append(
                Finding(row["code"], start_s, end_s, value, row["fact"], row["fails"] == "yes")
            )
        return [_from_row(row, findings[row["id"]]) for row in table.rows.values()]
    except (KeyError, ValueError) as error:
        raise AvirError(f"{table.path} or the {FINDINGS_TABLE} beside it is not as AVIR wrote it.") from error


def _from_row(row: dict[str, str], findings: list[Finding]) -> ClipRecord:
    built = None
    if row["status"] == "built":
        counts = {flag: int(row[f"{flag}_frames"]) for flag in COUNTED_FLAGS}
        led = int(row["ir_led_frames"]) if row["ir_led_frames"] else None
        built = Built(int(row["frames"]), row["audio"] == "yes", counts, led, row["word_times"])
    return ClipRecord(
        id=row["id"],
        source=row["source"],
        speaker=row["speaker"],
        usable=bool(built),
        split=row["split"],
        text=row["text"],
        lighting=row["lighting"],
        prompt_set=row["set"],
        attributes={"sex": row["sex"]} if row["sex"] else {},
        reason=row["reason"],
        set_aside=row["set_aside"] == "yes",
        decision="reject" if row["reason"] == REJECTED else "",
        findings=findings,
        measures={name: _number(row[name]) for name in MEASURES if row.get(name)},
        built=built,
    )


def _as_indexed(record: ClipRecord | None, clip: dict[str, Any]) -> ClipRecord:
    built = Built(clip["frame_count"], clip["sample_count"] > 0, {}, None, "")
    return replace(
        record or ClipRecord(id=clip["id"], source="", speaker="", usable=True, built=built),
        usable=True,
        prompt_set=clip["set"],
        streams=[stream for stream in PICTURES if clip[f"{stream}_start"] >= 0],
        **{name: clip[name] for name in ("source", "speaker", "split", "text", "lighting")},
    )


def _number(cell: str) -> float:
    return float(cell.replace(",", "."))
