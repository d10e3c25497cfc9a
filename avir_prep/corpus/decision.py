"""A reviewer's decision about one take, and what it does to the take."""

from dataclasses import replace
from math import inf
from typing import NamedTuple

from msgspec import structs

from avir_prep.corpus import Take, Word
from avir_protocols.words import spoken_words

REJECTED = "a reviewer rejected it"


RARER_COLUMNS = ["reject_reason", "note_on_take", "trim_start_s", "trim_end_s"]


class Decision(NamedTuple):
    """What a reviewer decided about one take."""

    choice: str = ""
    """This is accept, reject, or empty."""
    text: str = ""
    """What was really said, if the take's own text is wrong."""
    face: int = 0
    """The speaker's face among several, counted from 1 at the left."""
    reason: str = ""
    """Why it was rejected."""
    note: str = ""
    """A remark, which becomes the clip's attribute `note`."""
    trim_s: tuple[float, float] | None = None
    """The span to keep, in seconds from its video's first frame."""

    def over(self, other: "Decision") -> "Decision":
        """Give this decision, with the other's for whatever it leaves open."""
        return other._replace(**{name: own for name, own in self._asdict().items() if own})

    def cells(self) -> dict[str, str]:
        """Give it as a row of the table, but for the columns that say which take it is about."""
        ends = ["" if end == inf else f"{end:.2f}" for end in self.trim_s or (inf, inf)]
        rarer = dict(zip(RARER_COLUMNS, [self.reason, self.note, *ends], strict=True))
        return {"decision": self.choice, "text": self.text, "face": str(self.face or "")} | rarer


def obeying(take: Take, decision: Decision) -> Take:
    """Give the take as the decision leaves it. Word times outlive a correction that only swaps words."""
    if decision.text:
        said = spoken_words(decision.text, take.language)
        words: tuple[Word, ...] = ()
        if len(said) == len(take.words):
            words = tuple(word._replace(word=new) for word, new in zip(take.words, said, strict=True))
        take = replace(take, text=decision.text, words=words, is_corrected=True)
    if decision.face:
        take = replace(take, face=decision.face)
    if decision.note:
        take = replace(take, attributes=tuple((dict(take.attributes) | {"note": decision.note}).items()))
    if decision.trim_s:
        take = _trimmed(take, *decision.trim_s)
    if decision.choice == "reject":
        reason = f"{REJECTED}: {decision.reason}" if decision.reason else REJECTED
        return replace(take, decision="reject", rejection=reason, set_aside=True)
    return replace(take, decision="accept") if decision.choice else take


def _trimmed(take: Take, start_s: float, end_s: float) -> Take:
    """Words that are known to be cut off leave the text too."""
    offset_s = take.part.start_s if take.part else 0
    end_s = take.part.end_s if take.part and end_s == inf else end_s
    words = tuple(
        Word(word, *(round(min(max(offset_s + own_s, start_s), end_s) - start_s, 3) for own_s in span))
        for word, *span in take.words
        if start_s <= offset_s + sum(span) / 2 <= end_s
    )
    text = take.text if len(words) == len(take.words) else " ".join(word.word for word in words)
    if not take.part:
        return replace(take, trim_s=(start_s, end_s), words=words, text=text)
    kind = "given" if take.part.kind == "cue" else take.part.kind
    part = structs.replace(take.part, kind=kind, start_s=start_s, end_s=end_s, speech_s=None, is_trimmed=True)
    return replace(take, part=part, words=words, text=text)
