"""List the files under a folder, less what operating systems leave there."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from avir_prep.corpus import WORK_FOLDER
from avir_prep.errors import AvirError
from avir_prep.runtime.files import is_litter, loosely, printable

VIDEO_SUFFIXES = frozenset(
    f".{suffix}"
    for suffix in "3g2 3gp asf avi divx dv f4v flv gif h264 hevc m1v m2t m2ts m2v m4v mkv mod mov "  # noqa: SIM905
    "mp4 mpe mpeg mpg mts mxf nut ogv qt rm rmvb ts vob webm wmv xef y4m".split()
)
_TEXT_SUFFIXES = {".align", ".txt", ".csv", ".json", ".ctm", ".textgrid", ".toml"}


@dataclass(frozen=True)
class File:
    """A file has a path to open it by, and a printable path from the top of the source."""

    path: Path
    relative: PurePosixPath

    @cached_property
    def suffix(self) -> str:
        """Give the extension in lower case, with its dot."""
        return self.relative.suffix.lower()

    @property
    def bare(self) -> str:
        """Give the relative path without its extension."""
        return str(self.relative).removesuffix(self.relative.suffix)


class Listing:
    """A listing holds a source's files, and picks out the videos among them."""

    def __init__(self, root: Path, files: list[File]) -> None:
        self.root = root
        self.files = files
        self.videos = [file for file in files if file.suffix in VIDEO_SUFFIXES]
        self._exact = {str(file.relative): file for file in files}
        self._loose = {loosely(str(file.relative)): file for file in files}

    def find(self, relative: str) -> File | None:
        """Find a file by its exact relative path, or else whatever its case, accent coding or slashes."""
        return self._exact.get(relative) or self._loose.get(loosely(relative))

    def notes(self, used: set[Path]) -> list[str]:
        """Count, for the user, the files that are neither videos, nor text, nor among `used`."""
        known = VIDEO_SUFFIXES | _TEXT_SUFFIXES
        others = Counter(
            file.suffix or "no extension"
            for file in self.files
            if file.suffix not in known and file.path not in used
        )
        kinds = ", ".join(f"{count} {suffix}" for suffix, count in others.most_common())
        return [f"Files that are not videos were passed over: {kinds}."] if others else []


def list_files(root: Path) -> Listing:
    """List the files under `root` in name order, but not hidden ones or those of a built dataset."""
    return Listing(root, list(_walk(root, PurePosixPath(), frozenset())))


def unique_ids(videos: list[File], wanted: list[str]) -> list[str]:
    """Give the wanted ids, but for those that clash, which give way to the video's whole relative path."""
    counts = Counter(map(loosely, wanted))
    paths = {loosely(str(video.relative)) for video in videos}
    return [
        name if counts[loosely(name)] == 1 and loosely(name) not in paths else str(video.relative)
        for video, name in zip(videos, wanted, strict=True)
    ]


def _walk(folder: Path, relative: PurePosixPath, above: frozenset[Path]) -> Iterator[File]:
    real = folder.resolve()
    if real in above:  # A link back to a parent.
        return
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        raise AvirError(f"{folder} cannot be listed ({error.strerror}). Mend that, or move it.") from error
    if any(entry.name == WORK_FOLDER for entry in entries):  # A dataset built inside its own source.
        return
    for entry in entries:
        name = printable(entry.name)
        if name.startswith(".") or is_litter(name):
            continue
        if entry.is_dir():
            yield from _walk(folder / entry.name, relative / name, above | {real})
        elif entry.is_file() or entry.is_symlink():
            yield File(folder / entry.name, relative / name)
