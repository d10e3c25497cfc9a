"""Read the files that speak of all the videos in a folder: transcripts.csv, and a CTM file of word times."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from avir_prep.corpus import UNKNOWN_SPEAKER, Corpus
from avir_prep.corpus.names import TakeNames
from avir_prep.errors import AvirError
from avir_prep.runtime.files import loosely, one_line
from avir_prep.runtime.tables import read_table
from avir_prep.sources.listing import File
from avir_prep.sources.sidecars import with_words
from avir_prep.sources.timings import read_ctm

_FIELDS = {"text": "text", "speaker": "speaker", "lighting": "lighting", "set": "prompt_set", "sex": "sex"}


def apply_transcripts(corpus: Corpus, path: Path) -> None:
    """Give the takes their text and speakers from transcripts.csv. Its other columns become attributes."""
    table = read_table(path, ["file", "text"])
    names = TakeNames(corpus.takes, path.parent)
    given: dict[int, tuple[int, dict[str, str]]] = {}
    unmatched = []
    for line, row in table.rows.items():
        matches = names.matching(row["file"], row.get("speaker", ""))
        if not matches:
            unmatched.append(f"{row['file']!r} on line {line}")
            continue
        if len(matches) > 1:
            sources = " or ".join(corpus.takes[index].source for index in matches[:3])
            raise table.error(line, f"{row['file']!r} could be {sources}. Write the whole relative path.")
        values = {
            column: one_line(cell) for column, cell in row.items() if column not in ("", "file") and cell
        }
        first_line, first_values = given.setdefault(matches[0], (line, values))
        if first_values != values:
            raise table.error(line, f"{row['file']!r} is also on line {first_line}, and differs. Keep one.")

    spellings: dict[str, str] = {loosely(take.speaker): take.speaker for take in corpus.takes}
    folders = [take.speaker for take in corpus.takes]
    renamed: dict[str, set[str]] = defaultdict(set)
    for index, (_, values) in given.items():
        if sex := values.get("sex"):
            values["sex"] = {"f": "female", "m": "male"}.get(sex.lower(), sex.lower())
        if speaker := values.get("speaker"):
            values["speaker"] = spellings.setdefault(loosely(speaker), speaker)
            renamed[folders[index]].add(values["speaker"])
        take = corpus.takes[index]
        fields = {_FIELDS[column]: value for column, value in values.items() if column in _FIELDS}
        others = {column: value for column, value in values.items() if column not in _FIELDS}
        attributes = tuple((dict(take.attributes) | others).items())
        corpus.takes[index] = replace(take, attributes=attributes, **fields)  # type: ignore[arg-type]
    # Or one person would be assigned twice: under the table's name, and under their folder's.
    for index, take in enumerate(corpus.takes):
        names_given = renamed[folders[index]] if folders[index] != UNKNOWN_SPEAKER else set()
        if names_given and "speaker" not in given.get(index, (0, {}))[1]:
            if len(names_given) > 1:
                raise AvirError(
                    f"{path} names several speakers in {take.speaker}, and none for {take.source}. Add one."
                )
            corpus.takes[index] = replace(take, speaker=min(names_given))
    if unmatched:
        corpus.notes.append(f"{path.name} has {len(unmatched)} rows that match no video, as {unmatched[0]}.")


def apply_ctm(corpus: Corpus, file: File) -> None:
    """Give the takes their word times from a CTM file of many recordings, unless they have their own."""
    try:
        recordings = read_ctm(file.path)
    except ValueError as error:
        raise AvirError(f"{file.path} cannot be read: {error}.") from error
    names, unmatched = TakeNames(corpus.takes, file.path.parent), []
    for name, words in recordings.items():
        if len(matches := names.matching(name)) > 1:
            raise AvirError(f"{file.path}: {name!r} could be several videos. Write it as SPEAKER/NAME.")
        if not matches:
            unmatched.append(name)
        for index in matches:
            if not corpus.takes[index].words:
                corpus.takes[index] = with_words(corpus.takes[index], file, words)
    if unmatched:
        corpus.notes.append(
            f"{file.relative} has {len(unmatched)} recordings that match no video, as {unmatched[0]!r}."
        )
