"""What this user has made from which corpus, so that a withdrawal can find it.

It is kept in the user's own data folder, since a dataset holds no paths and a corpus is only read.
"""

import os
import shlex
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct, field

from avir_prep.corpus.records import read_record, write_record
from avir_prep.corpus.store import Store, is_recorded_corpus
from avir_prep.errors import AvirError
from avir_prep.runtime.files import digest_of, printable, user_data

Kind = Literal["dataset", "check", "export", "conversion", "model"]
_NOWHERE = "unknown place"


class Origin(Struct, frozen=True):
    path: str
    corpus_id: str = ""

    @classmethod
    def of(cls, source: Path) -> "Origin":
        return cls(printable(str(source.resolve())), Store(source).id if is_recorded_corpus(source) else "")

    def covers(self, other: "Origin") -> bool:
        """Whether the other is this corpus, where it is now or before it was moved."""
        was_moved = (
            self.corpus_id and self.corpus_id == other.corpus_id and not is_recorded_corpus(Path(other.path))
        )
        return self.path == other.path or bool(was_moved)


class Product(Struct, frozen=True):
    kind: Kind
    path: str
    origins: list[Origin]
    speaker_digests: list[str]
    """Not their names, which must not outlive a withdrawal."""
    caches: list[str] = field(default_factory=list)
    """Every one that it was ever made with."""
    arguments: list[str] = field(default_factory=list)
    """Those of build-splits that a similar dataset would need too."""

    def holds(self, speaker: str) -> bool:
        return digest_of(speaker.lower()) in self.speaker_digests


def remember(
    kind: Kind,
    path: Path,
    origins: Iterable[Origin],
    speakers: Iterable[str] = (),
    cache: Path | None = None,
    arguments: Iterable[str] = (),
    adding: bool = False,
) -> None:
    """`adding` says that what was there before is there still."""
    before = _recall(kind, path) or Product(kind, "", [], [])
    digests = {digest_of(speaker.lower()) for speaker in speakers} | set(before.speaker_digests * adding)
    product = Product(
        kind,
        printable(str(path.resolve())),
        [*dict.fromkeys([*origins, *before.origins * adding])],
        sorted(digests),
        sorted({*before.caches, *([printable(str(cache.resolve()))] if cache else [])}),
        [*map(printable, arguments)],
    )
    with suppress(OSError):  # A read-only home must not stop the work.
        write_record(_record(kind, path), product, durable=False)


def origins_of_source(source: Path) -> list[Origin]:
    """Itself first, and then any corpus that it was converted from."""
    conversions = (_recall("conversion", folder) for folder in (source, *source.resolve().parents))
    return [Origin.of(source), *(origin for product in conversions if product for origin in product.origins)]


def origins_of_dataset(dataset: Path, provenance: dict[str, Any]) -> list[Origin]:
    """By its corpus's id too, since either may have been moved."""
    origins = known.origins if (known := _recall("dataset", dataset)) else []
    if corpus_id := provenance.get("corpus_id"):
        alike = [
            origin for product in _products() for origin in product.origins if origin.corpus_id == corpus_id
        ]
        is_in_place = origins and is_recorded_corpus(Path(origins[0].path))
        origins = origins if is_in_place else [*origins, *alike, Origin(_NOWHERE, corpus_id)]
    return origins


def origins_of_model(path: Path | None) -> list[Origin]:
    return known.origins if path and (known := _recall("model", path)) else []


def products_of(corpus: Path) -> list[Product]:
    origin = Origin.of(corpus)
    return [product for product in _products() if any(map(origin.covers, product.origins))]


def refuse_without_consent(dataset: Path, origins: Iterable[Origin], speakers: set[str]) -> None:
    """Consent may have been taken back since the dataset was built."""
    for corpus in filter(is_recorded_corpus, {Path(origin.path) for origin in origins}):
        store = Store(corpus)
        if refusing := sorted((speakers & store.everyone()) - set(store.consenting())):
            raise AvirError(
                f"{dataset} holds {', '.join(refusing)}, whose consent is no longer on record. "
                f"Build it again, or run avir-prep withdraw {corpus} {refusing[0]}."
            )


def as_arguments(options: dict[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        for one in value if isinstance(value, tuple) else [value]:
            if one is not None and one is not False:
                yield from (
                    [name] if one is True else [name, str(one.resolve() if isinstance(one, Path) else one)]
                )


def rebuild_command(dataset: Path, provenance: dict[str, Any], crop: str, fps: float) -> str:
    """The command that builds the same splits with another crop and rate, beside the dataset."""
    known, unit = _recall("dataset", dataset), provenance["split_by"]
    own = (
        [known.origins[0].path, *known.arguments]
        if known
        else ["SOURCE", "--protocol", provenance["protocol"]["name"]]
    )
    options = {
        "--split-by": unit,
        "--splits": dataset / f"splits-by-{unit}.csv",
        "--crop": crop,
        "--fps": f"{fps:g}",
    }
    command = [
        "avir-prep",
        "build-splits",
        *own,
        *as_arguments(options | {"--out": dataset.with_name(f"{dataset.name}-{crop}")}),
    ]
    return subprocess.list2cmdline(command) if os.name == "nt" else shlex.join(command)


def _recall(kind: Kind, path: Path) -> Product | None:
    with suppress(AvirError):
        return read_record(_record(kind, path), Product, typed=False)
    return None


def _products() -> Iterator[Product]:
    for path in sorted((user_data() / "ledger").glob("*.json")):
        with suppress(AvirError):
            yield read_record(path, Product, typed=False)


def _record(kind: Kind, path: Path) -> Path:
    return user_data() / "ledger" / f"{kind}-{digest_of(os.fsencode(path.resolve()))}.json"
