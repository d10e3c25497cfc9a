"""Find out whose consent has been taken back, even after their corpus has moved."""

from collections.abc import Iterable
from pathlib import Path

from avir_prep.corpus import Origin, Take, ledger
from avir_prep.corpus.store import Store
from avir_prep.errors import AvirError


def locate(origin: Origin, products: list[ledger.Product]) -> list[Path]:
    """List the places where the ledger knows that recorded corpus to be now."""
    if ledger.is_in_place(origin):
        return [Path(origin.path)]
    known = {other for product in products for other in product.origins}
    alike = {other for other in known if origin.corpus_id and other.corpus_id == origin.corpus_id}
    for product in products:
        if product.kind == "withdrawal" and origin in product.origins:  # It lists the corpus's earlier names.
            alike.update(product.origins)
    return sorted(Path(other.path) for other in alike if ledger.is_in_place(other))


def people_without_consent(origins: Iterable[Origin]) -> set[str]:
    """Give the digests of all the speakers of those corpora whose consent is not on record."""
    origins = list(origins)
    products = [] if all(map(ledger.is_in_place, origins)) else ledger.read_all()
    people = set()
    for origin in origins:
        for corpus in locate(origin, products):
            store = Store(corpus)
            people |= set(map(ledger.person_digest, store.everyone() - set(store.consenting())))
        if not ledger.is_in_place(origin):  # Its drive may be unplugged.
            for product in products:
                if product.kind == "withdrawal" and any(
                    ledger.is_same_corpus(own, origin) for own in product.origins
                ):
                    people.update(product.speaker_digests)
    return people


def confirm_consent(takes: Iterable[Take]) -> None:
    """Stop a job if a speaker of its takes has withdrawn since they were listed."""
    speakers = {(take.origin, take.person) for take in takes if take.origin and not take.rejection}
    for origin in {origin for origin, _ in speakers}:
        refusing = people_without_consent([origin])
        for own, name in speakers:
            if own == origin and ledger.person_digest(name) in refusing:
                raise AvirError(
                    f"{name} withdrew while this was running, so nothing was published. "
                    "Run avir-prep withdraw once more, and then this command."
                )
