"""Remove a speaker from a corpus and from all that AVIR made of it. Every step is safe to repeat."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from filelock import BaseFileLock
from msgspec.structs import replace

from avir_landmarks.model_file import user_cache
from avir_prep.corpus import ledger
from avir_prep.corpus.decisions import forget_decisions
from avir_prep.corpus.records import Consent, Speaker, write_record
from avir_prep.corpus.store import Store, is_recorded_corpus
from avir_prep.errors import AvirError
from avir_prep.pipelines.withdraw.clearing import Clearer
from avir_prep.pipelines.withdraw.tracing import Trace
from avir_prep.runtime.cache import Cache
from avir_prep.runtime.files import remove
from avir_prep.runtime.wording import count, describe_error, describe_os_error, listed

_DELETED = {
    "dataset": "any clips of theirs in the dataset {}",
    "check": "the results of check in {}; run it again for new ones",
    "conversion": "their takes in the conversion {}",
    "overlay": "the overlay {}",
    "training": "their pictures in the training folder {}",
}


class Step(NamedTuple):
    """One thing to do, with the words that report its failure."""

    failure: str
    action: Callable[[], None]


class Withdrawal:
    """The withdrawal of one speaker. Nothing is deleted until `run`.

    `caches` and `moved` are places that the ledger may not know. With `rest_deleted`, the user vouches that
    whatever cannot be found has been deleted.
    """

    def __init__(
        self,
        corpus: Path,
        name: str,
        caches: Iterable[Path] = (),
        moved: Iterable[Path] = (),
        rest_deleted: bool = False,
    ) -> None:
        if not is_recorded_corpus(corpus):
            raise AvirError(
                f"{corpus} was not recorded with avir-collect, and AVIR never writes to an outside corpus. "
                "Delete the speaker's videos yourself, and build its datasets again with --replace."
            )
        self._store = Store(corpus)
        known = self._store.everyone()
        if not (matches := [own for own in known if own.lower() == name.lower()]):
            raise AvirError(f"{corpus} has no speaker {name!r}. It has: {', '.join(sorted(known))}.")
        self.speaker, self._rest_deleted = matches[0], rest_deleted
        self.key, self.first_as = "", ""
        with suppress(AvirError):  # A record that is missing or damaged must not hold it up.
            record = self._store.speaker(self.speaker)
            self.key = record.key if record.withdrawn else self._store.key_of(record)
            self.first_as = record.first_as
        self._named_caches, self._moved = list(caches), list(moved)
        self._look()

    def plan(self) -> str:
        """Say what `run` will delete."""
        takes = count(len(self._store.take_folders(self.speaker)), "take")
        lines = [f"{takes} in {self._store.root}, with their reviews and checksums"]
        for cache in self._caches:
            if cache.entries_of(self.speaker):
                lines.append(f"their landmarks, word times and thumbnails in {cache.root}")
        lines += [_DELETED[own.kind].format(own.path) for own in self._trace.to_clear if own.kind in _DELETED]
        return "\n".join(listed(f"Withdrawing {self.speaker} deletes, for good", lines, most=None)).strip()

    def run(self) -> str:
        """Delete all that can be, and give the summary. Unless it is sure, raise AvirError with the rest."""
        faults = self._attempt(looks_again=True)
        if faults:  # A second try has the disk space that the first has freed.
            faults = self._attempt(looks_again=False)
        if not self._rest_deleted:
            faults += self._trace.doubts()
        closing = [
            *listed(
                "These still hold them, so delete them or make them again", self._trace.remaining(), most=None
            ),
            "\nAVIR cannot see backups, copies, or what was made on other machines.",
        ]
        if any(product.stamp is None for product in self._trace.products):
            closing.append(
                "Delete any NAME-overlay.jpg that calibrate wrote in AVIR 0.2, which did not note them."
            )
        if faults:
            lines = [
                *listed(f"The withdrawal of {self.speaker} is not finished", faults, most=None),
                *closing,
            ]
            raise AvirError("\n".join([*lines, "Mend those, and run this again."]).strip())
        headline = (
            f"{self.speaker} is withdrawn. The corpus keeps only their id, so that it is not used again."
        )
        return "\n".join([headline, *closing])

    def _look(self) -> None:
        self._trace = Trace(self._store, self.speaker, self._moved)
        self._clearer = Clearer(self._trace)
        remembered = (Path(path) for product in self._trace.products for path in product.caches)
        self._caches = [
            Cache(path) for path in dict.fromkeys([*self._named_caches, user_cache(), *remembered])
        ]

    def _attempt(self, looks_again: bool) -> list[str]:
        """Take every step, since one failure must not hold up the rest, and list the failures."""
        faults = []
        with ExitStack() as stack:
            try:
                lock = self._store.lock(self.speaker)
            except OSError as error:  # A full disk has no room even for this.
                faults.append(f"recorders could not be locked out: {describe_os_error(error)}")
            else:
                stack.callback(_release, lock)
            return faults + [fault for step in self._steps(looks_again) if (fault := _failure_of(step))]

    def _steps(self, looks_again: bool) -> Iterator[Step]:
        store, speaker = self._store, self.speaker
        # After this no job starts on them, whatever stops the rest.
        tombstone = Speaker(speaker, Consent(False), withdrawn=True, key=self.key)
        yield Step(
            "their record in the corpus could not be replaced",
            partial(write_record, store.speaker_path(speaker), tombstone),
        )
        if looks_again:  # A job may have started while the user was reading the plan.
            yield Step("the ledger could not be read again", self._look)
        yield Step("the ledger could not be written", self._trace.record)
        for product in self._trace.to_clear:
            yield Step(
                f"the {product.kind} {product.path} could not be cleared", partial(self._clear, product)
            )
        for cache in self._caches:
            yield Step(f"the cache {cache.root} could not be cleared", partial(self._clear_cache, cache))
        for path in store.belongings(speaker):
            yield Step(f"{path} could not be deleted", partial(remove, path))
        yield Step(
            "the decisions about them could not be deleted", partial(forget_decisions, store.root, speaker)
        )
        if self._rest_deleted:
            yield Step("the ledger could not note what was deleted", self._trace.forget_missing)

    def _clear(self, product: ledger.Product) -> None:
        with ExitStack() as stack:
            with suppress(OSError):  # A ledger that cannot be written is a fault already, and holds no job.
                stack.enter_context(ledger.held(product))
            self._clearer.clear(product)
            if product.kind in _DELETED and product not in self._trace.missing:
                with suppress(OSError):
                    ledger.save(self._as_cleared(product))

    def _as_cleared(self, product: ledger.Product) -> ledger.Product:
        if product.kind in ("check", "overlay"):  # These go whole, and then hold nobody.
            return replace(product, speaker_digests=[], stamp="")
        if product.kind == "dataset" and product.stamp is None:  # The ledger never knew its people.
            return product
        others = [own for own in product.speaker_digests if own != self._trace.person]
        return replace(
            product, speaker_digests=others, stamp=ledger.stamp_of(product.kind, Path(product.path))
        )

    def _clear_cache(self, cache: Cache) -> None:
        for name in self._clearer.names:
            for path in cache.entries_of(name):
                remove(path)
        cache.forget_digests(self._trace.file_digests)  # Last, since this alone needs disk space.


def _release(lock: BaseFileLock) -> None:
    lock.release()
    with suppress(OSError):  # Its name is the speaker's.
        Path(lock.lock_file).unlink()


def _failure_of(step: Step) -> str:
    try:
        step.action()
    except (AvirError, OSError) as error:
        cause = describe_error(error)
        return f"{step.failure}: {cause}"
    return ""
