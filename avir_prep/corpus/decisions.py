"""The table of reviewers' decisions, which outrank the checks.

A recorded corpus keeps its own. Those about outside corpora share one file in the user's data folder, and
go by each video's name and content, so that they follow a corpus that is moved. A file that the user names
comes on top of either.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import inf
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from avir_prep.corpus import PART_NAME, Take
from avir_prep.corpus.decision import RARER_COLUMNS, Decision
from avir_prep.corpus.names import TakeNames
from avir_prep.corpus.store import Store, is_recorded_corpus
from avir_prep.errors import AvirError
from avir_prep.runtime.files import loosely, one_line, user_data
from avir_prep.runtime.tables import read_table, write_table
from avir_prep.runtime.wording import count

_NAME = "decisions.csv"
_SPELLINGS = {"": "", "accept": "accept", "accepted": "accept", "reject": "reject", "rejected": "reject"}
_COLUMNS = ["source", "decision", "text", "fingerprint", "face"]
_SAMPLED_BYTES = 2**16
_FARTHEST_MOVE_S = 0.5


class Key(NamedTuple):
    """What a row is about. A row that was typed has its whole name, and no fingerprint."""

    name: str
    fingerprint: str
    part: str
    """The name of a part of that video, or nothing for all of it."""


class Decisions:
    """The decisions about one corpus. Changes are saved in `path`."""

    def __init__(self, corpus: Path, named: Path | None = None) -> None:
        self._corpus, self._is_recorded = corpus, is_recorded_corpus(corpus)
        usual = (corpus if self._is_recorded else user_data()) / _NAME
        self.path = named or usual
        is_usual = self.path.resolve() == usual.resolve()
        self._beneath = None if is_usual else Decisions(corpus)
        self._is_shared = is_usual and not self._is_recorded
        self._typed: dict[str, list[Key]] = {}  # By source, the rows that name a take in some other way.
        self._moved: dict[str, Key] = {}  # By name, the rows about parts that now start a little elsewhere.
        self._read()

    def of(self, take: Take) -> Decision:
        """Give the decision about a take, which is empty if there is none."""
        decision = self._own(take)
        if take.part:  # A rejection or a face holds for all of a video, but only a part has its text.
            whole = self._own(replace(take, part=None))
            choice = "reject" if whole.choice == "reject" else ""
            decision = decision.over(whole._replace(choice=choice, text="", trim_s=None))
        return decision.over(self._beneath.of(take)) if self._beneath else decision

    def match(self, takes: Sequence[Take], *, are_all: bool = True) -> list[str]:
        """Work out which take each typed row means, and give notes for the user.

        If these `are_all` the takes of the corpus, a typed row that means none or several is an error.
        """
        notes = self._beneath.match(takes, are_all=are_all) if self._beneath else []
        self._typed = {}
        if not self._rows:
            return notes
        used = {key[:2] for take in takes for key in self._keys(take)}
        unused = [key for key, row in self._rows.items() if key[:2] not in used and any(_decision(row))]
        is_strict = are_all and not self._is_shared
        if typed := [key for key in unused if not key.fingerprint]:
            self._match_typed(typed, takes, is_strict)
        self._follow(takes)
        if number := sum(any(self._own(take)) or any(self._own(replace(take, part=None))) for take in takes):
            notes.append(f"{count(number, 'take')} had a reviewer's decision, from {self.path}.")
        if is_strict and (stale := [self._rows[key]["source"] for key in unused if key.fingerprint]):
            notes.append(
                f"{self.path} has {count(len(stale), 'decision')} about other videos, as {stale[0]}."
            )
        return notes

    def match_parts(self, takes: Sequence[Take]) -> list[str]:
        """Once the videos are cut, work out which part each row means, and give notes for the user.

        A typed row that names a part which its video lacks is an error.
        """
        notes = self._beneath.match_parts(takes) if self._beneath else []
        for key in self._follow(takes):
            if not (key.fingerprint or self._is_shared):
                raise AvirError(
                    f"{self.path}, line {self._lines[key]}: that video has no part {key.part}. "
                    "Write its id as clips.csv has it, or delete that line."
                )
            notes.append(
                f"The decision about {self._rows[key]['source']} in {self.path} was not applied, since that "
                "video has no such part now. Review it again, and delete that line."
            )
        if number := sum(any(self._own(take)) for take in takes if take.part and take.part.kind == "stretch"):
            notes.append(f"{count(number, 'part')} with no text had a reviewer's decision, from {self.path}.")
        return notes

    def _follow(self, takes: Sequence[Take]) -> list[Key]:
        """Tie each row to its part if that has moved, as retimed subtitles do. Give the rows left over."""
        self._moved = {}
        if not (loose := [key for key, row in self._rows.items() if key.part and any(_decision(row))]):
            return []
        used, undecided = set[Key](), defaultdict[tuple[str, str], list[Take]](list)
        for take in takes:
            keys = list(self._keys(take))
            used.update(keys)
            if take.part or not take.set_aside:
                is_free = take.part and self._rows.keys().isdisjoint(keys)
                for key in (*keys, *self._typed.get(take.source, ())):
                    undecided[key[:2]] += [take] if is_free else []
        left = []
        for key in (key for key in loose if key not in used and key[:2] in undecided):
            moves = {
                take.name: abs(_start_s(take.name) - _start_s(key.part))
                for take in undecided[key[:2]]
                if take.name not in self._moved
            }
            if moves and min(moves.values()) <= _FARTHEST_MOVE_S:
                self._moved[min(moves, key=moves.__getitem__)] = key
            else:
                left.append(key)
        return left

    def change(self, changes: Mapping[Take, Decision]) -> None:
        """Save these decisions. Other columns, such as a reviewer's notes, are kept."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path.with_name(f".{self.path.name}.lock")):
            self._read()  # Another reviewer may have added some.
            rows = dict(self._rows)
            for take, decision in changes.items():
                earlier = [rows.pop(key) for key in self._keys(take) if key in rows]
                own = {"source": take.name, "fingerprint": self._fingerprint(take)} | decision.cells()
                row = (earlier[0] if earlier else {}) | own
                if any(value for name, value in row.items() if name not in ("source", "fingerprint")):
                    rows[_key(row)] = row
            used = (name for name in RARER_COLUMNS if any(row.get(name) for row in rows.values()))
            columns = list(dict.fromkeys([*self._columns, *used]))
            write_table(
                self.path, columns, ([row.get(name, "") for name in columns] for row in rows.values())
            )
        self._use(rows)

    def _own(self, take: Take) -> Decision:
        if self._rows:
            for key in self._keys(take):
                if key in self._rows:
                    return _decision(self._rows[key])
        return Decision()

    def _match_typed(self, keys: list[Key], takes: Sequence[Take], is_strict: bool) -> None:
        if self._is_recorded:  # The id that a dataset shows means the attempt that it would build.
            takes = self._with_prompt_ids(takes)
        videos = {(take.whole_id, take.source): replace(take, id=take.whole_id, part=None) for take in takes}
        takes = list(videos.values())
        names = TakeNames(takes, self._corpus)
        for key in keys:
            row = self._rows[key]
            name = row["source"][: len(row["source"]) - len(key.part)]
            meant = {
                takes[index].source: takes[index] for index in names.matching(name, row.get("speaker", ""))
            }
            place = f"{self.path}, line {self._lines[key]}: {row['source']!r}"
            if len(meant) == 1:
                (take,) = meant.values()
                earlier = (self._rows.get(own) for own in self._keys(take, key.part))
                if any(
                    other and any(_decision(other)) and _decision(other) != _decision(row)
                    for other in earlier
                ):
                    raise AvirError(f"{place} has another decision on another line. Keep one.")
                self._typed.setdefault(take.source, []).append(key)
            elif is_strict and meant:
                raise AvirError(f"{place} could be {' or '.join(list(meant)[:3])}. Write the whole path.")
            elif is_strict and not self._is_withdrawn(row["source"]):
                raise AvirError(
                    f"{place} matches no take in {self._corpus}. "
                    "Write its id or source as clips.csv has them, or delete that line."
                )

    def _with_prompt_ids(self, attempts: Sequence[Take]) -> list[Take]:
        by_prompt: dict[str, list[Take]] = {}
        for attempt in attempts:
            by_prompt.setdefault(attempt.prompt_id, []).append(attempt)
        chosen = {prompt: self.chosen_attempt(own) or own[-1] for prompt, own in by_prompt.items()}
        return [*attempts, *(replace(take, id=prompt) for prompt, take in chosen.items())]

    def chosen_attempt(self, attempts: Sequence[Take]) -> Take | None:
        """Give the attempt at a prompt that a reviewer accepted, or else the last complete one."""
        for take in reversed(attempts):
            if take.may_be_accepted and self.of(take).choice == "accept":
                return take
        return next((take for take in reversed(attempts) if not take.rejection), None)

    def _is_withdrawn(self, name: str) -> bool:
        if not self._is_recorded:
            return False
        store = Store(self._corpus)
        return any(
            names_speaker(name, speaker) and store.has_withdrawn(speaker) for speaker in store.speaker_ids()
        )

    def _keys(self, take: Take, part: str = "") -> Iterator[Key]:
        source, part = loosely(take.source), take.part.name if take.part else part
        if (name := source.rpartition("/")[2]) in self._fingerprinted:
            yield Key(name, self._fingerprint(take), part)
        yield Key(source, "", part)
        yield from (key for key in self._typed.get(take.source, ()) if key.part == part)
        if take.name in self._moved:
            yield self._moved[take.name]

    def _fingerprint(self, take: Take) -> str:
        if self._is_recorded:  # Its takes never change.
            return ""
        try:
            with take.video.open("rb") as file:
                size = file.seek(0, 2)
                file.seek(size // 2)
                # The x keeps a spreadsheet from reading it as a number.
                return "x" + hashlib.sha256(file.read(_SAMPLED_BYTES) + str(size).encode()).hexdigest()[:15]
        except OSError:
            return "unreadable"

    def _read(self) -> None:
        rows: dict[Key, dict[str, str]] = {}
        self._columns, self._lines = _COLUMNS, dict[Key, int]()
        if self.path.exists():
            table = read_table(self.path, _COLUMNS[:2])
            self._columns = list(dict.fromkeys([*_COLUMNS, *filter(None, table.columns)]))
            for line, row in table.rows.items():
                if row["decision"].lower() not in _SPELLINGS:
                    fault = f"the decision is {row['decision']!r}. Write accept or reject, or nothing."
                    raise table.error(line, fault)
                if not re.fullmatch(r"([1-9](\.0)?)?", row.get("face", "")):
                    fault = (
                        f"the face is {row['face']!r}. Write its place from the left, such as 2, or nothing."
                    )
                    raise table.error(line, fault)
                try:
                    _trim_s(row)
                except ValueError:
                    fault = "write the trim's start and a later end in seconds, such as 0.5 and 2.75."
                    raise table.error(line, fault) from None
                if _decision(rows.setdefault(_key(row), row)) != _decision(row):
                    raise table.error(line, f"{row['source']} has another decision above. Keep one.")
                self._lines.setdefault(_key(row), line)
        self._use(rows)

    def _use(self, rows: dict[Key, dict[str, str]]) -> None:
        self._rows = rows
        self._fingerprinted = {key.name for key in rows if key.fingerprint}


def forget_decisions(corpus: Path, speaker: str) -> None:
    """Delete a recorded corpus's decisions about a speaker's takes, whether or not the others are sound."""
    if (corpus / _NAME).exists():
        read_table(corpus / _NAME, _COLUMNS[:1]).remove(
            lambda row: (
                names_speaker(row["source"], speaker) or loosely(row.get("speaker", "")) == loosely(speaker)
            )
        )


def names_speaker(name: str, speaker: str) -> bool:
    """Tell whether the path or id of a recorded take is one of that speaker's."""
    within_takes = f"/{loosely(name).removeprefix('./')}".rpartition("/takes/")[2]
    return within_takes.lstrip("/").startswith(f"{loosely(speaker)}/")


def _trim_s(row: dict[str, str]) -> tuple[float, float] | None:
    start, end = (row.get(name, "").replace(",", ".") for name in RARER_COLUMNS[-2:])
    span_s = float(start or 0), float(end or inf)
    if not 0 <= span_s[0] < span_s[1]:
        raise ValueError
    return span_s if start or end else None


def _start_s(part_name: str) -> float:
    return float(re.findall(r"\d+\.\d\d", part_name)[-1])


def _key(row: dict[str, str]) -> Key:
    source, fingerprint = loosely(row["source"]), row.get("fingerprint", "").lower()
    part = match[0] if (match := PART_NAME.search(source)) else ""
    source = source.removesuffix(part)
    return Key(source.rpartition("/")[2] if fingerprint else source, fingerprint, part)


def _decision(row: dict[str, str]) -> Decision:
    text, reason, note = (one_line(row.get(name, "")) for name in ("text", *RARER_COLUMNS[:2]))
    face = int(float(row.get("face") or 0))
    return Decision(_SPELLINGS[row["decision"].lower()], text, face, reason, note, _trim_s(row))
