"""What a user should know about how the splits came out."""

from collections import Counter
from collections.abc import Iterator

from avir_prep.corpus.splits import Splits, Unit
from avir_prep.pipelines.build_splits.outcome import ClipOutcome, Report
from avir_protocols.protocol import SPLITS, Protocol

_MOST_NAMED = 8


def split_notes(report: Report, splits: Splits, protocol: Protocol, unit: Unit) -> Iterator[str]:
    if absent := splits.absent(outcome.take for outcome in report.outcomes):
        names = ", ".join(absent[:_MOST_NAMED]) + ", ..." * (len(absent) > _MOST_NAMED)
        yield f"The splits name {unit}s that are not in the source: {names}."

    counts = Counter(outcome.split for outcome in report.built)
    if empty := [split for split in SPLITS if not counts[split] and protocol.shares.get(split)]:
        note = f"Too few {unit}s to fill every split: {' and '.join(empty)} got none."
        if unit == "speaker":
            if fixed := " and ".join(protocol.speakers):
                note += f" The {protocol.name} protocol fixes who is in {fixed}."
            note += " To test on seen speakers instead, use --split-by clip."
        yield note

    first: dict[str, ClipOutcome] = {}
    pairs = [(first.setdefault(outcome.video_digest, outcome), outcome) for outcome in report.built]
    if leaks := [(one.take.source, other.take.source) for one, other in pairs if one.split != other.split]:
        yield (
            f"{len(leaks)} videos have an exact copy in another split, "
            f"as {' and '.join(leaks[0])}. Remove those."
        )
