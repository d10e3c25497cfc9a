"""Work out the numbers that the report and the datasheet show."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from avir_prep.corpus import PICTURES, STREAM_NAMES, Plan
from avir_prep.quality.clip_record import ClipRecord
from avir_protocols.protocol import SPLITS, Label, Protocol, SplitName

_BARS = 24
_PARTS: dict[str, list[SplitName]] = {"training": ["train", "val"], "test": ["test"]}


class Cell(NamedTuple):
    """The takes of one speaker, under one light, in one prompt set."""

    usable: int
    planned: int | None
    warned: int
    failed: int

    @property
    def state(self) -> str:
        """This is full, short or hole."""
        if not self.usable:
            return "hole"
        return "short" if self.failed or self.usable < (self.planned or 0) else "full"


class Coverage(NamedTuple):
    """The table of who has recorded what."""

    lightings: list[str]
    sets: list[str]
    cells: dict[str, list[Cell]]
    """For each speaker, every set under the first lighting, then under the next."""


class Partition(NamedTuple):
    """The size of one split."""

    split: str
    speakers: int
    sexes: dict[str, int]
    clips: int
    sets: dict[str, int]
    minutes: float


class Histogram(NamedTuple):
    """The bars of a distribution, with its range and median."""

    counts: list[int]
    low: float
    median: float
    high: float


def coverage(records: Sequence[ClipRecord], plan: Plan, enrolled: Iterable[str]) -> Coverage:
    """Count the takes by speaker, lighting and prompt set, against those that were planned."""
    groups = defaultdict(list)
    for record in records:
        groups[record.speaker, record.lighting, record.prompt_set].append(record)
    lightings = list(dict.fromkeys([*plan.lightings, *sorted({lighting for _, lighting, _ in groups})]))
    sets = list(dict.fromkeys([*plan.sets, *sorted({name for *_, name in groups})]))

    def cell(speaker: str, lighting: str, name: str) -> Cell:
        own = groups.get((speaker, lighting, name), [])
        usable = [record for record in own if record.usable]
        failed = sum(not record.usable and not record.set_aside for record in own)
        return Cell(len(usable), plan.sets.get(name), sum(bool(record.findings) for record in usable), failed)

    speakers = sorted({*enrolled, *(speaker for speaker, *_ in groups)}, key=_naturally)
    cells = {
        speaker: [cell(speaker, light, name) for light in lightings for name in sets] for speaker in speakers
    }
    return Coverage(lightings, sets, cells)


def _naturally(name: str) -> str:
    """Give a key by which s2 comes before s10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(12), name.lower())


def partitions(usable: Sequence[ClipRecord]) -> list[Partition]:
    """Count each split's speakers, clips and minutes, as the thesis's table 3-7 does."""
    sets, found = sorted({record.prompt_set for record in usable} - {""}), []
    for split in SPLITS:
        own = [record for record in usable if record.split == split]
        sexes, by_set = (
            {record.speaker: record.sex for record in own},
            Counter(record.prompt_set for record in own),
        )
        minutes = sum(record.measures.get("seconds", 0) for record in own) / 60
        by_sex = dict(sorted(Counter(filter(None, sexes.values())).items()))
        found.append(
            Partition(split, len(sexes), by_sex, len(own), {name: by_set[name] for name in sets}, minutes)
        )
    return found


def label_sizes(usable: Sequence[ClipRecord], protocol: Protocol) -> dict[str, int]:
    """Count the protocol's labels of whole clips, or the like if no clip has any."""
    kinds = Counter(
        (record.split, record.prompt_set, record.lighting, tuple(record.streams)) for record in usable
    )

    def size(label: Label) -> int:
        return sum(number for kind, number in kinds.items() if label.holds(*kind))

    sizes = {name: size(label) for name, label in protocol.labels.items() if not label.window}
    if any(sizes.values()):
        return sizes
    sets = sorted({name for _, name, _, _ in kinds})
    streams = [stream for stream in PICTURES if any(stream in own for *_, own in kinds)]
    unnamed, sizes = "No set" if len(sets) > 1 else "All", {}
    for name, stream, part in product(sets, streams, _PARTS):
        label = Label(_PARTS[part], [name], streams=[stream])  # type: ignore[list-item]
        sizes[f"{name or unnamed}, {STREAM_NAMES[stream]}, {part}"] = size(label)
    return sizes


def histogram(values: Sequence[float]) -> Histogram:
    """Sort the values into bars."""
    ordered = sorted(values)
    return Histogram(
        np.histogram(ordered, _BARS)[0].tolist(), ordered[0], ordered[len(ordered) // 2], ordered[-1]
    )
