"""Track which of a speaker's prompts are done, under each lighting condition."""

from collections import defaultdict
from enum import Enum
from typing import NamedTuple

from avir_prep.corpus import Take
from avir_prep.corpus.decision import REJECTED
from avir_prep.corpus.decisions import Decisions
from avir_prep.corpus.records import Speaker, TakeRecord
from avir_prep.corpus.store import FINDINGS, Store
from avir_prep.errors import AvirError
from avir_prep.quality.findings import Finding, unusable, verdict_of
from avir_prep.quality.log import FindingsLog
from avir_prep.sources.recorded import recorded_take
from avir_protocols.cues import cues_in
from avir_protocols.script import Lighting, Prompt, Script
from avir_protocols.words import spoken_words


class Slot(NamedTuple):
    """A slot is one prompt under one lighting condition. It may take several attempts to fill."""

    lighting: Lighting
    prompt: Prompt


class Mark(Enum):
    """A mark is the state of a slot. Its value is what the grid's tooltip says."""

    MISSING = "to do"
    SAVING = "saving"
    SAVED = "saved"
    WARNED = "saved, with warnings"
    FAILED = "saved, but failed"
    INTERRUPTED = "interrupted"
    SKIPPED = "skipped"


_MARKS = {"pass": Mark.SAVED, "warn": Mark.WARNED, "fail": Mark.FAILED}


def take_of(store: Store, record: TakeRecord, language: str) -> Take:
    """Describe a recorded take as the checks and the build know it."""
    return recorded_take(store.folder_of(record), record, language)


class Progress:
    """This holds a speaker's slots, numbered in recording order, with a mark for each.

    It starts from the takes, findings and decisions in the corpus. AvirError is raised if the script has
    changed the words of a prompt that was already recorded.
    """

    def __init__(self, store: Store, script: Script, speaker: Speaker) -> None:
        ids = [lighting.id for lighting in script.lighting]
        first = ids.index(speaker.first_lighting) if speaker.first_lighting in ids else 0
        self.lightings, self.prompts = script.lighting[first:] + script.lighting[:first], script.prompts()
        self.language = script.spoken_language()
        self.cues, self._store = cues_in(self.language, script.cues), store
        self.slots = [
            Slot(lighting, prompt)
            for lighting in self.lightings
            for prompt in script.in_order(self.prompts, speaker.id, lighting.id)
        ]
        self._numbers = {(slot.lighting.id, slot.prompt.id): n for n, slot in enumerate(self.slots)}
        self.marks = [Mark.MISSING] * len(self.slots)
        self._attempts: dict[int, int] = defaultdict(int)
        self._kept: dict[int, Mark] = {}
        self.findings: dict[int, list[Finding]] = {}
        """By slot, these are the findings of the last complete attempt, if it has been checked."""
        for key in store.skipped(speaker.id) & self._numbers.keys():
            self.marks[self._numbers[key]] = Mark.SKIPPED
        takes = {take_of(store, record, self.language): record for record in store.takes(speaker.id)}
        known = FindingsLog(store.root / FINDINGS).read(takes)
        self.decisions = decisions = Decisions(store.root)
        decisions.match(list(takes), are_all=False)
        self.accepted: dict[Take, int] = {}
        """This maps each attempt that a reviewer accepted to its slot's number."""
        for files, take in takes.items():
            if (number := self._numbers.get((take.lighting, take.prompt.id))) is None:
                continue
            now = self.slots[number].prompt.say
            if spoken_words(take.prompt.text(self.language), self.language) != spoken_words(
                now, self.language
            ):
                raise AvirError(
                    f'{speaker.id} recorded {take.prompt.id} as "{take.prompt.say}", '
                    f'and the script {script.name} has "{now}" there. '
                    "Use the earlier script, or put new prompts at the end of a set."
                )
            self.note(take)
            if choice := decisions.of(files).choice:
                if choice == "accept":
                    self.accepted[files] = number
                    self.judge(take, [])
                elif take.status == "complete":
                    self.judge(take, [unusable(REJECTED)])
            elif files.name in known:
                self.judge(take, known[files.name])

    def begin(self, number: int) -> int:
        """Count a new attempt at a slot, and give the attempt's number, from 1."""
        self._attempts[number] += 1
        return self._attempts[number]

    def number_of(self, take: TakeRecord) -> int:
        """Give the number of the slot that a take is an attempt at."""
        return self._numbers[take.lighting, take.prompt.id]

    def note(self, take: TakeRecord) -> None:
        """Mark a slot after an attempt is saved. One that is not complete leaves an earlier one standing."""
        number = self.number_of(take)
        self._attempts[number] = max(self._attempts[number], take.attempt)
        if take.status == "complete":
            dropped = any(counts.dropped for counts in take.streams.values())
            self._kept[number] = Mark.WARNED if dropped else Mark.SAVED
            self.findings.pop(number, None)
        if number in self._kept:
            self.marks[number] = self._kept[number]
        elif self.marks[number] is not Mark.SKIPPED:
            self.marks[number] = Mark.INTERRUPTED if take.status == "interrupted" else Mark.MISSING

    def judge(self, take: TakeRecord, findings: list[Finding]) -> None:
        """Keep a take's findings, and mark its slot with their verdict."""
        number = self.number_of(take)
        self.findings[number], self._kept[number] = findings, _MARKS[verdict_of(findings)]
        if self.marks[number] is not Mark.SAVING:
            self.marks[number] = self._kept[number]

    def supersede(self, take: TakeRecord) -> None:
        """Withdraw a reviewer's acceptance of an earlier attempt, so that a build takes this new one."""
        if earlier := [files for files, number in self.accepted.items() if number == self.number_of(take)]:
            self.decisions.change({files: self.decisions.of(files)._replace(choice="") for files in earlier})

    def note_on(self, take: TakeRecord) -> str:
        """Give the note that somebody has made on a take, if any."""
        return self.decisions.of(take_of(self._store, take, self.language)).note

    def annotate(self, take: TakeRecord, note: str) -> None:
        """Keep a note on a take, in place of any earlier one."""
        files = take_of(self._store, take, self.language)
        self.decisions.change({files: self.decisions.of(files)._replace(note=" ".join(note.split()))})

    def to_redo(self, lighting: str | None) -> list[int]:
        """List the flagged slots under that lighting, or under any if it is None. Failures come first."""
        flagged = (
            n for mark in (Mark.FAILED, Mark.WARNED) for n, own in enumerate(self.marks) if own is mark
        )
        return [number for number in flagged if lighting in (None, self.slots[number].lighting.id)]

    def skip(self, number: int) -> None:
        """Mark a slot as skipped, unless it already has a take."""
        if self.marks[number] in (Mark.MISSING, Mark.INTERRUPTED):
            self.marks[number] = Mark.SKIPPED

    @property
    def saved(self) -> int:
        """This counts the slots that have a complete or accepted attempt."""
        return len(self._kept)

    def next_to_do(self, after: int = -1) -> int | None:
        """Give the next slot that needs a take, or None if none does.

        Slots under the same lighting come first, so that the lamps change as seldom as they can.
        """
        size = len(self.prompts)
        start = max(after, 0) // size * size
        order = [*range(after + 1, start + size), *range(start, len(self.slots)), *range(start)]
        return next((n for n in order if self.marks[n] in (Mark.MISSING, Mark.INTERRUPTED)), None)
