"""The numbers that the report and the datasheet show."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from avir_prep.corpus import PICTURES, STREAM_NAMES, Plan
from avir_prep.quality.report.tables import Row
from avir_protocols.protocol import SPLITS, Label, Protocol

_BARS = 24


class Cell(NamedTuple):
    usable: int
    planned: int | None
    warned: int
    failed: int

    @property
    def state(self) -> str:
        if not self.usable:
            return "hole"
        return "short" if self.failed or self.usable < (self.planned or 0) else "full"


class Coverage(NamedTuple):
    lightings: list[str]
    sets: list[str]
    cells: dict[str, list[Cell]]
    """By speaker: every set under the first lighting, then under the next."""


class Partition(NamedTuple):
    split: str
    speakers: int
    sexes: dict[str, int]
    clips: int
    sets: dict[str, int]
    minutes: float


class Histogram(NamedTuple):
    counts: list[int]
    low: float
    median: float
    high: float


def coverage(rows: Sequence[Row], plan: Plan, enrolled: Iterable[str]) -> Coverage:
    groups = defaultdict(list)
    for row in rows:
        groups[row.speaker, row.lighting, row.prompt_set].append(row)
    lightings = list(dict.fromkeys([*plan.lightings, *sorted({lighting for _, lighting, _ in groups})]))
    sets = list(dict.fromkeys([*plan.sets, *sorted({name for *_, name in groups})]))

    def cell(speaker: str, lighting: str, name: str) -> Cell:
        own = groups.get((speaker, lighting, name), [])
        usable = [row for row in own if row.usable]
        failed = sum(not row.usable and not row.set_aside for row in own)
        return Cell(len(usable), plan.sets.get(name), sum(bool(row.findings) for row in usable), failed)

    speakers = sorted({*enrolled, *(speaker for speaker, *_ in groups)}, key=_naturally)
    cells = {
        speaker: [cell(speaker, light, name) for light in lightings for name in sets] for speaker in speakers
    }
    return Coverage(lightings, sets, cells)


def _naturally(name: str) -> str:
    """So that s2 comes before s10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(12), name.lower())


def partitions(usable: Sequence[Row]) -> list[Partition]:
    """The thesis's table 3-7."""
    sets, found = sorted({row.prompt_set for row in usable} - {""}), []
    for split in SPLITS:
        own = [row for row in usable if row.split == split]
        sexes, by_set = {row.speaker: row.sex for row in own}, Counter(row.prompt_set for row in own)
        minutes = sum(row.measures.get("seconds", 0) for row in own) / 60
        by_sex = dict(sorted(Counter(filter(None, sexes.values())).items()))
        found.append(
            Partition(split, len(sexes), by_sex, len(own), {name: by_set[name] for name in sets}, minutes)
        )
    return found


def label_sizes(usable: Sequence[Row], protocol: Protocol) -> dict[str, int]:
    """The thesis's table 3-8: the protocol's labels of whole clips, or the like for one that has none."""
    kinds = Counter((row.split, row.prompt_set, row.lighting, tuple(row.streams)) for row in usable)
    labels = {name: label for name, label in protocol.labels.items() if not label.window} or {
        f"{name or 'All'}, {STREAM_NAMES[stream]}, {part}": Label(splits, [name], streams=[stream])  # type: ignore[arg-type, list-item]
        for name in sorted({name for _, name, _, _ in kinds})
        for stream in PICTURES
        if any(stream in streams for *_, streams in kinds)
        for part, splits in [("training", ["train", "val"]), ("test", ["test"])]
    }
    return {name: sum(n for kind, n in kinds.items() if label.holds(*kind)) for name, label in labels.items()}


def histogram(values: Sequence[float]) -> Histogram:
    ordered = sorted(values)
    return Histogram(
        np.histogram(ordered, _BARS)[0].tolist(), ordered[0], ordered[len(ordered) // 2], ordered[-1]
    )
