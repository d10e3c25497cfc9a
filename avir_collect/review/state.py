"""Keep the state of a review: the takes in order of need, and decisions that can be undone."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Any

from avir_prep.corpus import NO_CONSENT, Take
from avir_prep.corpus.decision import Decision, obeying
from avir_prep.corpus.decisions import Decisions
from avir_prep.corpus.store import FINDINGS
from avir_prep.errors import AvirError
from avir_prep.pipelines.cutting.known_parts import with_known_parts
from avir_prep.quality.findings import (
    CheckResult,
    Finding,
    from_source,
    gravity_of,
    titles_of,
    unusable,
    verdict_of,
)
from avir_prep.quality.log import FindingsLog
from avir_prep.runtime.cache import Cache
from avir_prep.runtime.files import one_line
from avir_prep.sources import read_undecided
from avir_protocols.protocol import Protocol
from avir_protocols.words import spoken_words, unaccented

_SHORTEST_TRIM_S = 0.2
SHOWN = {
    "All takes": ("fail", "warn", "pass", "unchecked", "accept", "reject"),
    "Undecided": ("fail", "warn", "pass", "unchecked"),
    "Failed": ("fail",),
    "With warnings": ("warn",),
    "Passed": ("pass",),
    "Accepted": ("accept",),
    "Rejected": ("reject",),
}
"""The filters, each with the standings that it lets through."""


@dataclass(eq=False)
class ReviewEntry:
    """An entry is a prompt with its attempts, or a lone video. `shown` indexes the attempt in view."""

    attempts: list[Take]
    shown: int

    @property
    def take(self) -> Take:
        """This is the attempt in view."""
        return self.attempts[self.shown]


class Review:
    """A review lists a corpus's takes, undecided and worst first, and saves each decision at once.

    The takes of speakers whose consent is not on record are left out.
    """

    def __init__(self, source: Path, protocol: Protocol, decisions_file: Path | None, cache: Cache) -> None:
        corpus = read_undecided(source, protocol)
        self.decisions, self.is_recorded = Decisions(source, decisions_file), corpus.is_recorded
        takes = list(with_known_parts(corpus.takes, cache))
        self.decisions.match(takes)
        takes = [take for take in takes if take.rejection != NO_CONSENT]
        if not takes:
            raise AvirError(
                f"No speaker in {source} has their consent on record, so there is nothing to review."
            )
        self._logs: list[FindingsLog] = []
        if corpus.is_recorded:
            self._logs.append(FindingsLog(source / FINDINGS))
        if cached := cache.findings_folder(source):
            self._logs.append(FindingsLog(cached))
        self._findings: dict[str, list[Finding]] = {}
        for log in self._logs:
            self._findings |= log.read(map(self.as_corrected, takes))
        groups = [
            list(group)
            for _, group in groupby(takes, attrgetter("prompt_id" if corpus.is_recorded else "name"))
        ]
        self.entries = sorted(map(self._entry, groups), key=self._urgency, reverse=True)
        self.items = self.entries
        """These are the entries that the search and the filter let through."""
        self.cursor = 0
        self._undoable: list[tuple[ReviewEntry, int, dict[Take, Decision]]] = []

    @property
    def item(self) -> ReviewEntry:
        """This is the entry at the cursor."""
        return self.items[self.cursor]

    def as_corrected(self, take: Take) -> Take:
        """Give the take with the reviewer's text, face and trim, if they gave any."""
        return obeying(take, self.decisions.of(take)._replace(choice=""))

    def findings(self, take: Take) -> list[Finding] | None:
        """Give a take's findings, or None if it has not been checked."""
        return [unusable(take.rejection)] if take.rejection else self._findings.get(take.name)

    def standing(self, take: Take) -> str:
        """Give the reviewer's choice about a take, or else its verdict, or "unchecked"."""
        findings = self.findings(take)
        return self.decisions.of(take).choice or ("unchecked" if findings is None else verdict_of(findings))

    def narrow(self, search: str, shown: str) -> bool:
        """List only the entries that have every word searched for, and pass that filter of `SHOWN`.

        If there are none, the list stays as it is and this gives False.
        """
        words, before = _plain(search).split(), self.item
        items = [
            entry
            for entry in self.entries
            if self.standing(entry.take) in SHOWN[shown]
            and (not words or all(map(self._searched(entry.take).__contains__, words)))
        ]
        if items:
            self.items, self.cursor = items, items.index(before) if before in items else 0
        return bool(items)

    def acceptable(self) -> list[Take]:
        """List the takes in view that can be accepted together: checked, not failed, and undecided."""
        return [
            item.take
            for item in self.items
            if self.standing(item.take) in ("pass", "warn")
            and not any(self.decisions.of(take).choice == "accept" for take in item.attempts)
        ]

    def accept_listed(self) -> None:
        """Accept all that are `acceptable`, as one step to undo."""
        self._change({take: {"choice": "accept", "reason": ""} for take in self.acceptable()})

    def note(self, take: Take, check: CheckResult, trouble: str) -> None:
        """Keep and log the findings from a take's preview. `trouble` is the error in decoding it, if any."""
        # Only avir-prep check sees all the takes, to judge a lack of sound, or a sitting's lag.
        earlier = [
            finding
            for finding in self._findings.get(take.name, [])
            if finding.code == "no_sound" or (finding.code == "out_of_step" and not finding.end_s)
        ]
        faults = filter(None, (trouble, take.overrun(check.measures["seconds"])))
        more = [*earlier, *map(from_source, take.warnings), *map(unusable, faults)]
        findings = check.plus((), ["no_sound"]).plus(more, ()).findings
        if findings != self._findings.get(take.name):
            self._findings[take.name] = findings
            self._logs[-1].add(take, findings)

    def to_be_built(self, item: ReviewEntry) -> Take | None:
        """Give the attempt that a build would take from an entry, or None if it would take none."""
        take = self.decisions.chosen_attempt(item.attempts)
        return take if take and self.decisions.of(take).choice != "reject" else None

    def move(self, rows: int) -> None:
        """Move the cursor by that many entries, stopping at either end."""
        self.cursor = min(max(self.cursor + rows, 0), len(self.items) - 1)

    def show_attempt(self, step: int) -> None:
        """Show a later attempt at the same prompt, or an earlier one if `step` is negative."""
        self.item.shown = (self.item.shown + step) % len(self.item.attempts)

    def accept(self) -> None:
        """Accept the attempt in view, in place of any other, and move on."""
        others = [take for take in self.item.attempts if self.decisions.of(take).choice == "accept"]
        self._change(
            {take: {"choice": ""} for take in others} | {self.item.take: {"choice": "accept", "reason": ""}}
        )
        self.move(1)

    def reject(self, reason: str = "") -> None:
        """Reject the attempt in view, and move on."""
        self._change({self.item.take: {"choice": "reject", "reason": one_line(reason)}})
        self.move(1)

    def correct(self, text: str) -> None:
        """Replace the text of the attempt in view. An empty text restores the take's own."""
        text = " ".join(text.split())
        self._change({self.item.take: {"text": "" if text == self.item.take.text else text}})

    def choose_face(self, place: int) -> None:
        """Make the face at that place from the left the speaker's. 0 leaves the choice to the sound."""
        self._change({self.item.take: {"face": place}})

    def annotate(self, note: str) -> None:
        """Keep a note on the attempt in view."""
        self._change({self.item.take: {"note": one_line(note)}})

    def trim(self, span_s: tuple[float, float], heard: Sequence[tuple[str, float, float]] = ()) -> None:
        """Keep only that span of the attempt in view, in seconds of its video.

        `heard` is its words as the checks timed them. Those that are cut off leave its text.
        """
        if span_s[1] - span_s[0] < _SHORTEST_TRIM_S:
            raise AvirError(f"A trim must leave at least {_SHORTEST_TRIM_S} s. Move the playhead first.")
        kept = [word for word, *times_s in heard if span_s[0] <= sum(times_s) / 2 <= span_s[1]]
        if heard and not kept:
            raise AvirError("That trim would leave no word. Reject the take, or move the playhead.")
        is_cut = len(kept) < len(heard) and not self.as_corrected(self.item.take).words
        self._change({self.item.take: {"trim_s": span_s} | ({"text": " ".join(kept)} if is_cut else {})})

    def untrim(self) -> None:
        """Keep all of the attempt in view, with any words that the trim took from its text."""
        take = self.item.take
        decision, whole = self.decisions.of(take), " ".join(spoken_words(take.text, take.language))
        was_cut = decision.trim_s and f" {decision.text} " in f" {whole} "
        self._change({take: {"trim_s": None, "text": "" if was_cut else decision.text}})

    def undo(self) -> None:
        """Take back the latest decision, and return to its take."""
        if self._undoable:
            entry, shown, before = self._undoable[-1]
            self.decisions.change(before)
            self._undoable.pop()
            if entry not in self.items:
                self.items = self.entries
            self.cursor, entry.shown = self.items.index(entry), shown

    def _searched(self, take: Take) -> str:
        decision, findings = self.decisions.of(take), titles_of(self.findings(take) or [])
        values = (value for _, value in take.attributes)
        own = take.id, decision.text or take.text, decision.reason, decision.note
        return _plain(" ".join([*own, findings, *values]))

    def _change(self, fields: dict[Take, dict[str, Any]]) -> None:
        before = {take: self.decisions.of(take) for take in fields}
        self.decisions.change({take: decision._replace(**fields[take]) for take, decision in before.items()})
        self._undoable.append((self.item, self.item.shown, before))

    def _entry(self, attempts: list[Take]) -> ReviewEntry:
        chosen = self.decisions.chosen_attempt(attempts) if len(attempts) > 1 else None
        return ReviewEntry(attempts, attempts.index(chosen) if chosen else len(attempts) - 1)

    def _urgency(self, item: ReviewEntry) -> tuple[bool, list[tuple[bool, int]], bool]:
        """Rank undecided entries highest, so that a review carries on where it stopped."""
        findings = self.findings(item.take)
        return not self.decisions.of(item.take).choice, gravity_of(findings or []), findings is None


def _plain(text: str) -> str:
    return unaccented(text).casefold()
