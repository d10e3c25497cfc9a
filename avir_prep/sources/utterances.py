"""Turn a long video into the takes of its utterances, by its subtitles or by its word times."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from math import inf

from msgspec import structs

from avir_prep.corpus import Part, Take, Word, part_name
from avir_prep.runtime.files import loosely
from avir_prep.runtime.wording import count
from avir_prep.sources.listing import File, Listing
from avir_prep.sources.subtitles import Cue, Subtitles, read_subtitles
from avir_prep.sources.timings import Words
from avir_protocols.languages import UNDETERMINED, base_of, language_code
from avir_protocols.words import spoken_words

_FALLING_RANK = ".srt", ".vtt", ".json"  # The first two are the likelier to have been corrected.
_TAGGED = re.compile(r"(.*)\.([a-z]{2})((?:[-_][a-z0-9]{2,4})?)(?:-orig)?")
_MOST_OVERLAP_S = 0.7  # Subtitles are often 0.3 s off, either way.
_LONGEST_S, _SHORTEST_S, _PAUSE_KEPT_S = 15, 3, 0.4


class SubtitleFinder:
    """Finds the subtitles of a source's videos, as NAME.srt or NAME.de.vtt."""

    def __init__(self, listing: Listing) -> None:
        self._files: dict[str, list[tuple[str, File]]] = defaultdict(list)
        self._counts: Counter[str] = Counter()
        files = (file for file in listing.files if file.suffix in _FALLING_RANK)
        for file in sorted(files, key=lambda file: _FALLING_RANK.index(file.suffix)):
            self._files[loosely(file.bare)].append(("", file))
            if tagged := _TAGGED.fullmatch(loosely(file.bare)):
                self._files[tagged[1]].append((_as_code(tagged[2] + tagged[3]) or tagged[2], file))

    def utterances(self, take: Take, bare_name: str) -> list[Take]:
        """Give a take for each cue of the video's subtitles, or else the take itself.

        Subtitles outrank a text with no times, but not word times.
        """
        found = self._files.get(loosely(bare_name)) if self._files else None
        if not found or take.words:
            return [take]
        try:
            file, subtitles = _chosen(found, take.language)
        except ValueError as error:
            return [replace(take, rejection=take.rejection or str(error))]
        if not (file and subtitles.cues):
            return [take]
        if not take.may_be_cut:
            warning = f"{file.source} was not used, since only a single colour video can be cut"
            return [replace(take, warnings=(*take.warnings, warning))]
        self._counts.update(video=1, cue=len(subtitles.cues))
        self._counts["overlap"] += sum(
            one.end_s > two.start_s + 0.05 for one, two in pairwise(subtitles.cues)
        )
        whole = replace(take, language=take.language or subtitles.language, warnings=())
        faults = _faults(subtitles.cues, file)
        return with_distinct_names([_of_cue(whole, *row) for row in zip(subtitles.cues, faults, strict=True)])

    def notes(self) -> list[str]:
        """Say what was found."""
        if not (counts := self._counts):
            return []
        note = f"The subtitles of {count(counts['video'], 'video')} have {count(counts['cue'], 'cue')}."
        return [f"{note} Cues that overlap the next: {counts['overlap']}." if counts["overlap"] else note]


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
        parts.append(take.as_part(part, text=text, words=_from(start_s, words)))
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


def _chosen(found: list[tuple[str, File]], language: str) -> tuple[File | None, Subtitles]:
    """Subtitles in another language than the speech are a translation, and no label."""
    languages = sorted({base_of(tag) for tag, _ in found if tag})
    fitting = [
        (tag, file) for tag, file in found if not (tag and language) or base_of(tag) == base_of(language)
    ]
    if len(languages) > 1 and not language:
        fitting = [(tag, file) for tag, file in fitting if not tag]
    for tag, file in fitting:
        try:
            if subtitles := read_subtitles(file.path):
                return file, subtitles._replace(language=tag or _as_code(subtitles.language))
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise ValueError(f"{file.source} cannot be read ({cause})") from error
    if len(fitting) < len(found):
        raise ValueError(
            f"its subtitles are in {' and '.join(languages)}; name the language that is spoken with "
            "--language, and give it subtitles in that"
        )
    return None, Subtitles([])


def _as_code(language: str) -> str:
    with suppress(ValueError):
        return language_code(language)
    return ""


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
        part, text=cue.text, words=_from(start_s, cue.words), rejection=whole.rejection or fault
    )


def _from(start_s: float, words: Words) -> Words:
    return tuple(
        Word(word, *(round(max(time_s - start_s, 0), 3) for time_s in span)) for word, *span in words
    )
