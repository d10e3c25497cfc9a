"""Carry a withdrawal through every corpus that the speaker was merged into, or out of."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from avir_prep.corpus import Origin, ledger
from avir_prep.corpus.consent import locate
from avir_prep.corpus.merges import corpora_holding, forget_holder, merged_with
from avir_prep.corpus.store import Store, is_recorded_corpus
from avir_prep.errors import AvirError
from avir_prep.pipelines.withdraw.run import Withdrawal


class Withdrawals:
    """One person's withdrawals. The arguments are a `Withdrawal`'s, and `moved` may name corpora too.

    A merge names its sources as `spared`. Then only corpora that merges have written to are cleared.
    """

    def __init__(
        self,
        corpus: Path,
        name: str,
        caches: Sequence[Path] = (),
        moved: Iterable[Path] = (),
        rest_deleted: bool = False,
        spared: Collection[Path] = (),
    ) -> None:
        first, moved = Withdrawal(corpus, name), list(moved)
        self._key, self._first_as, self._rest_deleted = first.key, first.first_as, rest_deleted
        self._spared = spared
        named = [path for path in moved if is_recorded_corpus(path)]
        self._places = {corpus.resolve(): first.speaker}
        for path in named:
            if not self._add(path):
                raise AvirError(f"The corpus {path} does not hold this {first.speaker}. Leave it out.")
        self._faults: list[str] = []
        self._lost: list[Origin] = []
        self._stale: list[Origin] = []
        products = ledger.read_all()
        self._unsearched = [] if self._key else merged_with(ledger.origin_of(corpus))
        for origin in corpora_holding(self._key, only_into=bool(spared)):
            for path in locate(origin, products):
                try:
                    if path not in spared:
                        self._add(path)
                except AvirError as error:  # Somebody else's damaged record must not hold up the rest.
                    self._faults.append(f"{path} could not be searched for them. {error}")
            if not ledger.is_in_place(origin):
                is_found = any(ledger.is_same_corpus(ledger.origin_of(own), origin) for own in self._places)
                (self._stale if is_found else self._lost).append(origin)
        own_moved = self._shared_out([path for path in moved if path not in named])
        self._withdrawals = [
            Withdrawal(path, speaker, caches, own_moved[path], rest_deleted)
            for path, speaker in self._places.items()
        ]

    def plan(self) -> str:
        """Say what `run` will delete."""
        return "\n\n".join(withdrawal.plan() for withdrawal in self._withdrawals)

    def run(self) -> str:
        """Delete all that can be, and give the summary. Unless it is sure, raise AvirError with the rest."""
        reports, is_sure = list(self._faults), not self._faults
        for path, withdrawal in zip(self._places, self._withdrawals, strict=True):
            place = f"In {path}:\n" if len(self._places) > 1 else ""
            try:
                reports.append(place + withdrawal.run())
            except AvirError as error:
                reports.append(f"{place}{error}")
                is_sure = False
        for origin in self._stale + (self._lost if self._rest_deleted else []):
            forget_holder(self._key, origin)
        for origin in () if self._rest_deleted else self._lost:
            is_sure = False
            reports.append(
                f"The corpus {origin.path} holds them too, through a merge, and is not there. Name its new "
                "place with --moved. Or withdraw them on the PC that has it, and then pass --deleted."
            )
        if self._unsearched and not self._rest_deleted:
            is_sure = False
            reports.append(
                "Their record was missing or damaged, so they cannot be recognised in these merged corpora: "
                f"{', '.join(own.path for own in self._unsearched)}. Find them there by the first_as "
                "in each record, withdraw them, and then pass --deleted."
            )
        if self._first_as and not self._spared:
            reports.append(f"They were first enrolled as {self._first_as}. Withdraw them on that PC too.")
        if not is_sure:
            raise AvirError("\n\n".join(reports))
        return "\n\n".join(reports)

    def _add(self, corpus: Path) -> bool:
        if corpus.resolve() not in self._places and (name := Store(corpus).ids_by_key().get(self._key)):
            self._places[corpus.resolve()] = name
        return corpus.resolve() in self._places

    def _shared_out(self, moved: list[Path]) -> dict[Path, list[Path]]:
        """Give each moved product to the corpus that it was made from, or else to the first, to refuse."""
        owned: dict[Path, list[Path]] = {corpus: [] for corpus in self._places}
        first, *others = self._places
        for path in moved:
            makers = [own for own in self._places if others and self._has_made(own, path)]
            for corpus in makers or [first]:
                owned[corpus].append(path)
        return owned

    def _has_made(self, corpus: Path, path: Path) -> bool:
        try:
            Withdrawal(corpus, self._places[corpus], moved=[path])
        except AvirError:
            return False
        return True
