"""Remove a speaker from a corpus and from all that AVIR made of it. Every step is safe to repeat."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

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
from avir_prep.runtime.wording import count, describe_os_error, listed

_DELETED = {
    "dataset": "any clips of theirs in the dataset {}",
    "check": "the results of check in {}; run it again for new ones",
    "conversion": "their takes in the conversion {}",
    "overlay": "the calibration overlay {}",
    "training": "their pictures in the training folder {}",
}


class Step(NamedTuple):
    """One thing to do, with the name that a failure gives it."""

    name: str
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
        self._trace = Trace(self._store, self.speaker, moved)
        self._clearer = Clearer(self._trace)
        remembered = (Path(path) for product in self._trace.products for path in product.caches)
        self._caches = [Cache(path) for path in dict.fromkeys([*caches, user_cache(), *remembered])]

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
        with self._store.locked(self.speaker) as lock:
            # One failure must not hold up the rest. A second try finds the disk space that those have freed.
            failed = [step for step in self._steps() if _failure_of(step)]
            faults = [fault for step in failed if (fault := _failure_of(step))]
        with suppress(OSError):
            Path(lock.lock_file).unlink()
        faults += [] if self._rest_deleted else self._trace.doubts()
        remaining = listed(
            "These still hold them, so delete them or make them again", self._trace.remaining(), most=None
        )
        closing = [*remaining, "\nAVIR cannot see backups, copies, or what was made on other machines."]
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

    def _steps(self) -> Iterator[Step]:
        store, speaker, trace = self._store, self.speaker, self._trace
        # After these two nothing builds or exports them, whatever stops the rest.
        tombstone = Speaker(speaker, Consent(False), withdrawn=True)
        yield Step(
            "their record in the corpus", partial(write_record, store.speaker_path(speaker), tombstone)
        )
        yield Step("the ledger", trace.record)
        for product in trace.to_clear:
            yield Step(f"the {product.kind} {product.path}", partial(self._clear, product))
        for cache in self._caches:
            yield Step(f"the cache {cache.root}", partial(self._clear_cache, cache))
        for path in store.belongings(speaker):
            yield Step(str(path), partial(remove, path))
        yield Step("the decisions about them", partial(forget_decisions, store.root, speaker))
        if self._rest_deleted:
            yield Step("the ledger", trace.forget_missing)

    def _clear(self, product: ledger.Product) -> None:
        with ExitStack() as stack:
            with suppress(OSError):  # A ledger that cannot be written is a fault already, and holds no job.
                stack.enter_context(ledger.held(product))
            self._clearer.clear(product)
            if product.kind in _DELETED:
                # A report or an overlay goes whole, and then holds nobody.
                is_gone = product.kind in ("check", "overlay")
                others = [own for own in product.speaker_digests if own != self._trace.person and not is_gone]
                stamp = (
                    None
                    if product.stamp is None and product.kind == "dataset"
                    else ledger.stamp_of(product.kind, Path(product.path))
                )
                with suppress(OSError):
                    ledger.save(replace(product, speaker_digests=others, stamp=stamp))

    def _clear_cache(self, cache: Cache) -> None:
        cache.forget_digests(self._trace.file_digests)
        for name in self._clearer.names:
            for path in cache.entries_of(name):
                remove(path)


def _failure_of(step: Step) -> str:
    try:
        step.action()
    except (AvirError, OSError) as error:
        cause = describe_os_error(error) if isinstance(error, OSError) else error
        return f"{step.name} could not be cleared: {cause}"
    return ""
