"""Remove a speaker from a corpus and from all that AVIR made of it. Every step is safe to repeat."""

import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from avir_prep import ledger
from avir_prep.build.description import DESCRIPTIONS, describe_dataset
from avir_prep.build.outcome import read_clip_table
from avir_prep.cache import Cache
from avir_prep.check.run import OUTPUTS
from avir_prep.checksums import relative_name
from avir_prep.corpus import WORK_FOLDER
from avir_prep.corpus.records import Consent, Speaker, write_record
from avir_prep.corpus.store import Store, is_recorded_corpus
from avir_prep.dataset.folder import claim_folder
from avir_prep.dataset.format import CLIP_TABLE, INDEX
from avir_prep.dataset.index import read_provenance, remove_speaker
from avir_prep.errors import AvirError
from avir_prep.files import file_digest
from avir_prep.report.rows import FINDINGS_TABLE
from avir_prep.sources.decisions import Decisions
from avir_prep.tables import read_table
from avir_prep.wording import count


class Withdrawal:
    def __init__(self, corpus: Path, name: str, caches: Iterable[Path], datasets: Iterable[Path]) -> None:
        """`caches` and `datasets` are any that the ledger may not know."""
        if not is_recorded_corpus(corpus):
            raise AvirError(
                f"{corpus} was not recorded with avir-collect, and AVIR never writes to an outside corpus. "
                "Delete the speaker's videos yourself, and build its datasets again."
            )
        self._store = store = Store(corpus)
        known = {*store.speaker_ids(), *(folder.parts[-4] for folder in store.take_folders())}
        if not (matches := [own for own in known if own.lower() == name.lower()]):
            raise AvirError(f"{corpus} has no speaker {name!r}. It has: {', '.join(sorted(known))}.")
        self.speaker = matches[0]
        self._products = list(ledger.products_of(corpus))
        self._caches = [
            Cache(path) for path in {*caches, *(Path(p.cache) for p in self._products if p.cache)}
        ]
        for path in datasets:
            if not self._is_our_dataset(path):
                raise AvirError(f"{path} is not a dataset that was built from {corpus}.")
        remembered = (Path(product.path) for product in self._products if product.kind == "dataset")
        self._datasets = sorted({*map(Path.resolve, datasets), *filter(self._is_our_dataset, remembered)})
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
        for product in self._products:
            path = Path(product.path)
            if product.kind == "dataset" and not path.exists():
                yield f"the dataset {path} was not found; if it was moved, run this again with --dataset"
            elif product.kind not in ("dataset", "check") and product.holds(self.speaker):
                yield f"the {product.kind} {path}" + " (no longer there)" * (not path.exists())

    def run(self) -> None:
        store, speaker = self._store, self.speaker
        with store.locked(speaker) as lock:
            # From here on nothing builds or exports them, whatever stops the rest.
            write_record(store.speaker_path(speaker), Speaker(speaker, Consent(False), withdrawn=True))
            sealed, files = (
                store.checksums(),
                (path for folder in store.take_folders(speaker) for path in folder.iterdir()),
            )
            digests = {sealed.get(relative_name(store.root, path)) or file_digest(path) for path in files}
            for cache in self._caches:
                cache.forget_digests(digests)
            entries = [path for cache in self._caches for path in cache.entries_of(speaker)]
            for path in *entries, *self._reports, *store.belongings(speaker):
                shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
            Decisions(store.root).forget(f"takes/{speaker}/")
            for path in self._datasets:
                self._clear_dataset(path)
        Path(lock.lock_file).unlink(missing_ok=True)

    def _is_our_dataset(self, path: Path) -> bool:
        """Another corpus may have a speaker of the same name."""
        if (path / INDEX).exists():
            return bool(read_provenance(path / INDEX).get("corpus_id", self._store.id) == self._store.id)
        return (path / WORK_FOLDER).is_dir()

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
