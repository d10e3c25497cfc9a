"""Put the built clips into splits, keeping copies of a video together."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from avir_prep.corpus import UNKNOWN_SPEAKER, Take
from avir_prep.corpus.splits import Splits, Unit
from avir_prep.dataset.format import own_splits_file
from avir_prep.errors import AvirError
from avir_prep.pipelines.build_splits.outcome import ClipOutcome
from avir_prep.runtime.wording import count
from avir_protocols.protocol import SPLITS, Protocol

_MOST_NAMED = 8


def open_splits(
    named: Path | None, out: Path, unit: Unit, protocol: Protocol, takes: Sequence[Take], notes: list[str]
) -> Splits:
    """Read the splits that the user named, or else the dataset's own, which must agree with any others."""
    path = named or own_splits_file(out, unit)
    splits = Splits(path, unit, protocol, own_splits_file(out, unit))
    if named and not named.exists():
        notes.append(f"{named} did not exist, so it was made.")
    rivals = {
        f"the {protocol.name} protocol": splits.against_protocol(),
        "the source's own splits": splits.against_corpus(takes),
    }
    for rival, moved in rivals.items():
        fault = f"{path} and {rival} disagree about {_some_of(moved)}."
        if moved and not named:
            raise AvirError(f"{fault} Delete it to follow {rival}, or pass it as --splits to keep it.")
        if moved:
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
    copies = [group for group in by_content.values() if len({o.take.source for o in group}) > 1]
    splits.assign((outcome.take for outcome in built), ([o.take for o in group] for group in copies))
    for outcome in outcomes:
        outcome.split = splits.split_of(outcome.take)
    notes = list(_keep_together(copies, unit))
    if absent := splits.absent(outcome.take for outcome in outcomes):
        notes.append(f"The splits name {unit}s that are not in the source: {_some_of(absent)}.")
    sizes = Counter(outcome.split for outcome in built)
    empty = [split for split in SPLITS if not sizes[split] and protocol.shares.get(split)]
    if any(outcome.take.split for outcome in built):
        notes += _of_official_splits(built, empty)
    elif empty:
        note = f"Too few {unit}s to fill every split: {' and '.join(empty)} got none."
        if unit == "speaker":
            if fixed := " and ".join(protocol.speakers):
                note += f" The {protocol.name} protocol fixes who is in {fixed}."
            note += " To test on seen speakers instead, use --split-by clip."
        elif any(outcome.take.part for outcome in built):
            note += " The parts of a video share a split, so that needs three videos."
        notes.append(note)
    return notes


def _some_of(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if names[_MOST_NAMED:] else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def _of_official_splits(built: Sequence[ClipOutcome], empty: Sequence[str]) -> Iterator[str]:
    splits_of = defaultdict(set)
    for outcome in built:
        splits_of[outcome.take.speaker].add(outcome.split)
    if shared := [name for name, own in splits_of.items() if len(own) > 1 and name != UNKNOWN_SPEAKER]:
        yield (
            f"The source's own splits put {count(len(shared), 'speaker')} in more than one split: "
            f"{_some_of(shared)}. They were obeyed, so a test is not of unseen speakers."
        )
    if empty:
        yield f"The source's own splits leave {' and '.join(empty)} empty; see --splits."


def _keep_together(copies: list[list[ClipOutcome]], unit: Unit) -> Iterator[str]:
    moved = []
    for original, *others in copies:
        for copy in (other for other in others if other.take.source != original.take.source):
            # Neither an official split nor a video's other parts may be left.
            if copy.split != original.split and not (copy.take.split or copy.take.part):
                moved.append(copy.take.name)
                copy.split = original.split
            place = (
                "and shares its split" if copy.split == original.split else f"which is in {original.split}"
            )
            warning = f"it is a copy of {original.take.name}, {place}"
            copy.take = replace(copy.take, copy_of=original.take.id, warnings=(*copy.take.warnings, warning))
    if copies:
        number = len({other.take.source for _, *others in copies for other in others})
        yield f"The source has {count(number, 'duplicate video')}. See copy_of in clips.csv."
    if moved:
        yield (
            f"To stay with their originals, {count(len(moved), 'duplicate')} left the split that the {unit} "
            f"has, as {moved[0]}. Remove them, or mend the splits file."
        )
