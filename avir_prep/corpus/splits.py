"""Assign speakers or clips to train, val and test, and remember the assignment in a file."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

from avir_prep.corpus import UNKNOWN_SPEAKER, Take
from avir_prep.errors import AvirError
from avir_prep.runtime.files import digest_of, loosely
from avir_prep.runtime.tables import Table, is_workbook, read_table, write_table
from avir_protocols.protocol import SPLIT_SPELLINGS, SPLITS, Protocol, SplitName

Unit = Literal["speaker", "clip"]

_FILL_ORDER: tuple[SplitName, ...] = ("train", "test", "val")


class Splits:
    """Who is in which split.

    Whoever is in the file stays where they are. Other takes go where their corpus puts them, if it has splits
    of its own. Newcomers are assigned in a seeded order, balanced by sex.
    """

    def __init__(self, path: Path, unit: Unit, protocol: Protocol, earlier: Path | None = None) -> None:
        """A file that does not exist yet starts from the `earlier` one."""
        self._path, self._unit, self._protocol = path, unit, protocol
        if is_workbook(path) and not path.exists():
            raise AvirError(f"{path} does not exist. To have a file of splits made, end its name in .csv.")
        self._table = _read_splits(path, unit) if path.exists() else None
        self._assigned = {}
        # A workbook is never written to, so only the dataset remembers its newcomers.
        if (not self._table or is_workbook(path)) and earlier and earlier.exists():
            self._assigned = _read_assignments(read_table(earlier, [unit, "split"]), unit)
        if self._table:
            self._assigned |= _read_assignments(self._table, unit)
        self._official: dict[str, SplitName] = {}
        self._added: list[dict[str, str]] = []
        self._closed = protocol.speakers if unit == "speaker" else {}
        self._fixed = {_key(name): split for split, names in self._closed.items() for name in names}
        self._open = [
            split for split in _FILL_ORDER if protocol.shares.get(split) and split not in self._closed
        ]

    def split_of(self, take: Take) -> str:
        """Give the take's split, or nothing if it has none yet."""
        assigned = self._assigned.get(_key(self._name(take)))
        return assigned[1] if assigned else take.split or self._official.get(_key(self._name(take)), "")

    def has_room_for(self, take: Take) -> bool:
        """Tell whether the protocol has any split that the take could be in."""
        return bool(self._open or self.split_of(take) or _key(self._name(take)) in self._fixed)

    def against_protocol(self) -> list[str]:
        """List the speakers whom the file puts elsewhere than the protocol does."""
        return [
            name
            for key, (name, split) in self._assigned.items()
            if self._fixed.get(key) != split and (key in self._fixed or split in self._closed)
        ]

    def against_corpus(self, takes: Iterable[Take]) -> list[str]:
        """List those whom the file puts elsewhere than their corpus does."""
        return sorted({self._name(take) for take in takes if take.split not in ("", self.split_of(take))})

    def absent(self, takes: Iterable[Take]) -> list[str]:
        """List those whom the file or the protocol names and the corpus lacks, perhaps by a misspelling."""
        named = {_key(name): name for names in self._closed.values() for name in names}
        named |= {key: name for key, (name, _) in self._assigned.items()}
        present = {_key(self._name(take)) for take in takes}
        return [name for key, name in named.items() if key not in present]

    def assign(self, takes: Iterable[Take], copies: Iterable[Sequence[Take]] = ()) -> None:
        """Give a split to each newcomer. Those who share a group of `copies` are assigned together."""
        members: dict[str, Take] = {}
        for take in takes:
            if not take.split:
                members[_key(self._name(take))] = take
            elif take.speaker != UNKNOWN_SPEAKER:
                # Their other takes follow them, into train if they are in two.
                key, own = _key(self._name(take)), SPLIT_SPELLINGS[take.split]
                self._official[key] = min(own, self._official.get(key, own), key=SPLITS.index)
        members = {key: take for key, take in members.items() if key not in self._official}
        linked: dict[str, set[str]] = defaultdict(set)
        for original, *others in copies:
            for other in others:
                one, two = _key(self._name(original)), _key(self._name(other))
                if one in members and two in members:
                    linked[one].add(two)
                    linked[two].add(one)
        sexes = Counter(take.sex for take in members.values())
        counts: Counter[str] = Counter()
        by_sex: Counter[tuple[str, str]] = Counter()
        trained: set[str] = set()
        placed: set[str] = set()

        def place(first: str, split: SplitName) -> None:
            keys = [first]
            placed.add(first)
            while keys:
                key = keys.pop()
                take = members[key]
                counts[split] += 1
                by_sex[split, take.sex] += 1
                if split == "train":
                    trained.add(take.speaker)
                if key not in self._assigned:
                    self._assigned[key] = self._name(take), split
                    self._added.append({self._unit: self._name(take), "split": split})
                if split not in self._closed:
                    followers = [o for o in linked.get(key, ()) if o not in placed and not self._settled(o)]
                    placed.update(followers)
                    keys += followers

        order = sorted(members, key=lambda key: digest_of(self._protocol.seed, key))
        for key in order:
            if key not in placed and (split := self._settled(key)):
                place(key, split)
        waiting: dict[str, deque[str]] = defaultdict(deque)
        for key in order:
            if key in placed:
                continue
            if self._unit == "clip" and members[key].speaker not in trained:
                place(key, "train")
            elif self._open:
                waiting[members[key].sex].append(key)
        while left := [sex for sex, keys in waiting.items() if keys]:
            needy = self._neediest(counts)
            scarcest = min(left, key=lambda sex: (by_sex[needy, sex] + 0.5) / sexes[sex])
            if (key := waiting[scarcest].popleft()) not in placed:
                place(key, needy)

    def save(self, dataset_copy: Path) -> None:
        """Add the newcomers to the file, and keep the whole assignment with the dataset."""
        if self._table and self._added and not is_workbook(self._path):
            self._table.append(sorted(self._added, key=lambda row: row[self._unit]))
        for path in {self._path, dataset_copy}:
            if not (self._table and path.resolve() == self._path.resolve()):
                write_table(path, [self._unit, "split"], sorted(self._assigned.values()))

    def _name(self, take: Take) -> str:
        return take.speaker if self._unit == "speaker" else take.copy_of or take.whole_id

    def _settled(self, key: str) -> SplitName | None:
        return self._assigned[key][1] if key in self._assigned else self._fixed.get(key)

    def _neediest(self, counts: Counter[str]) -> SplitName:
        if empty := [split for split in self._open if not counts[split]]:
            return empty[0]
        return min(self._open, key=lambda split: (counts[split] + 0.5) / self._protocol.shares[split])


def _read_splits(path: Path, unit: Unit) -> Table:
    table = read_table(path, [f"{unit}|speaker|clip", "split"])
    if unit not in table.columns:
        other = "clip" if unit == "speaker" else "speaker"
        raise AvirError(
            f"{path} gives each {other} a split, and this needs one for each {unit}. "
            f"Name another file, or give build-splits --split-by {other}."
        )
    return table


def _read_assignments(table: Table, unit: Unit) -> dict[str, tuple[str, SplitName]]:
    assigned: dict[str, tuple[str, SplitName]] = {}
    for line, row in table.rows.items():
        name, split = row[unit], SPLIT_SPELLINGS.get(row["split"].lower())
        if not name or split is None:
            raise table.error(line, f"each row needs a {unit}, and a split that is train, val or test.")
        if (other := assigned.setdefault(_key(name), (name, split))[1]) != split:
            raise table.error(line, f"{name} is in both {other} and {split}. Keep one.")
    return assigned


def _key(name: str) -> str:
    """A spreadsheet drops the leading zeros of a name such as 007."""
    return loosely(name).lstrip("0") if name.isdecimal() else loosely(name)
