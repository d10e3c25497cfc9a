"""Turn a long video into the takes of its utterances, by its subtitles or by its word times."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from math import inf

from msgspec import structs

from avir_prep.corpus import Part, Take, part_name, timed_from
from avir_prep.runtime.wording import count
from avir_prep.sources.cues import Cue
from avir_prep.sources.listing import File, Listing
from avir_prep.sources.subtitle_files import SubtitleFiles
from avir_prep.sources.timings import Words
from avir_protocols.languages import UNDETERMINED
from avir_protocols.words import spoken_words

_MOST_OVERLAP_S = 0.7  # Subtitles are often 0.3 s off, either way.
_LONGEST_S, _SHORTEST_S, _PAUSE_KEPT_S = 15, 3, 0.4


class Utterances:
    """Cuts a source's videos by their subtitles, and counts what it finds."""

    def __init__(self, listing: Listing) -> None:
        self._files = SubtitleFiles(listing)
        self._counts: Counter[str] = Counter()
        self._overruled: list[str] = []

    def of(self, take: Take, bare_name: str) -> list[Take]:
        """Give a take for each cue of the video's subtitles, or else the take itself.

        Subtitles outrank a text with no times, but not word times.
        """
        try:
            chosen = None if take.words else self._files.choose(bare_name, take.language)
        except ValueError as error:
            return [replace(take, rejection=take.rejection or str(error))]
        if not (chosen and chosen[1].cues):
            return [take]
        file, subtitles = chosen
        if not take.may_be_cut:
            warning = f"{file.source} was not used, since only a single colour video can be cut"
            return [replace(take, warnings=(*take.warnings, warning))]
        self._counts.update(video=1, cue=len(subtitles.cues))
        self._counts["overlap"] += sum(
            one.end_s > two.start_s + 0.05 for one, two in pairwise(subtitles.cues)
        )
        said = " ".join(cue.text for cue in subtitles.cues)
        if take.text and spoken_words(take.text, UNDETERMINED) != spoken_words(said, UNDETERMINED):
            self._overruled.append(file.source)
        whole = replace(take, language=take.language or subtitles.language, warnings=())
        faults = _faults(subtitles.cues, file)
        return with_distinct_names([_of_cue(whole, *row) for row in zip(subtitles.cues, faults, strict=True)])

    def notes(self) -> list[str]:
        """Say what was found."""
        notes = self._files.notes()
        if counts := self._counts:
            note = f"The subtitles of {count(counts['video'], 'video')} have {count(counts['cue'], 'cue')}."
            overlaps = f" Cues that overlap the next: {counts['overlap']}." if counts["overlap"] else ""
            notes.append(note + overlaps)
        if self._overruled:
            notes.append(
                f"Subtitles outranked the different text of {count(len(self._overruled), 'video')}. "
                f"To use the text instead, move away such files as {self._overruled[0]}."
            )
        return notes


def with_distinct_names(takes: list[Take]) -> list[Take]:
    """Number the parts of one video that start together."""
    seen: Counter[str] = Counter()
    distinct = []
    for take in takes:
        seen[take.id] += 1
        if take.part and seen[take.id] > 1:
            ending = f"-{seen[take.id]}"
            take = replace(
                take, id=take.id + ending, part=structs.replace(take.part, name=take.part.name + ending)
            )
        distinct.append(take)
    return distinct


def cut_at_pauses(take: Take) -> list[Take]:
    """Give a take whose words run long as parts of under 16 s, which is what trainers take."""
    if not take.words or take.words[-1].end_s <= _LONGEST_S:
        return [take]
    runs = list(_runs(take.words))
    middles = [0, *((one[-1].end_s + two[0].start_s) / 2 for one, two in pairwise(runs)), inf]
    parts = []
    for words, (earliest_s, latest_s) in zip(runs, pairwise(middles), strict=True):
        start_s = max(words[0].start_s - _PAUSE_KEPT_S, earliest_s)
        end_s = min(words[-1].end_s + _PAUSE_KEPT_S, latest_s)
        text = " ".join(word.word for word in words)
        part = Part("given", part_name(start_s), start_s, end_s)
        parts.append(take.as_part(part, text=text, words=timed_from(start_s, words)))
    return parts


def _runs(words: Words) -> Iterator[Words]:
    """Cut at the longest pause that leaves neither side very short, and of equal ones at the last."""
    while len(words) > 1 and words[-1].end_s - words[0].start_s > _LONGEST_S:
        choices = [
            (
                min(before.end_s - words[0].start_s, words[-1].end_s - after.start_s) >= _SHORTEST_S,
                round(after.start_s - before.end_s, 2),
                place,
            )
            for place, (before, after) in enumerate(pairwise(words), 1)
            if place == 1 or before.end_s - words[0].start_s <= _LONGEST_S
        ]
        *_, place = max(choices)
        yield words[:place]
        words = words[place:]
    yield words


def _faults(cues: list[Cue], file: File) -> list[str]:
    faults = []
    for cue in cues:
        if not spoken_words(cue.text, UNDETERMINED):
            faults.append(f"its cue in {file.name} is empty, or has no spoken words")
        elif cue.voices > 1:
            faults.append(
                f"its cue in {file.name} has the words of {cue.voices} speakers; give each their own"
            )
        else:
            faults.append("")
    spoken = [place for place, cue in enumerate(cues) if spoken_words(cue.text, UNDETERMINED)]
    for one, two in pairwise(spoken):
        if (seconds := min(cues[one].end_s, cues[two].end_s) - cues[two].start_s) > _MOST_OVERLAP_S:
            faults[one] = faults[two] = (
                f"two cues of {file.name} overlap by {seconds:.1f} s; mend their times"
            )
    return faults


def _of_cue(whole: Take, cue: Cue, fault: str) -> Take:
    start_s = max(cue.start_s, 0)
    part = Part("cue", part_name(start_s), start_s, cue.end_s)
    return whole.as_part(
        part, text=cue.text, words=timed_from(start_s, cue.words), rejection=whole.rejection or fault
    )
