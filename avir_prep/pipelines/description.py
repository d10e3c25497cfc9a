"""Write the files that describe a dataset: its tables, contact sheet, report, datasheet and checksums."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

import msgspec

from avir_landmarks.drawing import jpeg
from avir_prep.corpus import Plan
from avir_prep.dataset.contact_sheet import contact_sheet, films
from avir_prep.dataset.format import CLIP_TABLE, CONTACT_SHEET, INDEX
from avir_prep.dataset.reader import open_dataset
from avir_prep.quality.clip_record import ClipRecord
from avir_prep.quality.report.page import DATASHEET, REPORT, Subject, render_datasheet, render_report
from avir_prep.quality.report.tables import FINDINGS_TABLE, write_clip_table, write_findings_table
from avir_prep.quality.report.timeline import TIMELINE, write_timeline
from avir_prep.runtime.checksums import DATASET_LIST, write_checksums
from avir_prep.runtime.files import atomic_write, file_digest
from avir_protocols.protocol import Protocol

DESCRIPTIONS = CONTACT_SHEET, REPORT, DATASHEET


def write_clip_tables(folder: Path, records: Sequence[ClipRecord]) -> None:
    """Write clips.csv and findings.csv, and timeline.csv if any video is cut."""
    write_timeline(folder, records)
    write_clip_table(folder / CLIP_TABLE, records)
    write_findings_table(folder / FINDINGS_TABLE, records)


def describe_dataset(path: Path, shard_digests: Mapping[Path, str]) -> None:
    """Write the pages and the checksums. A shard keeps the checksum that it was born with, if it is given."""
    with closing(open_dataset(path)) as dataset:
        provenance, records, clips = dataset.provenance, dataset.records, list(dataset.clips)
        protocol, plan = msgspec.convert((provenance["protocol"], provenance["plan"]), tuple[Protocol, Plan])
        subject = Subject("dataset", protocol, provenance["simulated"], plan)

        def picture_of(record: ClipRecord) -> bytes:
            """Give only a crop, since the report goes wherever the dataset does."""
            if not record.usable:
                return b""
            clip = dataset.clip(record.id)
            frame = min(round(record.findings[0].middle_s * clip.fps), clip.frame_count - 1)
            return jpeg(clip.visible(clip.streams[0], slice(frame, frame + 1))[0], 70)

        contents = {
            REPORT: render_report(subject, records, picture_of, films(clips)),
            DATASHEET: render_datasheet(subject, records, provenance, dataset.fps),
        }
        if clips:  # A withdrawal may have taken the last.
            contents[CONTACT_SHEET] = contact_sheet(
                clips, {record.id for record in records if record.findings}
            )
    for name, content in contents.items():
        with atomic_write(path / name, durable=False) as partial:
            partial.write_bytes(content)
    calibrations = (own.name for own in dataset.path.glob("calibration*.json"))
    names = [*dataset.shard_names, INDEX, CLIP_TABLE, FINDINGS_TABLE, TIMELINE, *calibrations, *DESCRIPTIONS]
    known = {name: shard_digests.get(path / name) for name in dataset.shard_names}
    present = [name for name in names if (path / name).exists()]
    checksums = {name: known.get(name) or file_digest(path / name) for name in present}
    write_checksums(path / DATASET_LIST, checksums)
