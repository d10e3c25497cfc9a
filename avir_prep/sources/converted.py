"""Takes that `convert` made from a recorded corpus, whose consent and reviews still hold for them."""

from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from avir_prep.corpus import NO_CONSENT, Origin, Take, consent, ledger
from avir_prep.corpus.decision import Decision, obeying
from avir_prep.corpus.decisions import Decisions
from avir_prep.corpus.records import CONVERSION, Conversion, read_conversion
from avir_prep.errors import AvirError
from avir_prep.media.timing import LONGEST_CLIP_S
from avir_prep.sources.listing import Listing
from avir_prep.sources.recorded import choose_attempts, read_attempts


def as_their_corpora_have_them(takes: list[Take], listing: Listing) -> list[Take]:
    """Give converted takes their speaker's consent and the decisions about their originals."""
    folders = {file.path.parent for file in listing.named(CONVERSION)}
    if not folders:
        return takes
    products = ledger.read_all()
    conversions = {Path(product.path): product for product in products if product.kind == "conversion"}
    refusing = cache(lambda origin: consent.people_without_consent([origin]))
    decisions = cache(lambda origin: _decisions_in(consent.locate(origin, products)))

    def followed(take: Take) -> Take:
        folder = take.video.parent
        if folder not in folders:
            return take
        if not (conversion := read_conversion(folder)):  # Then nothing says whose consent it needs.
            return replace(
                take, rejection=f"its {CONVERSION} is damaged; delete its folder, and convert it again"
            )
        for origin, speaker, original in traced(folder, conversion, conversions):
            take = replace(take, origin=origin, person=speaker)
            if ledger.person_digest(speaker) in refusing(origin):
                return replace(take, rejection=NO_CONSENT, set_aside=True)
            decision = decisions(origin).get(original, Decision())
            if cut := conversion.trim_s:  # Only what has been trimmed since is left to do.
                start_s, end_s = decision.trim_s or (0, LONGEST_CLIP_S)
                if original in decisions(origin) and (
                    start_s < cut[0] or min(end_s, LONGEST_CLIP_S) > cut[1]
                ):
                    return replace(
                        take, rejection="its trim was widened after it was converted; convert it again"
                    )
                is_further = start_s > cut[0] or end_s < cut[1]
                decision = decision._replace(
                    trim_s=(start_s - cut[0], end_s - cut[0]) if is_further else None
                )
            take = obeying(take, decision)
        return take

    return [followed(take) for take in takes]


def traced(
    folder: Path, conversion: Conversion, conversions: dict[Path, ledger.Product]
) -> list[tuple[Origin, str, str]]:
    """List the corpus that a converted take came from, with its speaker and its attempt's source or id.

    AVIR 0.2 did not record these. Then the folder's place in the conversion names them, and any corpus that
    was converted into it is listed.
    """
    folder = folder.resolve()
    root = next((parent for parent in folder.parents if parent in conversions), None)
    origins = conversions[root].origins if root else []
    if conversion.speaker:
        alike = [origin for origin in origins if origin.corpus_id == conversion.corpus_id]
        unknown = [Origin(ledger.NOWHERE, conversion.corpus_id)]
        return [(origin, conversion.speaker, conversion.take) for origin in alike or unknown]
    if not (root and conversion.lighting):
        return []
    take_id = folder.relative_to(root).as_posix().replace("-attempt-", "/")
    return [(origin, take_id.partition("/")[0], take_id) for origin in origins]


def _decisions_in(corpora: list[Path]) -> dict[str, Decision]:
    """Give each attempt's decision under its source, its own id, and the id that a build gives it."""
    found: dict[str, Decision] = {}
    for corpus in corpora:
        decisions, attempts = Decisions(corpus), []
        with suppress(AvirError):  # It may have no takes left.
            attempts = read_attempts(corpus).takes
        decisions.match(attempts, are_all=False)
        for attempt, chosen in zip(attempts, choose_attempts(attempts, decisions), strict=True):
            found |= dict.fromkeys([attempt.source, attempt.id, chosen.id], decisions.of(attempt))
    return found
