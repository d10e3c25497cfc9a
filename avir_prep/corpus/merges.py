"""Note in the ledger which corpora hold the same person, so that a withdrawal can reach them all."""

from collections.abc import Iterable
from contextlib import suppress

from msgspec.structs import replace

from avir_prep.corpus import Origin, ledger
from avir_prep.corpus.store import Store
from avir_prep.runtime.files import digest_of


def enter_merge(out: Store, source: Store, keys: Iterable[str]) -> None:
    """Note that both corpora hold the people with those keys."""
    both = [ledger.origin_of(store.root) for store in (out, source)]
    before = ledger.recall("merge", out.root) or ledger.Product("merge", both[0].path, [], [], stamp="")
    marks = {_mark(key, origin) for key in keys for origin in both}
    origins = list(dict.fromkeys([*before.origins, *both]))
    ledger.save(replace(before, origins=origins, speaker_digests=sorted(marks.union(before.speaker_digests))))


def corpora_holding(key: str, *, only_into: bool = False) -> list[Origin]:
    """List the corpora that a person has been merged into or out of, where they were at the time."""
    found = (
        origin
        for merge in _merges()
        for origin in merge.origins
        if _mark(key, origin) in merge.speaker_digests and (origin.path == merge.path or not only_into)
    )
    return list(dict.fromkeys(found))


def merged_with(corpus: Origin) -> list[Origin]:
    """List the other corpora of every merge that this one was in."""
    merges = (own for own in _merges() if any(ledger.is_same_corpus(corpus, other) for other in own.origins))
    return [other for own in merges for other in own.origins if not ledger.is_same_corpus(corpus, other)]


def forget_holder(key: str, origin: Origin) -> None:
    """Stop looking for that person in that corpus."""
    for merge in _merges():
        if (mark := _mark(key, origin)) in merge.speaker_digests:
            with suppress(OSError):  # It is then only looked for again.
                ledger.save(replace(merge, speaker_digests=sorted(set(merge.speaker_digests) - {mark})))


def _merges() -> list[ledger.Product]:
    return [product for product in ledger.read_all() if product.kind == "merge"]


def _mark(key: str, origin: Origin) -> str:
    return digest_of(key, origin)
