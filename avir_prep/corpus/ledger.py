"""Record what this user has made from which corpus, so that a withdrawal can find it.

The ledger is kept in the user's own data folder, since a corpus is only read. It knows people by a digest of
their id, because the id itself must not outlive a withdrawal.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from secrets import token_hex
from typing import Literal

from msgspec import Struct, field
from msgspec.structs import replace

from avir_prep.corpus import Origin, Take
from avir_prep.corpus.records import read_record, write_record
from avir_prep.corpus.store import Store, is_recorded_corpus
from avir_prep.errors import AvirError
from avir_prep.runtime.files import digest_of, exclusive, file_digest, printable, user_data
from avir_prep.runtime.wording import describe_os_error

Kind = Literal[
    "dataset", "check", "export", "conversion", "model", "training", "overlay", "withdrawal", "merge"
]
NOWHERE = "unknown place"
"""The path of a corpus that is known only by its id."""

_FACES = "dataset", "check", "conversion", "training", "overlay"  # What a withdrawal must find and clear.
_STAMPED_FILES = {"dataset": "index.h5", "check": "checks.csv", "overlay": ""}


class Product(Struct, frozen=True):
    """One thing that was made, or the note that people have withdrawn from a corpus."""

    kind: Kind
    path: str
    origins: list[Origin]
    speaker_digests: list[str]
    caches: list[str] = field(default_factory=list)
    """Every cache that it was ever made with."""
    arguments: list[str] = field(default_factory=list)
    """The arguments of build-splits that a similar dataset would need too."""
    stamp: str | None = None
    """A digest by which it is known after a move. It is empty until it is made, and None from AVIR 0.2."""
    displaced_as: str = ""
    """If something newer was made at its path after it had gone, this tells the two entries apart."""

    def holds(self, person: str) -> bool:
        """Tell whether it may hold the person with that digest. AVIR 0.2 did not list a dataset's people."""
        return person in self.speaker_digests or (self.kind == "dataset" and self.stamp is None)

    @property
    def is_missing(self) -> bool:
        """Whether it has been moved or deleted."""
        made = Path(self.path) / _STAMPED_FILES.get(self.kind, "") if self.stamp != "" else Path(self.path)
        return bool(self.displaced_as) or not made.exists()


def person_digest(speaker: str) -> str:
    """Give the digest by which the ledger and datasets know a speaker of a recorded corpus."""
    return digest_of(speaker.lower())


def people_in(takes: Iterable[Take]) -> set[str]:
    """Give the digests of the speakers of those takes that were recorded with AVIR."""
    return {person_digest(name) for name in {take.person for take in takes} if name}


def origin_of(source: Path) -> Origin:
    """Describe a folder of takes as the ledger knows it."""
    return Origin(printable(str(source.resolve())), Store(source).id if is_recorded_corpus(source) else "")


def origins_of(source: Path, takes: Iterable[Take]) -> list[Origin]:
    """List the source itself, and then any corpora that its takes were converted from."""
    return list(dict.fromkeys([origin_of(source), *(take.origin for take in takes if take.origin)]))


def is_in_place(origin: Origin) -> bool:
    """Tell whether the recorded corpus is still where it was."""
    return is_recorded_corpus(Path(origin.path)) and Store(Path(origin.path)).id == origin.corpus_id


def is_same_corpus(here: Origin, other: Origin) -> bool:
    """Tell whether `other` is this corpus, where it is now or before it was moved. A copy is not."""
    if here.corpus_id != other.corpus_id:
        return False
    return here.path == other.path or bool(here.corpus_id and not is_in_place(other))


class Making:
    """A product that is being made."""

    def __init__(self, product: Product) -> None:
        self._product = product

    def finish(self) -> None:
        """Note that it is whole, and holds nobody but its own people."""
        product = self._product
        with suppress(OSError):  # The entry that is there already names them all.
            save(replace(product, stamp=stamp_of(product.kind, Path(product.path))))


@contextmanager
def making(
    kind: Kind,
    path: Path,
    origins: list[Origin],
    people: set[str],
    *,
    cache: Path | None = None,
    arguments: Iterable[str] = (),
    adds: bool = False,
) -> Iterator[Making]:
    """Enter something in the ledger before it is made, and keep withdrawals off it until the block ends.

    With `adds`, what was at that path before stays there. Nothing is made from a recorded corpus unless the
    ledger can be written.
    """
    before = find(kind, path)
    caches = {printable(str(cache.resolve()))} if cache else set()
    product = Product(
        kind,
        printable(str(path.resolve())),
        origins,
        sorted(people),
        sorted(caches.union(before.caches if before else ())),
        [printable(argument) for argument in arguments],
        stamp="",
    )
    with ExitStack() as stack:
        try:
            stack.enter_context(held(product))
            entered = _enter(product, before)
        except OSError as error:
            if people:
                raise AvirError(
                    f"The ledger in {user_data()} cannot be written, and without it a withdrawal could not "
                    f"find what this makes. {describe_os_error(error)} Or set AVIR_HOME to a folder to keep."
                ) from error
            entered = product
        yield Making(entered if adds else product)


def held(product: Product) -> AbstractContextManager[None]:
    """Lock a product against other jobs and withdrawals."""
    (user_data() / "ledger").mkdir(parents=True, exist_ok=True)
    refusal = f"Another job is writing to {product.path}. Wait for it to end, and run this again."
    return exclusive(_file_of(product.kind, Path(product.path)).with_suffix(".lock"), refusal)


def stamp_of(kind: Kind, path: Path) -> str:
    """Give the digest of the file that tells this product from others, or nothing if it has none."""
    with suppress(KeyError, OSError):
        return file_digest(path / _STAMPED_FILES[kind])
    return ""


def recall(kind: Kind, path: Path) -> Product | None:
    """Give the entry for what was made at that path, if there is a sound one."""
    with suppress(AvirError):
        return read_record(_file_of(kind, path), Product, typed=False)
    return None


def find(kind: Kind, path: Path) -> Product | None:
    """Give the entry for what is at that path, even if it was made elsewhere and moved or copied there."""
    if own := recall(kind, path):
        return own
    stamp = stamp_of(kind, path)
    alike = [
        product for product in (read_all() if stamp else ()) if (product.kind, product.stamp) == (kind, stamp)
    ]
    return max(alike, key=lambda product: product.is_missing, default=None)


def save(product: Product) -> None:
    """Write an entry, so that it survives a power cut."""
    write_record(_file_of(product.kind, Path(product.path), product.displaced_as), product)


def forget(product: Product) -> None:
    """Delete an entry."""
    _file_of(product.kind, Path(product.path), product.displaced_as).unlink(missing_ok=True)


def read_all(on_damage: Callable[[Path], None] = lambda _: None) -> list[Product]:
    """Read every entry. `on_damage` gets each file that cannot be read, or the ledger's own folder."""
    folder, products = user_data() / "ledger", []
    try:
        files = sorted(path for path in folder.iterdir() if path.suffix == ".json" and path.name[0] != ".")
    except FileNotFoundError:
        files = []
    except OSError:
        files = []
        on_damage(folder)
    for path in files:
        try:
            products.append(read_record(path, Product, typed=False))
        except AvirError:
            on_damage(path)
    return products


def _enter(product: Product, before: Product | None) -> Product:
    """Until the new product is whole the old one is there too, so the entry is of both."""
    is_same_place = before is not None and before.path == product.path and not before.displaced_as
    if before and is_same_place and before.is_missing:
        if before.kind in _FACES and (before.speaker_digests or before.stamp is None):
            save(replace(before, displaced_as=token_hex(8)))  # It may only have been moved.
        before = None
    if before:
        product = replace(
            product,
            origins=list(dict.fromkeys([*before.origins, *product.origins])),
            speaker_digests=sorted({*before.speaker_digests, *product.speaker_digests}),
            arguments=before.arguments,
            stamp=before.stamp,
        )
    save(product)
    if before and not is_same_place and before.is_missing:  # It was moved here.
        forget(before)
    return product


def _file_of(kind: Kind, path: Path, displaced_as: str = "") -> Path:
    ending = f"-{displaced_as}" if displaced_as else ""
    return user_data() / "ledger" / f"{kind}-{digest_of(os.fsencode(path.resolve()))}{ending}.json"
