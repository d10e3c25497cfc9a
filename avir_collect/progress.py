"""Which of a speaker's prompts are done, under each lighting condition."""

from collections import defaultdict
from enum import Enum
from typing import NamedTuple

from avir_prep.corpus import Take
from avir_prep.corpus.decisions import REJECTED, Decisions
from avir_prep.corpus.records import Speaker, TakeRecord
from avir_prep.corpus.store import FINDINGS, Store
from avir_prep.errors import AvirError
from avir_prep.quality.findings import Finding, unusable, verdict_of
from avir_prep.quality.log import FindingsLog
from avir_prep.sources.recorded import recorded_take
from avir_protocols.script import Lighting, Prompt, Script


class Slot(NamedTuple):
    lighting: Lighting
    prompt: Prompt


class Mark(Enum):
    MISSING = "to do"
    SAVING = "saving"
    SAVED = "saved"
    WARNED = "saved, with warnings"
    FAILED = "saved, but failed"
    INTERRUPTED = "interrupted"
    SKIPPED = "skipped"


_MARKS = {"pass": Mark.SAVED, "warn": Mark.WARNED, "fail": Mark.FAILED}


def take_of(store: Store, record: TakeRecord) -> Take:
    return recorded_take(store.folder_of(record), record)


class Progress:
    """Slots are numbered in recording order."""

    def __init__(self, store: Store, script: Script, speaker: Speaker) -> None:
        ids = [lighting.id for lighting in script.lighting]
        first = ids.index(speaker.first_lighting) if speaker.first_lighting in ids else 0
        self.lightings, self.prompts = script.lighting[first:] + script.lighting[:first], script.prompts()
        self.slots = [Slot(lighting, prompt) for lighting in self.lightings for prompt in self.prompts]
        self._numbers = {(slot.lighting.id, slot.prompt.id): n for n, slot in enumerate(self.slots)}
        self.marks = [Mark.MISSING] * len(self.slots)
        self._attempts: dict[int, int] = defaultdict(int)
        self._kept: dict[int, Mark] = {}
        self.findings: dict[int, list[Finding]] = {}
        """Of the last complete attempt, where it has been checked."""
        for key in store.skipped(speaker.id) & self._numbers.keys():
            self.marks[self._numbers[key]] = Mark.SKIPPED
        takes = {take_of(store, record): record for record in store.takes(speaker.id)}
        known = FindingsLog(store.root / FINDINGS).read(takes)
        self.decisions = decisions = Decisions(store.root)
        decisions.match(list(takes), are_all=False)
        self.accepted: dict[Take, int] = {}
        """Attempts that a reviewer chose, with their slots."""
        for files, take in takes.items():
            if (number := self._numbers.get((take.lighting, take.prompt.id))) is None:
                continue
            if take.prompt.spoken != (now := self.slots[number].prompt.spoken):
                raise AvirError(
                    f'{speaker.id} recorded {take.prompt.id} as "{take.prompt.say}", '
                    f'and the script {script.name} has "{now}" there. '
                    "Use the earlier script, or put new prompts at the end of a set."
                )
            self.note(take)
            if choice := decisions.of(files).choice:
                self.accepted |= {files: number} if choice == "accept" else {}
                if choice == "accept" or take.status == "complete":
                    self.judge(take, [] if choice == "accept" else [unusable(REJECTED)])
            elif files.source in known:
                self.judge(take, known[files.source])

    def begin(self, number: int) -> int:
        """The number of a new attempt."""
        self._attempts[number] += 1
        return self._attempts[number]

    def number_of(self, take: TakeRecord) -> int:
        return self._numbers[take.lighting, take.prompt.id]

    def note(self, take: TakeRecord) -> None:
        number = self.number_of(take)
        self._attempts[number] = max(self._attempts[number], take.attempt)
        if take.status == "complete":
            dropped = any(counts.dropped for counts in take.streams.values())
            self._kept[number] = Mark.WARNED if dropped else Mark.SAVED
            self.findings.pop(number, None)
        failed = Mark.INTERRUPTED if take.status == "interrupted" else Mark.MISSING
        self.marks[number] = self._kept.get(
            number, Mark.SKIPPED if self.marks[number] is Mark.SKIPPED else failed
        )

    def judge(self, take: TakeRecord, findings: list[Finding]) -> None:
        number = self.number_of(take)
        self.findings[number], self._kept[number] = findings, _MARKS[verdict_of(findings)]
        if self.marks[number] is not Mark.SAVING:
            self.marks[number] = self._kept[number]

    def supersede(self, take: TakeRecord) -> None:
        """Or a build would go on taking the attempt that was accepted before this one."""
        if earlier := [files for files, number in self.accepted.items() if number == self.number_of(take)]:
            self.decisions.change({files: self.decisions.of(files)._replace(choice="") for files in earlier})

    def to_redo(self, lighting: str | None) -> list[int]:
        """Under that lighting, or under any. Failures come first."""
        flagged = (
            n for mark in (Mark.FAILED, Mark.WARNED) for n, own in enumerate(self.marks) if own is mark
        )
        return [number for number in flagged if lighting in (None, self.slots[number].lighting.id)]

    def skip(self, number: int) -> None:
        if self.marks[number] in (Mark.MISSING, Mark.INTERRUPTED):
            self.marks[number] = Mark.SKIPPED

    @property
    def saved(self) -> int:
        return len(self._kept)

    def next_to_do(self, after: int = -1) -> int | None:
        """Under the same lighting first, so that the lamps change as seldom as they can."""
        size = len(self.prompts)
        start = max(after, 0) // size * size
        order = [*range(after + 1, start + size), *range(start, len(self.slots)), *range(start)]
        return next((n for n in order if self.marks[n] in (Mark.MISSING, Mark.INTERRUPTED)), None)
