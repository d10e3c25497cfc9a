"""Reviewers' decisions, which outrank the checks.

A recorded corpus keeps its own. Those about outside corpora share one file in the user's data folder, and
are tied to each video's content, so that they follow a corpus that is moved.
"""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from avir_prep.corpus import Take
from avir_prep.corpus.store import is_recorded_corpus
from avir_prep.files import loosely, user_data
from avir_prep.sources.sidecars import one_line
from avir_prep.tables import read_table, write_table
from avir_protocols.words import spoken_words

REJECTED = "a reviewer rejected it"

_NAME = "decisions.csv"
_SPELLINGS = {"": "", "accept": "accept", "accepted": "accept", "reject": "reject", "rejected": "reject"}
_SAMPLED_BYTES = 2**16


class Decision(NamedTuple):
    choice: str = ""
    """accept, reject, or neither."""
    text: str = ""
    """What was really said, if the take's own text is wrong."""


class Decisions:
    def __init__(self, corpus: Path, named: Path | None = None) -> None:
        self._is_recorded = is_recorded_corpus(corpus)
        self.path = named or (corpus if self._is_recorded else user_data()) / _NAME
        self.are_own = bool(named or self._is_recorded)
        """Whether the file speaks of this corpus alone."""
        self._rows = self._read()

    def naming_none_of(self, takes: Iterable[Take]) -> list[str]:
        return sorted(self._rows.keys() - {loosely(take.source) for take in takes}) if self._rows else []

    def of(self, take: Take) -> Decision:
        """A row with no fingerprint, as people type them, goes by the path alone."""
        if not (self._rows and (by_content := self._rows.get(loosely(take.source)))):
            return Decision()
        return (by_content.get(self._fingerprint(take)) or by_content.get("") or ("", Decision()))[1]

    def change(self, changes: Mapping[Take, Decision]) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path.with_name(f".{self.path.name}.lock")):
            rows = self._read()  # Another reviewer may have added some.
            for take, decision in changes.items():
                by_content = rows.setdefault(loosely(take.source), {})
                by_content.pop("", None)
                by_content[self._fingerprint(take)] = take.source, decision
            cells = (
                [source, *decision, fingerprint]
                for by_content in rows.values()
                for fingerprint, (source, decision) in by_content.items()
                if any(decision)
            )
            write_table(self.path, ["source", "decision", "text", "fingerprint"], cells)
        self._rows = rows

    def forget(self, folder: str) -> None:
        """Delete the decisions about every take under that folder."""
        if self.path.exists():
            read_table(self.path, ["source", "decision"]).remove(
                lambda row: loosely(row["source"]).startswith(loosely(folder))
            )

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

    def _read(self) -> dict[str, dict[str, tuple[str, Decision]]]:
        """By source and fingerprint."""
        rows: dict[str, dict[str, tuple[str, Decision]]] = {}
        if self.path.exists():
            table = read_table(self.path, ["source", "decision"])
            for line, row in table.rows.items():
                if (choice := _SPELLINGS.get(row["decision"].lower())) is None:
                    raise table.error(
                        line, f"the decision is {row['decision']!r}. Write accept or reject, or nothing."
                    )
                entry = row["source"], Decision(choice, one_line(row.get("text", "")))
                if (
                    rows.setdefault(loosely(row["source"]), {}).setdefault(
                        row.get("fingerprint", "").lower(), entry
                    )[1]
                    != entry[1]
                ):
                    raise table.error(line, f"{row['source']} has another decision above. Keep one.")
        return rows


def obeying(take: Take, decision: Decision) -> Take:
    """Word times outlive a correction that only swaps words."""
    if decision.text:
        said = spoken_words(decision.text)
        swapped = (word._replace(word=new) for word, new in zip(take.words, said, strict=True))
        take = replace(take, text=decision.text, words=tuple(swapped) if len(said) == len(take.words) else ())
    if decision.choice == "reject":
        return replace(take, rejection=REJECTED, set_aside=True)
    return replace(take, accepted=True) if decision.choice else take
