"""Read the files that speak of all the videos in a folder: transcripts.csv, and a CTM file of word times."""

import re
from collections import defaultdict
from dataclasses import replace
from math import inf
from pathlib import Path
from typing import Any

from avir_prep.corpus import UNKNOWN_SPEAKER, Corpus, Part, Take, part_name
from avir_prep.corpus.names import TakeNames
from avir_prep.errors import AvirError
from avir_prep.runtime.files import loosely, one_line
from avir_prep.runtime.tables import Table, read_table
from avir_prep.runtime.wording import count
from avir_prep.sources.listing import File, Listing
from avir_prep.sources.naming import Fields
from avir_prep.sources.sidecars import with_words
from avir_prep.sources.timings import read_ctm
from avir_prep.sources.utterances import with_distinct_names
from avir_protocols.languages import language_code
from avir_protocols.protocol import SPLIT_SPELLINGS

_FIELDS = {name: name for name in ("text", "speaker", "lighting", "sex", "split", "language")} | {
    "set": "prompt_set"
}
_TIME_COLUMN = re.compile(r"(start|end)(_time)?(_s|_sec|_seconds)?")
_TIME = re.compile(r"(?:(?:(\d+):)?(\d+):)?(\d+(?:[.,]\d*)?|[.,]\d+) ?s?")

Span = tuple[float, float] | None
"""The start and end of a row in seconds, or None if it is about a whole video."""


def find_transcripts(listing: Listing, notes: list[str]) -> File | None:
    """Find the table at the top of a source."""
    plain, workbook = listing.find("transcripts.csv"), listing.find("transcripts.xlsx")
    if plain and workbook:
        notes.append(f"{plain.source} was read, and not {workbook.source}.")
    return plain or workbook


def with_fields(take: Take, fields: Fields) -> Take:
    """Give the take these values. Unknown names become attributes. Raise ValueError for a wrong value."""
    known: dict[str, Any] = {_FIELDS[name]: value for name, value in fields.items() if name in _FIELDS}
    if sex := known.get("sex"):
        known["sex"] = {"f": "female", "m": "male"}.get(sex.lower(), sex.lower())
    if split := known.get("split"):
        if split.lower() not in SPLIT_SPELLINGS:
            raise ValueError(f"the split is {split!r}; write train, val or test")
        known["split"] = SPLIT_SPELLINGS[split.lower()]
    if language := known.get("language"):
        known["language"] = language_code(language)
    others = {name: value for name, value in fields.items() if name not in _FIELDS}
    return replace(take, attributes=tuple((dict(take.attributes) | others).items()), **known)


def apply_transcripts(corpus: Corpus, path: Path, is_one_video: bool) -> set[str]:
    """Give the takes what a table says of them. A row with a start or an end makes a part of its video.

    Returns the sources whose speakers the table has named.
    """
    table = read_table(path, ["file"])
    given, unmatched = _rows_by_take(table, corpus.takes)
    if unmatched and not is_one_video:
        corpus.notes.append(
            f"{path.name} has {count(len(unmatched), 'row')} that match no video, as {unmatched[0]}."
        )
    if "text" not in table.columns:
        corpus.notes.append(f"{path.name} has no column called text, so it gave none.")

    spellings = {loosely(take.speaker): take.speaker for take in corpus.takes}
    renamed: dict[str, set[str]] = defaultdict(set)
    for index, rows in given.items():
        for _, fields in rows.values():
            if speaker := fields.get("speaker"):
                fields["speaker"] = spellings.setdefault(loosely(speaker), speaker)
                renamed[corpus.takes[index].speaker].add(fields["speaker"])
    renamed.pop(UNKNOWN_SPEAKER, None)
    takes, named = [], set()
    for index, whole in enumerate(corpus.takes):
        own = []
        for span, (line, fields) in given.get(index, {None: (0, {})}).items():
            # Or one person would be assigned twice: under the table's name, and under their folder's.
            if "speaker" not in fields and (names := renamed.get(whole.speaker)):
                if len(names) > 1:
                    raise AvirError(
                        f"{path} names several speakers in {whole.speaker}, "
                        f"and none for {whole.source}. Add one."
                    )
                fields = fields | {"speaker": min(names)}
            if "speaker" in fields:
                named.add(whole.source)
            try:
                take = with_fields(whole, fields) if fields else whole
            except ValueError as error:
                raise table.error(line, f"{error}.") from error
            own.append(take.as_part(Part("given", part_name(span[0]), *span)) if span else take)
        takes += with_distinct_names(own)
    corpus.takes = takes
    return named


def _rows_by_take(
    table: Table, takes: list[Take]
) -> tuple[dict[int, dict[Span, tuple[int, Fields]]], list[str]]:
    """Give the line and fields of each take's rows, and describe the rows that match no take."""
    names, unmatched = TakeNames(takes, table.path.parent), []
    time_columns = {match[1]: name for name in table.columns if (match := _TIME_COLUMN.fullmatch(name))}
    if len(time_columns) == 1:  # A start_time alone is the hour of the recording.
        time_columns = {end: name for end, name in time_columns.items() if not name.endswith("_time")}
    given: dict[int, dict[Span, tuple[int, Fields]]] = defaultdict(dict)
    for line, row in table.rows.items():
        matches = names.matching(row["file"], row.get("speaker", ""))
        if not matches:
            unmatched.append(f"{row['file']!r} on line {line}")
            continue
        if len(matches) > 1:
            sources = " or ".join(takes[index].source for index in matches[:3])
            raise table.error(line, f"{row['file']!r} could be {sources}. Write the whole relative path.")
        span = _span(
            table, line, *(row[time_columns[end]] if end in time_columns else "" for end in ("start", "end"))
        )
        fields = {
            column: one_line(cell)
            for column, cell in row.items()
            if cell and column not in ("", "file", *time_columns.values())
        }
        rows = given[matches[0]]
        rows.setdefault(span, (line, fields))
        clash = next(iter(rows.values())) if None in rows else rows[span]
        if clash[1] != fields or (None in rows and len(rows) > 1):
            raise table.error(
                line,
                f"{row['file']!r} is also on line {clash[0]}, and differs. "
                "Keep one, or give each its own start and end.",
            )
    return dict(given), unmatched


def _span(table: Table, line: int, start: str, end: str) -> Span:
    def seconds(cell: str) -> float:
        if not (match := _TIME.fullmatch(cell)):
            raise table.error(line, f"{cell!r} is not a time. Write seconds, as 62.5, or 1:02.5.")
        return 3600 * int(match[1] or 0) + 60 * int(match[2] or 0) + float(match[3].replace(",", "."))

    return (seconds(start or "0"), seconds(end) if end else inf) if start or end else None


def apply_ctm(corpus: Corpus, file: File) -> None:
    """Give the takes their word times from a CTM file of many recordings, unless they have their own."""
    try:
        recordings = read_ctm(file.path)
    except ValueError as error:
        raise AvirError(f"{file.path} cannot be read: {error}.") from error
    places = [index for index, take in enumerate(corpus.takes) if not take.part]
    names, unmatched = TakeNames([corpus.takes[index] for index in places], file.path.parent), []
    for name, words in recordings.items():
        if len(matches := names.matching(name)) > 1:
            raise AvirError(f"{file.path}: {name!r} could be several videos. Write it as SPEAKER/NAME.")
        if not matches:
            unmatched.append(name)
        for index in (places[match] for match in matches):
            if not corpus.takes[index].words:
                corpus.takes[index] = with_words(corpus.takes[index], file, words)
    if unmatched:
        corpus.notes.append(
            f"{file.relative} has {len(unmatched)} recordings that match no video, as {unmatched[0]!r}. "
            "A video that subtitles or a table cut does not count."
        )
