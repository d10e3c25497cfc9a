"""Files that speak of all the videos in a folder: transcripts.csv, and a CTM file of word times."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path, PurePosixPath

from avir_prep.corpus import UNKNOWN_SPEAKER, Corpus, Take
from avir_prep.errors import AvirError
from avir_prep.runtime.files import loosely
from avir_prep.runtime.tables import read_table
from avir_prep.sources.listing import File
from avir_prep.sources.sidecars import one_line, with_words
from avir_prep.sources.timings import read_ctm

_FIELDS = {"text": "text", "speaker": "speaker", "lighting": "lighting", "set": "prompt_set", "sex": "sex"}


def apply_transcripts(corpus: Corpus, path: Path) -> None:
    table = read_table(path, ["file", "text"])
    names = _Names(corpus.takes, path.parent)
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
        values = {field: one_line(row[column]) for column, field in _FIELDS.items() if row.get(column)}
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
        corpus.takes[index] = replace(corpus.takes[index], **values)  # type: ignore[arg-type]
    # Or one person would be dealt twice: under the table's name, and under their folder's.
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
    try:
        recordings = read_ctm(file.path)
    except ValueError as error:
        raise AvirError(f"{file.path} cannot be read: {error}.") from error
    names, unmatched = _Names(corpus.takes, file.path.parent), []
    for name, words in recordings.items():
        if len(matches := names.matching(name, "")) > 1:
            raise AvirError(f"{file.path}: {name!r} could be several videos. Write it as SPEAKER/NAME.")
        unmatched += [name] * (not matches)
        for index in matches:
            if not corpus.takes[index].words:
                corpus.takes[index] = with_words(corpus.takes[index], file, words)
    if unmatched:
        corpus.notes.append(
            f"{file.relative} has {len(unmatched)} recordings that match no video, as {unmatched[0]!r}."
        )


class _Names:
    """Finds takes by the ways in which people name a file: a whole or part path, extension or none."""

    def __init__(self, takes: list[Take], root: Path) -> None:
        self._takes = takes
        self._root_name = loosely(root.resolve().name)
        self._whole: dict[str, list[int]] = defaultdict(list)
        self._ending: dict[str, list[int]] = defaultdict(list)
        self._numbered: dict[str, list[int]] = defaultdict(list)
        self._speakers = {loosely(take.speaker) for take in takes}
        for index, take in enumerate(takes):
            source = PurePosixPath(loosely(take.source))
            for spelling in {source, source.with_suffix(""), PurePosixPath(loosely(take.id))}:
                self._whole[str(spelling)].append(index)
                for first in range(1, len(spelling.parts)):
                    self._ending["/".join(spelling.parts[first:])].append(index)
            if source.stem.isdecimal():  # A spreadsheet drops the leading zeros of 001.
                self._numbered[source.stem.lstrip("0")].append(index)

    def matching(self, name: str, speaker: str) -> list[int]:
        path = str(PurePosixPath(loosely(name)))
        within_root = f"/{path}".rpartition(f"/{self._root_name}/")[2]
        # An XEF file's name also stands for the folder that convert made of it.
        for spelling in path, within_root, within_root.removesuffix(".xef"):
            if found := self._whole.get(spelling):
                return [index for index in found if self._takes[index].source == name] or found
        found = self._ending.get(path.removesuffix(".xef")) or self._numbered.get(
            path.lstrip("0") if path.isdecimal() else "-", []
        )
        if loosely(speaker) in self._speakers:  # A bare name never reaches into another speaker's folder.
            return [index for index in found if loosely(self._takes[index].speaker) == loosely(speaker)]
        return found
