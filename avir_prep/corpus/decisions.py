"""Reviewers' decisions, which outrank the checks.

A recorded corpus keeps its own. Those about outside corpora share one file in the user's data folder, and
go by each video's name and content, so that they follow a corpus that is moved.
"""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from avir_prep.corpus import Take
from avir_prep.corpus.store import is_recorded_corpus
from avir_prep.runtime.files import loosely, user_data
from avir_prep.runtime.tables import read_table, write_table
from avir_prep.sources.sidecars import one_line
from avir_protocols.words import spoken_words

REJECTED = "a reviewer rejected it"

_NAME = "decisions.csv"
_SPELLINGS = {"": "", "accept": "accept", "accepted": "accept", "reject": "reject", "rejected": "reject"}
_COLUMNS = ["source", "decision", "text", "fingerprint"]
_SAMPLED_BYTES = 2**16

Key = tuple[str, str]
"""A file's name and fingerprint; or for a row with none, as people type them, its path."""


class Decision(NamedTuple):
    choice: str = ""
    """accept, reject, or neither."""
    text: str = ""
    """What was really said, if the take's own text is wrong."""


class Decisions:
    def __init__(self, corpus: Path, named: Path | None = None) -> None:
        self._is_recorded = is_recorded_corpus(corpus)
        self.path = named or (corpus if self._is_recorded else user_data()) / _NAME
        self._is_own = bool(named or self._is_recorded)
        self._read()

    def of(self, take: Take) -> Decision:
        rows = (self._rows.get(key) for key in self._keys(take)) if self._rows else ()
        return next((_decision(row) for row in rows if row), Decision())

    def naming_none_of(self, takes: Iterable[Take]) -> list[str]:
        """Nothing, for the file that all outside corpora share."""
        used = {key for take in takes for key in self._keys(take)} if self._is_own and self._rows else None
        return [] if used is None else [row["source"] for key, row in self._rows.items() if key not in used]

    def change(self, changes: Mapping[Take, Decision]) -> None:
        """Other columns, such as a reviewer's notes, are kept."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path.with_name(f".{self.path.name}.lock")):
            self._read()  # Another reviewer may have added some.
            rows = dict(self._rows)
            for take, (choice, text) in changes.items():
                earlier = [rows.pop(key) for key in self._keys(take) if key in rows]
                own = {
                    "source": take.source,
                    "decision": choice,
                    "text": text,
                    "fingerprint": self._fingerprint(take),
                }
                row = (earlier[0] if earlier else {}) | own
                if any(value for name, value in row.items() if name not in ("source", "fingerprint")):
                    rows[_key(row)] = row
            write_table(
                self.path,
                self._columns,
                ([row.get(name, "") for name in self._columns] for row in rows.values()),
            )
        self._use(rows)

    def forget(self, folder: str) -> None:
        """Delete the decisions about every take under that folder."""
        if self.path.exists():
            table = read_table(self.path, _COLUMNS[:2])
            table.remove(lambda row: loosely(row["source"]).startswith(loosely(folder)))

    def _keys(self, take: Take) -> Iterator[Key]:
        source = loosely(take.source)
        if (name := source.rpartition("/")[2]) in self._fingerprinted:
            yield name, self._fingerprint(take)
        yield source, ""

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
        table = read_table(self.path, _COLUMNS[:2]) if self.path.exists() else None
        self._columns = list(dict.fromkeys([*_COLUMNS, *filter(None, table.columns if table else ())]))
        for line, row in table.rows.items() if table else ():
            assert table
            if row["decision"].lower() not in _SPELLINGS:
                raise table.error(
                    line, f"the decision is {row['decision']!r}. Write accept or reject, or nothing."
                )
            if _decision(rows.setdefault(_key(row), row)) != _decision(row):
                raise table.error(line, f"{row['source']} has another decision above. Keep one.")
        self._use(rows)

    def _use(self, rows: dict[Key, dict[str, str]]) -> None:
        self._rows, self._fingerprinted = rows, {name for name, fingerprint in rows if fingerprint}


def _key(row: dict[str, str]) -> Key:
    source, fingerprint = loosely(row["source"]), row.get("fingerprint", "").lower()
    return source.rpartition("/")[2] if fingerprint else source, fingerprint


def _decision(row: dict[str, str]) -> Decision:
    return Decision(_SPELLINGS[row["decision"].lower()], one_line(row.get("text", "")))


def obeying(take: Take, decision: Decision) -> Take:
    """Word times outlive a correction that only swaps words."""
    if decision.text:
        said = spoken_words(decision.text)
        swapped = (word._replace(word=new) for word, new in zip(take.words, said, strict=True))
        take = replace(take, text=decision.text, words=tuple(swapped) if len(said) == len(take.words) else ())
    if decision.choice == "reject":
        return replace(take, rejection=REJECTED, set_aside=True)
    return replace(take, accepted=True) if decision.choice else take
