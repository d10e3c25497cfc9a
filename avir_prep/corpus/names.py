"""Find takes by the names that people type for them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from avir_prep.corpus import CAPTURE_SUFFIXES, Take
from avir_prep.runtime.files import loosely

_CAPTURE = re.compile(f"({'|'.join(map(re.escape, CAPTURE_SUFFIXES))})$")


class TakeNames:
    """An index of takes by id, and by any whole or part path, with or without its extension."""

    def __init__(self, takes: Sequence[Take], root: Path) -> None:
        self._takes = takes
        self._root_name = loosely(root.resolve().name)
        self._whole: dict[str, list[int]] = defaultdict(list)
        self._ending: dict[str, list[int]] = defaultdict(list)
        self._numbered: dict[str, list[int]] = defaultdict(list)
        self._speakers = {loosely(take.speaker) for take in takes}
        for index, take in enumerate(takes):
            source = PurePosixPath(loosely(take.source))
            spellings = {source, source.with_suffix(""), PurePosixPath(loosely(take.id))}
            endings = {
                "/".join(path.parts[first:]) for path in spellings for first in range(1, len(path.parts))
            }
            for spelling in spellings:
                self._whole[str(spelling)].append(index)
            for ending in endings:
                self._ending[ending].append(index)
            if source.stem.isdecimal():  # A spreadsheet drops the leading zeros of 001.
                self._numbered[source.stem.lstrip("0")].append(index)

    def matching(self, name: str, speaker: str = "") -> list[int]:
        """Give the places of all the takes that `name` could mean."""
        path = str(PurePosixPath(loosely(name)))
        within_root = f"/{path}".rpartition(f"/{self._root_name}/")[2]
        # The name of a sensor's own file also stands for the folder that convert made of it.
        for spelling in path, within_root, _CAPTURE.sub("", within_root):
            if found := self._whole.get(spelling):
                return [index for index in found if self._takes[index].source == name] or found
        found = self._ending.get(_CAPTURE.sub("", path), [])
        if not found and path.isdecimal():
            found = self._numbered.get(path.lstrip("0"), [])
        if loosely(speaker) in self._speakers:  # A bare name never reaches into another speaker's folder.
            return [index for index in found if loosely(self._takes[index].speaker) == loosely(speaker)]
        return found
