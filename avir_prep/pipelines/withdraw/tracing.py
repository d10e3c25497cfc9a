"""Find all that was made from a corpus and may hold a speaker, and say what cannot be found."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from avir_prep.corpus import WORK_FOLDER, Origin, ledger
from avir_prep.corpus.ledger import Kind, Product
from avir_prep.corpus.records import CONVERSION, read_conversion
from avir_prep.corpus.store import Store, is_recorded_corpus
from avir_prep.dataset.format import INDEX
from avir_prep.dataset.reader import Dataset
from avir_prep.errors import AvirError
from avir_prep.pipelines.check.run import SOURCE_LIST
from avir_prep.pipelines.train_ir.trainer import MARKER
from avir_prep.runtime.checksums import read_checksums, relative_name
from avir_prep.runtime.files import PARTIAL_NAME, digest_or_error, is_vacant, scratch_path
from avir_prep.sources.converted import traced

_ONLY_NAMED: tuple[Kind, ...] = ("export", "model")


class Trace:
    """What the ledger, and the places in `moved`, say of one speaker of a corpus."""

    def __init__(self, store: Store, speaker: str, moved: Iterable[Path]) -> None:
        self.store, self.speaker, self.person = store, speaker, ledger.person_digest(speaker)
        self._here = ledger.origin_of(store.root)
        self._damaged: list[Path] = []
        everything = ledger.read_all(self._damaged.append)
        self._withdrawals = [
            own for own in everything if own.kind == "withdrawal" and any(map(self._is_here, own.origins))
        ]
        self._everything = [product for product in everything if product.kind not in ("withdrawal", "merge")]
        self.origins = {self._here, *(origin for own in self._withdrawals for origin in own.origins)}
        """The corpus as it is now, and under its earlier names."""
        self._orphans = self._adopt_orphans()
        self.products = [own for own in self._everything if any(map(self.is_ours, own.origins))]
        self._superseded: list[Product] = []
        for path in moved:
            self._add_moved(path.resolve())
        self._look_beside_the_missing()
        self.missing = self._missing()
        """What may hold them and was not in its place, before anything was cleared."""

    def is_ours(self, origin: Origin) -> bool:
        """Tell whether that is this corpus."""
        return origin in self.origins or self._is_here(origin)

    @property
    def to_clear(self) -> list[Product]:
        """The products that are there to be cleared. Datasets and conversions say whom they hold."""
        return [
            own
            for own in self.products
            if not own.displaced_as
            and (own.kind in ("dataset", "conversion") or own.holds(self.person))
            and (own.kind in _ONLY_NAMED or Path(own.path).exists())
        ]

    def doubts(self) -> list[str]:
        """List the reasons why something of theirs may remain unseen."""
        lines = [
            f"the {own.kind} {own.path} was moved or deleted. "
            "Name its new place with --moved, or pass --deleted"
            for own in self.missing
        ]
        lines += [
            f"the {own.kind} {own.path} has a {self.speaker} from {own.origins[0].path}, which may be "
            "this corpus before it was moved. If so, delete it. Then pass --deleted"
            for own in self._orphans
        ]
        lines += [
            f"{path} cannot be read, so the ledger may not know all that was made. Name any datasets, checks "
            "and conversions of this corpus with --moved, and pass --deleted"
            for path in self._damaged
        ]
        lines += [
            f"{path} may be what a killed export of AVIR 0.2 left. Delete it, unless a job is writing to it"
            for path in self._stray_folders()
        ]
        return lines

    def remaining(self) -> list[str]:
        """List what is known to hold them, and is not AVIR's to delete."""
        lines = []
        for own in self.products:
            if own.kind in _ONLY_NAMED and own.holds(self.person):
                lines.append(f"the {own.kind} {own.path}" + (" (no longer there)" if own.is_missing else ""))
        alike = {
            origin for own in self._everything for origin in own.origins if origin.corpus_id == self.store.id
        }
        for origin in sorted(alike, key=lambda origin: origin.path) if self.store.id else ():
            if not self.is_ours(origin) and self.speaker in Store(Path(origin.path)).consenting():
                lines.append(
                    f"the corpus {origin.path}, which is a copy of this one; withdraw them there too"
                )
        return lines

    def record(self) -> None:
        """Enter the withdrawal in the ledger, with the corpus's earlier names and where things moved to."""
        people = {self.person, *(person for own in self._withdrawals for person in own.speaker_digests)}
        origins = [self._here, *sorted(self.origins - {self._here}, key=lambda origin: origin.path)]
        ledger.save(Product("withdrawal", self._here.path, origins, sorted(people)))
        for product in self.products:
            if product not in self._everything and not ledger.recall(product.kind, Path(product.path)):
                ledger.save(product)
        for product in self._superseded:
            ledger.forget(product)

    def forget_missing(self) -> None:
        """Stop looking for what the user says has been deleted."""
        for product in *self.missing, *(own for own in self._orphans if own.is_missing):
            ledger.save(replace(product, speaker_digests=[], stamp=""))  # Its caches are still worth knowing.
        # Read afresh, since a damaged entry may have been written again since.
        ledger.read_all(on_damage=Path.unlink)

    def _is_here(self, origin: Origin) -> bool:
        return ledger.is_same_corpus(self._here, origin)

    def _missing(self) -> list[Product]:
        def is_unfinished(own: Product) -> bool:
            return own.stamp is None and not own.displaced_as and Path(own.path, WORK_FOLDER).is_dir()

        return [
            own
            for own in self.products
            if own.kind not in _ONLY_NAMED
            and own.holds(self.person)
            and own.is_missing
            and not is_unfinished(own)
        ]

    def _stray_folders(self) -> list[Path]:
        """Look beside what AVIR 0.2 made, since it entered an export in the ledger only once it was whole."""
        folders = {Path(own.path).parent for own in self.products if own.stamp is None}
        known = {scratch_path(Path(own.path)) for own in self._everything}
        hidden = {
            path for folder in folders for path in folder.glob(".*") if PARTIAL_NAME.fullmatch(path.name)
        }
        return sorted(path for path in hidden - known if path.is_dir() and not is_vacant(path))

    def _adopt_orphans(self) -> list[Product]:
        """Tell a moved corpus that has no id by its takes' checksums, and give what is still in doubt."""
        if self.store.id:
            return []
        orphans = [
            own
            for own in self._everything
            if any(_has_left(origin) and not self.is_ours(origin) for origin in own.origins)
        ]
        foreign: set[Origin] = set()
        for own in orphans:
            if digests := _source_digests(own.kind, Path(own.path)):
                (foreign if digests.isdisjoint(self._corpus_digests) else self.origins).add(own.origins[0])
        known = foreign | self.origins
        return [own for own in orphans if own.holds(self.person) and known.isdisjoint(own.origins[-1:])]

    def _add_moved(self, path: Path) -> None:
        kind = _kind_of(path)
        for number, own in enumerate(self.products):
            # Once it has been cleared, nothing may be left to tell its kind by.
            if own.path == str(path) and kind in (own.kind, None) and not own.displaced_as:
                if kind and not own.holds(self.person):  # It may have been put back.
                    self.products[number] = replace(own, speaker_digests=[*own.speaker_digests, self.person])
                return
        stamp = ledger.stamp_of(kind, path) if kind else ""
        is_known = any(own.stamp and own.stamp == stamp for own in self.products)
        if not (kind and (is_known or self._is_made_from_here(kind, path))):
            raise AvirError(
                f"{path} is not a dataset that was built from {self.store.root}, nor a check, a conversion, "
                "a training folder or an overlay of it."
            )
        candidates = [own for own in self._missing() if own.kind == kind and own.stamp in (stamp, "", None)]
        if candidates:
            self._move(
                max(candidates, key=lambda own: (bool(own.stamp), Path(own.path).name == path.name)), path
            )
        else:
            people = sorted(map(ledger.person_digest, self.store.everyone()))
            self.products.append(Product(kind, str(path), [self._here], people, stamp=stamp))

    def _look_beside_the_missing(self) -> None:
        """Find what was only renamed."""
        for product in self._missing():
            taken = {own.path for own in self._everything + self.products if not own.displaced_as}
            with suppress(OSError):
                for path in Path(product.path).parent.iterdir() if product.stamp else ():
                    may_be = str(path) not in taken and _kind_of(path, search=False) == product.kind
                    if may_be and ledger.stamp_of(product.kind, path) == product.stamp:
                        self._move(product, path)
                        break

    def _move(self, product: Product, path: Path) -> None:
        self.products[self.products.index(product)] = replace(product, path=str(path), displaced_as="")
        self._superseded.append(product)

    def _is_made_from_here(self, kind: Kind, path: Path) -> bool:
        if kind == "dataset" and self.store.id:
            return any(record.corpus_id == self.store.id for record in Dataset(path).records)
        if kind in ("dataset", "check"):
            return not _source_digests(kind, path).isdisjoint(self._corpus_digests)
        if kind == "overlay":  # Any picture could be named so, and it goes whole.
            return path.name.endswith("-overlay.jpg")
        if kind == "conversion":
            as_ours = {path: Product(kind, str(path), [self._here], [])}
            return any(
                self.is_ours(origin) and name in self.store.everyone()
                for record in path.rglob(CONVERSION)
                if (conversion := read_conversion(record.parent))
                for origin, name, _ in traced(record.parent, conversion, as_ours)
            )
        return True

    @cached_property
    def _corpus_digests(self) -> set[str]:
        return {*self._sealed.values(), *self.file_digests}

    @cached_property
    def _sealed(self) -> dict[str, str]:
        with suppress(AvirError, OSError):
            return self.store.checksums()
        return {}

    @cached_property
    def file_digests(self) -> set[str]:
        """The checksums of the speaker's files."""
        files = (path for folder in self.store.take_folders(self.speaker) for path in folder.iterdir())
        found = (
            self._sealed.get(relative_name(self.store.root, path)) or digest_or_error(path) for path in files
        )
        return {digest for digest in found if isinstance(digest, str)}


def _has_left(origin: Origin) -> bool:
    """Tell whether a source with no id is gone, or has given its place to a newer corpus."""
    path = Path(origin.path)
    if origin.corpus_id:
        return False
    return not path.exists() or (is_recorded_corpus(path) and not ledger.is_in_place(origin))


def _kind_of(path: Path, search: bool = True) -> Kind | None:
    if path.is_file():
        return "overlay" if path.suffix == ".jpg" else None
    markers: dict[str, Kind] = {INDEX: "dataset", SOURCE_LIST: "check", MARKER: "training"}
    for name, kind in markers.items():
        if (path / name).exists():
            return kind
    return "conversion" if search and any(path.rglob(CONVERSION)) else None


def _source_digests(kind: Kind, path: Path) -> set[str]:
    with suppress(AvirError, OSError):
        if kind == "dataset":
            return set(Dataset(path).source_digests.values())
        if kind == "check":
            return set(read_checksums(path / SOURCE_LIST).values())
    return set()
