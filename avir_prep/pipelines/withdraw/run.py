"""Remove a speaker from a corpus and from all that AVIR made of it. Every step is safe to repeat."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from avir_prep.corpus import WORK_FOLDER, ledger
from avir_prep.corpus.decisions import Decisions
from avir_prep.corpus.records import Consent, Speaker, write_record
from avir_prep.corpus.store import Store, is_recorded_corpus
from avir_prep.dataset.folder import claim_folder
from avir_prep.dataset.format import CLIP_TABLE, INDEX
from avir_prep.dataset.index import read_origins, remove_speaker
from avir_prep.errors import AvirError
from avir_prep.pipelines.build_splits.outcome import read_clip_table
from avir_prep.pipelines.check.run import OUTPUTS
from avir_prep.pipelines.description import DESCRIPTIONS, describe_dataset
from avir_prep.quality.report.tables import FINDINGS_TABLE
from avir_prep.runtime.cache import Cache
from avir_prep.runtime.checksums import relative_name
from avir_prep.runtime.files import file_digest
from avir_prep.runtime.tables import read_table
from avir_prep.runtime.wording import count, describe_os_error


class Withdrawal:
    def __init__(self, corpus: Path, name: str, caches: Iterable[Path], datasets: Iterable[Path]) -> None:
        """`caches` and `datasets` are any that the ledger may not know."""
        if not is_recorded_corpus(corpus):
            raise AvirError(
                f"{corpus} was not recorded with avir-collect, and AVIR never writes to an outside corpus. "
                "Delete the speaker's videos yourself, and build its datasets again."
            )
        self._store = store = Store(corpus)
        known = store.everyone()
        if not (matches := [own for own in known if own.lower() == name.lower()]):
            raise AvirError(f"{corpus} has no speaker {name!r}. It has: {', '.join(sorted(known))}.")
        self.speaker = matches[0]
        self._products, self._failures = ledger.products_of(corpus), dict[Path, str]()
        self._caches = [
            Cache(path) for path in {*caches, *(Path(c) for p in self._products for c in p.caches)}
        ]
        for path in datasets:
            if not self._is_ours(path):
                raise AvirError(f"{path} is not a dataset that was built from {corpus}.")
        self._datasets = sorted(
            {*map(Path.resolve, datasets), *filter(self._may_clear, self._remembered_datasets)}
        )
        checks = (
            Path(p.path) / name
            for p in self._products
            if p.kind == "check" and p.holds(self.speaker)
            for name in OUTPUTS
        )
        self._reports = [path for path in checks if path.exists()]

    def plan(self) -> Iterator[str]:
        yield (
            f"{count(len(self._store.take_folders(self.speaker)), 'take')} in {self._store.root}, "
            "with their reviews and checksums"
        )
        for cache in self._caches:
            if cache.entries_of(self.speaker):
                yield f"their landmarks, word times and thumbnails in {cache.root}"
        yield from (f"any clips of theirs in the dataset {path}" for path in self._datasets)
        yield from (
            f"the results of check in {path}; run it again for new ones"
            for path in {p.parent: 0 for p in self._reports}
        )

    def left_behind(self) -> Iterator[str]:
        yield from (
            f"the dataset {path}, which could not be cleared: {why}" for path, why in self._failures.items()
        )
        for path in sorted(self._remembered_datasets - {*self._datasets, *self._failures}):
            yield f"the dataset {path}" + (
                ", which was built from converted takes or from another source too"
                if path.exists()
                else " was not found; if it was moved, run this again with --dataset"
            )
        for product in self._products:
            if product.kind not in ("dataset", "check") and product.holds(self.speaker):
                yield f"the {product.kind} {product.path}" + " (no longer there)" * (
                    not Path(product.path).exists()
                )

    @property
    def is_complete(self) -> bool:
        return not self._failures

    def run(self) -> None:
        store, speaker = self._store, self.speaker
        with store.locked(speaker) as lock:
            # From here on nothing builds or exports them, whatever stops the rest.
            write_record(store.speaker_path(speaker), Speaker(speaker, Consent(False), withdrawn=True))
            for cache in self._caches:
                cache.forget_digests(self._digests)
            entries = [path for cache in self._caches for path in cache.entries_of(speaker)]
            for path in *entries, *self._reports, *store.belongings(speaker):
                shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
            Decisions(store.root).forget(f"takes/{speaker}/")
            for path in self._datasets:
                with self._noting_failure(path):
                    self._clear_dataset(path)
        Path(lock.lock_file).unlink(missing_ok=True)

    @property
    def _remembered_datasets(self) -> set[Path]:
        return {Path(product.path) for product in self._products if product.kind == "dataset"}

    @cached_property
    def _digests(self) -> set[str]:
        """Of the speaker's files."""
        sealed, root = {}, self._store.root
        with suppress(AvirError):
            sealed = self._store.checksums()
        files = (
            path
            for folder in self._store.take_folders(self.speaker)
            for path in folder.iterdir()
            if path.is_file()
        )
        return {sealed.get(relative_name(root, path)) or file_digest(path) for path in files}

    @contextmanager
    def _noting_failure(self, path: Path) -> Iterator[None]:
        """One damaged or busy dataset must not hold up the rest."""
        try:
            yield
        except (AvirError, OSError) as error:
            self._failures[path] = describe_os_error(error) if isinstance(error, OSError) else str(error)

    def _may_clear(self, path: Path) -> bool:
        with self._noting_failure(path):
            return self._is_ours(path) if (path / INDEX).exists() else (path / WORK_FOLDER).is_dir()
        return False

    def _is_ours(self, path: Path) -> bool:
        """Another corpus may have a speaker of the same name. Those from AVIR 0.1 have no id to go by."""
        provenance, clips = read_origins(path / INDEX)
        if provenance.get("corpus_id") and self._store.id:
            return bool(provenance["corpus_id"] == self._store.id)
        theirs = set(clips["source_sha256"][clips["speaker"] == self.speaker])
        is_recorded = all(source.startswith("takes/") for source in clips["source"])
        return is_recorded and not (theirs and self._digests and theirs.isdisjoint(self._digests))

    def _clear_dataset(self, path: Path) -> None:
        def is_theirs(row: dict[str, str]) -> bool:
            return row.get("speaker") == self.speaker or row.get("id", row.get("clip", "")).startswith(
                f"{self.speaker}/"
            )

        with claim_folder(path) as folder:
            for name in DESCRIPTIONS:
                (path / name).unlink(missing_ok=True)
            if has_index := (path / INDEX).exists():
                remove_speaker(path / INDEX, self.speaker)
            folder.discard_speaker(self.speaker)
            tables = {CLIP_TABLE: ["id", "speaker"], FINDINGS_TABLE: ["id", "code"]}
            for name, columns in (
                tables | {f"splits-by-{unit}.csv": [unit, "split"] for unit in ("speaker", "clip")}
            ).items():
                if (path / name).exists():
                    read_table(path / name, columns).remove(is_theirs)
            if has_index:
                describe_dataset(
                    path, read_clip_table(path / CLIP_TABLE) if (path / CLIP_TABLE).exists() else [], {}
                )
