"""Put the built clips into splits, keeping copies of a video together."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from avir_prep.corpus.splits import Splits, Unit
from avir_prep.errors import AvirError
from avir_prep.pipelines.build_splits.outcome import ClipOutcome
from avir_prep.runtime.wording import count
from avir_protocols.protocol import SPLITS, Protocol

_MOST_NAMED = 8


def own_splits_file(out: Path, unit: Unit) -> Path:
    """Name the file in which a dataset keeps its splits."""
    return out / f"splits-by-{unit}.csv"


def open_splits(named: Path | None, out: Path, unit: Unit, protocol: Protocol, notes: list[str]) -> Splits:
    """Read the splits that the user named, or else the dataset's own, which must agree with the protocol."""
    path = named or own_splits_file(out, unit)
    splits = Splits(path, unit, protocol, own_splits_file(out, unit))
    if named and not named.exists():
        notes.append(f"{named} did not exist, so it was made.")
    if moved := splits.against_protocol():
        fault = f"{path} and the {protocol.name} protocol disagree about {', '.join(moved)}."
        if not named:
            raise AvirError(f"{fault} Delete it to follow the protocol, or pass it as --splits to keep it.")
        notes.append(fault)
    return splits


def assign_splits(
    outcomes: Sequence[ClipOutcome],
    splits: Splits,
    earlier_ids: Container[str],
    unit: Unit,
    protocol: Protocol,
) -> list[str]:
    """Give every outcome its split, and return notes for the user.

    Of several copies, the original is one that the dataset had before, so that adding a copy moves nothing.
    """
    built = [outcome for outcome in outcomes if outcome.is_built]
    by_content = defaultdict(list)
    for outcome in sorted(built, key=lambda outcome: outcome.take.id not in earlier_ids):
        assert outcome.stored
        by_content[outcome.stored.content_digest].append(outcome)
    copies = [group for group in by_content.values() if len(group) > 1]
    splits.assign((outcome.take for outcome in built), ([o.take for o in group] for group in copies))
    for outcome in outcomes:
        outcome.split = splits.split_of(outcome.take)
    notes = list(_keep_together(copies, unit))
    if absent := splits.absent(outcome.take for outcome in outcomes):
        names = ", ".join([*absent[:_MOST_NAMED], "..."] if absent[_MOST_NAMED:] else absent)
        notes.append(f"The splits name {unit}s that are not in the source: {names}.")
    sizes = Counter(outcome.split for outcome in built)
    if empty := [split for split in SPLITS if not sizes[split] and protocol.shares.get(split)]:
        note = f"Too few {unit}s to fill every split: {' and '.join(empty)} got none."
        if unit == "speaker":
            if fixed := " and ".join(protocol.speakers):
                note += f" The {protocol.name} protocol fixes who is in {fixed}."
            note += " To test on seen speakers instead, use --split-by clip."
        notes.append(note)
    return notes


def _keep_together(copies: list[list[ClipOutcome]], unit: Unit) -> Iterator[str]:
    moved = []
    for original, *others in copies:
        for copy in others:
            if copy.split != original.split:
                moved.append(copy.take.source)
                copy.split = original.split
            warning = f"it is a copy of {original.take.source}, and shares its split"
            copy.take = replace(copy.take, copy_of=original.take.id, warnings=(*copy.take.warnings, warning))
    if copies:
        number = sum(len(group) - 1 for group in copies)
        yield f"The source has {count(number, 'duplicate video')}. See copy_of in clips.csv."
    if moved:
        yield (
            f"To stay with their originals, {count(len(moved), 'duplicate')} left the split that the {unit} "
            f"has, as {moved[0]}. Remove them, or mend the splits file."
        )
