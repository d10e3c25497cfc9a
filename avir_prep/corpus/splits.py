"""Deal speakers or clips to train, val and test, and remember the deal in a file."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from avir_prep.corpus import Take
from avir_prep.runtime.files import digest_of, loosely
from avir_prep.runtime.tables import Table, read_table, write_table
from avir_protocols.protocol import SPLITS, Protocol, SplitName

Unit = Literal["speaker", "clip"]

_FILL_ORDER: tuple[SplitName, ...] = ("train", "test", "val")
_SPELLINGS: dict[str, SplitName] = {
    **{split: split for split in SPLITS},
    **{"training": "train", "valid": "val", "validation": "val", "dev": "val", "testing": "test"},
}


class Splits:
    """Whoever is in the file stays where they are. Newcomers are dealt in a seeded order, balanced by sex."""

    def __init__(self, path: Path, unit: Unit, protocol: Protocol, earlier: Path | None = None) -> None:
        """A file that does not exist yet starts from the `earlier` one."""
        self._path, self._unit, self._protocol = path, unit, protocol
        self._table = read_table(path, [unit, "split"]) if path.exists() else None
        start = self._table or (
            read_table(earlier, [unit, "split"]) if earlier and earlier.exists() else None
        )
        self._assigned = _read_assignments(start, unit) if start else {}
        self._added: list[dict[str, str]] = []
        self._closed = protocol.speakers if unit == "speaker" else {}
        self._fixed = {_key(name): split for split, names in self._closed.items() for name in names}
        self._open = [
            split for split in _FILL_ORDER if protocol.shares.get(split) and split not in self._closed
        ]

    def split_of(self, take: Take) -> str:
        dealt = self._assigned.get(_key(self._name(take)))
        return dealt[1] if dealt else ""

    def has_room_for(self, take: Take) -> bool:
        return bool(self._open or self.split_of(take) or _key(self._name(take)) in self._fixed)

    def against_protocol(self) -> list[str]:
        """Speakers whom the file puts elsewhere than the protocol does."""
        return [
            name
            for key, (name, split) in self._assigned.items()
            if self._fixed.get(key) != split and (key in self._fixed or split in self._closed)
        ]

    def absent(self, takes: Iterable[Take]) -> list[str]:
        """Those whom the file or the protocol names and the corpus lacks, perhaps by a slip of spelling."""
        named = {_key(name): name for names in self._closed.values() for name in names}
        named |= {key: name for key, (name, _) in self._assigned.items()}
        present = {_key(self._name(take)) for take in takes}
        return [name for key, name in named.items() if key not in present]

    def assign(self, takes: Iterable[Take]) -> None:
        members = {_key(self._name(take)): take for take in takes}
        sexes = Counter(take.sex for take in members.values())
        counts: Counter[str] = Counter()
        by_sex: Counter[tuple[str, str]] = Counter()
        trained: set[str] = set()

        def place(key: str, split: SplitName) -> None:
            take = members[key]
            counts[split] += 1
            by_sex[split, take.sex] += 1
            trained.update([take.speaker] * (split == "train"))
            if key not in self._assigned:
                self._assigned[key] = self._name(take), split
                self._added.append({self._unit: self._name(take), "split": split})

        waiting: dict[str, deque[str]] = defaultdict(deque)
        for key in sorted(
            members, key=lambda key: (key not in self._assigned, digest_of(self._protocol.seed, key))
        ):
            if split := self._assigned[key][1] if key in self._assigned else self._fixed.get(key):
                place(key, split)
            elif self._unit == "clip" and members[key].speaker not in trained:
                place(key, "train")
            elif self._open:
                waiting[members[key].sex].append(key)
        while left := [sex for sex, keys in waiting.items() if keys]:
            needy = self._neediest(counts)
            place(
                waiting[min(left, key=lambda sex: (by_sex[needy, sex] + 0.5) / sexes[sex])].popleft(), needy
            )

    def save(self, dataset_copy: Path) -> None:
        """Add the newcomers to the file, and keep the whole deal with the dataset."""
        if self._table and self._added:
            self._table.append(sorted(self._added, key=lambda row: row[self._unit]))
        for path in {self._path, dataset_copy}:
            if not (self._table and path.resolve() == self._path.resolve()):
                write_table(path, [self._unit, "split"], sorted(self._assigned.values()))

    def _name(self, take: Take) -> str:
        return take.speaker if self._unit == "speaker" else take.copy_of or take.id

    def _neediest(self, counts: Counter[str]) -> SplitName:
        if empty := [split for split in self._open if not counts[split]]:
            return empty[0]
        return min(self._open, key=lambda split: (counts[split] + 0.5) / self._protocol.shares[split])


def _read_assignments(table: Table, unit: Unit) -> dict[str, tuple[str, SplitName]]:
    dealt: dict[str, tuple[str, SplitName]] = {}
    for line, row in table.rows.items():
        name, split = row[unit], _SPELLINGS.get(row["split"].lower())
        if not name or split is None:
            raise table.error(line, f"each row needs a {unit}, and a split that is train, val or test.")
        if (other := dealt.setdefault(_key(name), (name, split))[1]) != split:
            raise table.error(line, f"{name} is in both {other} and {split}. Keep one.")
    return dealt


def _key(name: str) -> str:
    """A spreadsheet drops the leading zeros of a name such as 007."""
    return loosely(name).lstrip("0") if name.isdecimal() else loosely(name)
