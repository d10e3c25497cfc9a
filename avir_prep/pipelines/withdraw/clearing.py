"""Delete one speaker from each kind of thing that AVIR makes."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path, PurePath

from avir_prep.corpus.ledger import Product
from avir_prep.corpus.records import CONVERSION, read_conversion
from avir_prep.dataset.folder import DatasetFolder, claim_folder
from avir_prep.dataset.format import CLIP_TABLE, INDEX, own_splits_file
from avir_prep.dataset.index import remove_clips
from avir_prep.dataset.reader import Dataset
from avir_prep.errors import AvirError
from avir_prep.pipelines.check.run import CHECKS_TABLE, OUTPUTS
from avir_prep.pipelines.description import DESCRIPTIONS, describe_dataset, write_clip_tables
from avir_prep.pipelines.train_ir.trainer import remove_pictures
from avir_prep.pipelines.withdraw.tracing import Trace
from avir_prep.quality.clip_record import ClipRecord
from avir_prep.quality.report.page import REPORT
from avir_prep.quality.report.tables import FINDINGS_TABLE
from avir_prep.runtime.files import (
    PARTIAL_NAME,
    file_digest,
    is_vacant,
    remove,
    remove_partial_files,
    scratch_path,
)
from avir_prep.runtime.tables import read_table
from avir_prep.sources.converted import traced


class Clearer:
    """Clears the products that a trace has found."""

    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self.names = {trace.speaker}
        """The speaker's id, and any other names that their converted takes have gone by."""

    def clear(self, product: Product) -> None:
        """Delete the speaker from a product, or raise the reason why that cannot be done."""
        path = Path(product.path)
        if product.kind == "dataset":
            self._clear_dataset(product)
        elif product.kind == "conversion":
            self._clear_conversion(product)
        elif product.kind == "check":
            self._clear_check(path)
        elif product.kind == "training":
            remove_pictures(path, self._trace.speaker)
        elif product.kind == "overlay":
            remove(path)
        elif product.kind == "export":
            for role in "new", "old":  # What a killed export left. AVIR 0.2 had a folder for each.
                remove(scratch_path(path, role))

    def _clear_check(self, path: Path) -> None:
        if DatasetFolder(path).is_started():  # A dataset has taken its place, and has a report of its own.
            return
        with suppress(AvirError):  # Converted takes are cached under the name of the folder that they are in.
            rows = read_table(path / CHECKS_TABLE, ["speaker"]).rows.values()
            self.names |= {row["speaker"] for row in rows} - self._trace.store.everyone()
        remove_partial_files(path)
        for name in *(set(OUTPUTS) - {CHECKS_TABLE}), CHECKS_TABLE:  # Without that, it counts as moved.
            remove(path / name)

    def _clear_dataset(self, product: Product) -> None:
        path = Path(product.path)
        if not DatasetFolder(path).is_started():
            return
        with claim_folder(path) as folder:
            if not (path / INDEX).exists():  # Its first build never ended.
                folder.discard_all_but(set(), strict=True)
                for name in *DESCRIPTIONS, CLIP_TABLE, FINDINGS_TABLE:
                    remove(path / name)
                _clear_splits(path, {self._trace.speaker}, ())
                return
            try:
                dataset = Dataset(path)
            except AvirError:
                folder.discard_speaker(self._trace.speaker)
                _remove_descriptions(path)
                raise
            self._clear_indexed(folder, dataset, product)

    def _clear_indexed(self, folder: DatasetFolder, dataset: Dataset, product: Product) -> None:
        path, theirs = folder.path, self._records_in(dataset, product)
        ids, names = {record.id for record in theirs}, {record.speaker for record in theirs}
        kept = [record for record in dataset.records if record.id not in ids]
        stored_as = {record.speaker for record in theirs if not record.set_aside}
        if shared := stored_as & {record.speaker for record in kept if record.usable}:
            raise AvirError(f"Its speaker {min(shared)} is also somebody else. Build it again.")
        self.names |= names
        if theirs:
            _remove_descriptions(path)
        # The pixels go first, which frees the space that the rest needs.
        folder.discard_all_but({path / shard for shard in dataset.shards_of(kept)}, strict=True)
        # The splits outlive a speaker whom a rebuild has dropped.
        _clear_splits(path, names | ({self._trace.speaker} - {record.speaker for record in kept}), ids)
        if theirs:
            write_clip_tables(path, kept)
            remove_clips(path / INDEX, kept)
        # These are written last, so an earlier try may have stopped short.
        listed = folder.listed_checksums()
        is_stale = product.holds(self._trace.person) and listed.get(path / INDEX) != file_digest(path / INDEX)
        if is_stale or not (path / REPORT).exists():
            describe_dataset(path, listed)

    def _records_in(self, dataset: Dataset, product: Product) -> list[ClipRecord]:
        trace, provenance = self._trace, dataset.provenance
        if provenance["avir_version"] == "0.2.0" and not provenance["recorded"]:
            paths = (PurePath(product.origins[0].path, record.source) for record in dataset.records)
            if any(trace.speaker in path.parts for path in paths):
                raise AvirError(
                    "AVIR 0.2 built it from converted takes, and did not note whose. "
                    "Build it again with --replace."
                )
            return []
        ids = {origin.corpus_id for origin in product.origins if trace.is_ours(origin)}
        return [
            record for record in dataset.records if record.person == trace.person and record.corpus_id in ids
        ]

    def _clear_conversion(self, product: Product) -> None:
        root, trace, unfinished = Path(product.path), self._trace, []
        for record in list(root.rglob(CONVERSION)):
            folder = record.parent
            conversion = read_conversion(folder)
            owners = traced(folder, conversion, {root: product}) if conversion else []
            if conversion and any(
                trace.is_ours(origin) and name == trace.speaker for origin, name, _ in owners
            ):
                for name in *conversion.files, CONVERSION:
                    (folder / Path(name).name).unlink(missing_ok=True)
                _remove_empty_folders(folder, root)
            elif not (conversion and conversion.source) and folder.is_relative_to(root / trace.speaker):
                unfinished.append(folder)
        for path in list((root / trace.speaker).rglob(".*")):  # What a killed conversion left.
            if PARTIAL_NAME.fullmatch(path.with_suffix(".partial").name):
                remove(path)
                _remove_empty_folders(path.parent, root)
        videos = (root / trace.speaker).rglob("*.mp4")
        unfinished += [video.parent for video in videos if not (video.parent / CONVERSION).exists()]
        if unfinished:
            raise AvirError(f"Whose take {unfinished[0]} is cannot be told. If it is theirs, delete it.")


def _clear_splits(dataset: Path, names: Collection[str], ids: Collection[str]) -> None:
    def is_theirs(row: dict[str, str]) -> bool:
        clip = row.get("clip", "")
        return row.get("speaker") in names or clip in ids or clip.partition("/")[0] in names

    for path, unit in (
        (own_splits_file(dataset, "speaker"), "speaker"),
        (own_splits_file(dataset, "clip"), "clip"),
    ):
        if path.exists():
            read_table(path, [unit, "split"]).remove(is_theirs)


def _remove_descriptions(dataset: Path) -> None:
    for name in DESCRIPTIONS:
        remove(dataset / name)


def _remove_empty_folders(folder: Path, root: Path) -> None:
    with suppress(OSError):
        while folder != root and is_vacant(folder):
            folder.rmdir()
            folder = folder.parent
