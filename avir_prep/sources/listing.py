"""List the files under a folder, less what operating systems leave there."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath

from avir_prep.corpus import WORK_FOLDER, Take
from avir_prep.errors import AvirError
from avir_prep.runtime.files import is_litter, loosely, printable

VIDEO_SUFFIXES = frozenset(
    f".{suffix}"
    for suffix in "3g2 3gp asf avi bag db3 divx dv f4v flv gif h264 hevc m1v m2t m2ts m2v m4v mkv mod mov "  # noqa: SIM905
    "mp4 mpe mpeg mpg mts mxf nut ogv qt rm rmvb ts vob webm wmv xef y4m".split()
)
_TEXT_SUFFIXES = {".align", ".txt", ".csv", ".json", ".ctm", ".textgrid", ".toml", ".srt", ".vtt", ".xlsx"}


class File:
    """A file of a source. It holds only strings, since a source may have a million."""

    __slots__ = "_path", "bare", "source", "suffix"

    def __init__(self, path: str, source: str) -> None:
        self._path = path
        self.source = source
        """Its printable path from the top of the source, with forward slashes."""
        stem, dot, extension = source.rpartition(".")
        has_suffix = dot and extension and "/" not in extension
        self.bare = stem if has_suffix else source
        """That path without its extension."""
        self.suffix = f".{extension.lower()}" if has_suffix else ""
        """The extension in lower case, with its dot."""

    def __fspath__(self) -> str:
        return self._path

    @property
    def path(self) -> Path:
        """The path to open it by."""
        return Path(self._path)

    @property
    def relative(self) -> PurePosixPath:
        """Its `source`, as a path."""
        return PurePosixPath(self.source)

    @property
    def name(self) -> str:
        """Its own name, with the extension."""
        return self.source.rpartition("/")[2]


class Listing:
    """A listing holds a source's files, and picks out the videos among them."""

    def __init__(self, root: Path, files: list[File]) -> None:
        self.root = root
        self.files = files
        self.videos = [file for file in files if file.suffix in VIDEO_SUFFIXES]
        self.is_one_video = False
        self._exact = {file.source: file for file in files}
        self._suffixes = {file.suffix for file in files}

    @cached_property
    def _loose(self) -> dict[str, File]:
        return {loosely(file.source): file for file in self.files}

    def find(self, relative: str) -> File | None:
        """Find a file by its exact relative path, or else whatever its case, accent coding or slashes."""
        if exact := self._exact.get(relative):
            return exact
        is_possible = relative[relative.rfind(".") :].lower() in self._suffixes
        return self._loose.get(loosely(relative)) if is_possible else None

    def named(self, name: str) -> list[File]:
        """Give the files with that name, in any folder."""
        return [file for file in self.files if file.source.endswith(name) and file.name == name]

    def notes(self, takes: Iterable[Take]) -> list[str]:
        """Count, for the user, the files that are neither videos, nor text, nor part of a take."""
        known = VIDEO_SUFFIXES | _TEXT_SUFFIXES
        unknown = [] if self.is_one_video else [file for file in self.files if file.suffix not in known]
        used = {path for take in takes for path in take.files} if unknown else set()
        others = Counter(file.suffix or "no extension" for file in unknown if file.path not in used)
        kinds = ", ".join(f"{count} {suffix}" for suffix, count in others.most_common())
        return [f"Files that are not videos were passed over: {kinds}."] if others else []


def list_files(root: Path) -> Listing:
    """List the files under `root` in name order, but not hidden ones or those of a built dataset."""
    return Listing(root, list(_walk(root, "", frozenset())))


def list_beside(video: Path) -> Listing:
    """List the files in a video's folder, with it as the only video."""
    beside = sorted(path for path in video.parent.iterdir() if not path.is_dir())
    listing = Listing(video.parent, [File(str(path), printable(path.name)) for path in beside])
    listing.videos, listing.is_one_video = [File(str(video), printable(video.name))], True
    return listing


def unique_ids(videos: list[File], wanted: list[str]) -> list[str]:
    """Give the wanted ids, but for those that clash, which give way to the video's whole relative path."""
    counts = Counter(map(loosely, wanted))
    paths = {loosely(video.source) for video in videos}
    return [
        name if counts[loosely(name)] == 1 and loosely(name) not in paths else video.source
        for video, name in zip(videos, wanted, strict=True)
    ]


def _walk(folder: Path, prefix: str, above: frozenset[Path]) -> Iterator[File]:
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
        name = entry.name if entry.name.isascii() else printable(entry.name)
        if name.startswith(".") or is_litter(name):
            continue
        if entry.is_dir():
            yield from _walk(folder / entry.name, f"{prefix}{name}/", above | {real})
        elif entry.is_file() or entry.is_symlink():
            yield File(entry.path, prefix + name)
