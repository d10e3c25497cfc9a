"""A review, with no window: takes in order of need, and decisions that can be undone."""

from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from avir_prep.corpus import NO_CONSENT, Take
from avir_prep.corpus.decisions import Decision, Decisions, obeying
from avir_prep.corpus.store import FINDINGS
from avir_prep.errors import AvirError
from avir_prep.quality.findings import CheckResult, Finding, from_source, gravity_of, unusable
from avir_prep.quality.log import FindingsLog
from avir_prep.runtime.cache import Cache
from avir_prep.sources import read_undecided
from avir_protocols.protocol import Protocol


@dataclass
class ReviewEntry:
    """A prompt with its attempts, or a lone video."""

    attempts: list[Take]
    shown: int

    @property
    def take(self) -> Take:
        return self.attempts[self.shown]


class Review:
    def __init__(self, source: Path, protocol: Protocol, decisions_file: Path | None, cache: Cache) -> None:
        corpus = read_undecided(source, protocol.layout, protocol.pattern)
        self.decisions, self.is_recorded = Decisions(source, decisions_file), corpus.is_recorded
        self.decisions.match(corpus.takes)
        takes = [take for take in corpus.takes if take.rejection != NO_CONSENT]
        if not takes:
            raise AvirError(
                f"No speaker in {source} has their consent on record, so there is nothing to review."
            )
        folders = [source / FINDINGS] * corpus.is_recorded + [cache.findings_folder(source)]
        self._logs = [FindingsLog(folder) for folder in folders if folder]
        self._findings: dict[str, list[Finding]] = {}
        for log in self._logs:
            self._findings |= log.read(map(self.as_corrected, takes))
        groups = [
            list(group)
            for _, group in groupby(takes, attrgetter("prompt_id" if corpus.is_recorded else "source"))
        ]
        self.items = sorted(map(self._item, groups), key=self._urgency, reverse=True)
        self.cursor = 0
        self._undoable: list[tuple[int, int, dict[Take, Decision]]] = []

    @property
    def item(self) -> ReviewEntry:
        return self.items[self.cursor]

    def as_corrected(self, take: Take) -> Take:
        return obeying(take, Decision(text=text)) if (text := self.decisions.of(take).text) else take

    def findings(self, take: Take) -> list[Finding] | None:
        """None if it has not been checked."""
        return [unusable(take.rejection)] if take.rejection else self._findings.get(take.source)

    def note(self, take: Take, inspection: CheckResult, trouble: str) -> None:
        """Whether a lack of sound marks a take out is for `check` to say, which sees them all."""
        earlier = [finding for finding in self._findings.get(take.source, []) if finding.code == "no_sound"]
        faults = filter(None, (trouble, take.overrun(inspection.measures["seconds"])))
        more = [*earlier, *map(from_source, take.warnings), *map(unusable, faults)]
        findings = inspection.plus((), ["no_sound"]).plus(more, ()).findings
        if findings != self._findings.get(take.source):
            self._findings[take.source] = findings
            self._logs[-1].add(take, findings)

    def to_be_built(self, item: ReviewEntry) -> Take | None:
        take = self.decisions.chosen_attempt(item.attempts)
        return take if take and self.decisions.of(take).choice != "reject" else None

    def move(self, rows: int) -> None:
        self.cursor = min(max(self.cursor + rows, 0), len(self.items) - 1)

    def show_attempt(self, step: int) -> None:
        self.item.shown = (self.item.shown + step) % len(self.item.attempts)

    def accept(self) -> None:
        """This attempt, in place of any other."""
        others = [take for take in self.item.attempts if self.decisions.of(take).choice == "accept"]
        self._change({take: {"choice": ""} for take in others} | {self.item.take: {"choice": "accept"}})
        self.move(1)

    def reject(self) -> None:
        self._change({self.item.take: {"choice": "reject"}})
        self.move(1)

    def correct(self, text: str) -> None:
        """An empty text restores the take's own."""
        text = " ".join(text.split())
        self._change({self.item.take: {"text": "" if text == self.item.take.text else text}})

    def undo(self) -> None:
        if self._undoable:
            cursor, shown, before = self._undoable[-1]
            self.decisions.change(before)
            self._undoable.pop()
            self.cursor, self.items[cursor].shown = cursor, shown

    def _change(self, fields: dict[Take, dict[str, str]]) -> None:
        before = {take: self.decisions.of(take) for take in fields}
        self.decisions.change({take: decision._replace(**fields[take]) for take, decision in before.items()})
        self._undoable.append((self.cursor, self.item.shown, before))

    def _item(self, attempts: list[Take]) -> ReviewEntry:
        chosen = self.decisions.chosen_attempt(attempts) if attempts[1:] else None
        return ReviewEntry(attempts, attempts.index(chosen) if chosen else len(attempts) - 1)

    def _urgency(self, item: ReviewEntry) -> tuple[bool, list[tuple[bool, int]], bool]:
        """What is still undecided comes first, so that a review carries on where it stopped."""
        findings = self.findings(item.take)
        return not self.decisions.of(item.take).choice, gravity_of(findings or []), findings is None
