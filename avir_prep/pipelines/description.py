"""The files that describe a dataset: its contact sheet, report, datasheet and checksums."""

from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

import msgspec

from avir_landmarks.drawing import jpeg
from avir_prep.corpus import Plan
from avir_prep.dataset.contact_sheet import contact_sheet
from avir_prep.dataset.format import CALIBRATION, CLIP_TABLE, CONTACT_SHEET, INDEX
from avir_prep.dataset.reader import Dataset, open_dataset
from avir_prep.errors import AvirError
from avir_prep.quality.report.page import DATASHEET, REPORT, Subject, render_datasheet, render_report
from avir_prep.quality.report.tables import FINDINGS_TABLE, Row
from avir_prep.runtime.checksums import DATASET_LIST, read_checksums, write_checksums
from avir_prep.runtime.files import atomic_write, file_digest
from avir_protocols.protocol import SPLITS, Protocol

DESCRIPTIONS = CONTACT_SHEET, REPORT, DATASHEET


def describe_dataset(path: Path, rows: Sequence[Row], new_digests: dict[str, str]) -> None:
    """`new_digests` are those of the shards that were written since the checksums were."""
    with closing(open_dataset(path)) as dataset:
        provenance = dataset.provenance
        protocol, plan = msgspec.convert(
            (provenance["protocol"], provenance.get("plan", {})), tuple[Protocol, Plan]
        )
        subject = Subject("dataset", protocol, provenance["simulated"], plan)
        clips = {clip.id: clip for split in SPLITS for clip in dataset[split]}

        def picture_of(row: Row) -> bytes:
            """Only a crop, since the report goes wherever the dataset does."""
            if not (clip := clips.get(row.id)):
                return b""
            frame = min(round(row.findings[0].middle_s * clip.fps), clip.frame_count - 1)
            return jpeg(clip.visible(clip.streams[0], slice(frame, frame + 1))[0], 70)

        contents = {
            REPORT: render_report(subject, rows, picture_of),
            DATASHEET: render_datasheet(subject, rows, provenance, dataset.fps),
        }
        if clips:  # A withdrawal may have taken the last.
            contents[CONTACT_SHEET] = contact_sheet(
                list(clips.values()), {row.id for row in rows if row.findings}
            )
    for name, content in contents.items():
        with atomic_write(path / name, durable=False) as partial:
            partial.write_bytes(content)
    _write_checksums(dataset, new_digests)


def _write_checksums(dataset: Dataset, new_digests: dict[str, str]) -> None:
    """A shard keeps the checksum that it was born with, so that a rebuild never vouches for later damage."""
    root, known = dataset.path, {}
    with suppress(OSError, AvirError):
        known = read_checksums(root / DATASET_LIST)
    known |= new_digests
    others = [
        name
        for name in (INDEX, CLIP_TABLE, FINDINGS_TABLE, CALIBRATION, *DESCRIPTIONS)
        if (root / name).exists()
    ]
    checksums = {name: known.get(name) or file_digest(root / name) for name in dataset.shard_names}
    write_checksums(root / DATASET_LIST, checksums | {name: file_digest(root / name) for name in others})
