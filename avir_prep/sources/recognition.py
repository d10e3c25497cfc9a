"""Recognise a public corpus from a glance at its folders."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from avir_prep.runtime.files import is_litter
from avir_prep.sources.listing import VIDEO_SUFFIXES
from avir_prep.sources.lrs import LRS2_SUBSETS, LRS3_SPLITS
from avir_protocols.protocol import SPLIT_SPELLINGS

_MOST_TRIED = 5
_LRS_NOTES = re.compile(rb"^(Text|Conf|Ref):", re.MULTILINE)


def recognise_layout(root: Path) -> str:
    """Give lrs2, lrs3, lrw or folders. The corpus may be the only folder of videos in `root`."""
    folders = list(_folders(root))
    if layout := _layout_of(folders):
        return layout
    filled = list(islice(filter(_holds_a_video, folders), 2))
    return (len(filled) == 1 and _layout_of(list(_folders(filled[0])))) or "folders"


def _holds_a_video(folder: Path) -> bool:
    names = (name for _, _, own in os.walk(folder) for name in own)
    return any(name[name.rfind(".") :].lower() in VIDEO_SUFFIXES for name in names)


def _layout_of(folders: list[Path]) -> str:
    samples = [video for folder in folders[:_MOST_TRIED] for own in _some(folder) for video in _videos(own)]
    if not samples:
        return ""
    if all(map(_is_of_lrw, samples)):
        return "lrw"
    has_notes = any(map(_has_lrs_notes, samples))
    if not all(
        video.stem.isdecimal() and (has_notes or len(video.stem) == len("00001")) for video in samples
    ):
        return ""
    subsets = {folder.name.lower() for folder in folders if any(map(_videos, _some(folder)))}
    if subsets <= set(LRS2_SUBSETS) and "main" in subsets and (has_notes or "pretrain" in subsets):
        return "lrs2"
    if subsets <= LRS3_SPLITS.keys() and (has_notes or subsets != {"test"}):
        has_lists = any((folder / "train.txt").is_file() for folder in folders[0].resolve().parents[:2])
        return "lrs2" if has_lists and subsets == {"pretrain"} else "lrs3"
    return ""


def _is_of_lrw(video: Path) -> bool:
    word, _, number = video.stem.rpartition("_")
    is_in_place = word == video.parents[1].name and video.parent.name.lower() in SPLIT_SPELLINGS
    # A speaker's name could stand there too, but would hardly be in capitals alone.
    return is_in_place and word.isalpha() and word.isupper() and len(number) == len("00001")


def _has_lrs_notes(video: Path) -> bool:
    with suppress(OSError), video.with_suffix(".txt").open("rb") as file:
        return bool(_LRS_NOTES.search(file.read(4096)))
    return False


def _some(folder: Path) -> Iterator[Path]:
    return islice(_folders(folder), _MOST_TRIED)


def _videos(folder: Path) -> list[Path]:
    found = (Path(entry) for entry in _entries(folder) if entry.name.lower().endswith(".mp4"))
    return list(islice(found, 1))


def _folders(folder: Path) -> Iterator[Path]:
    return (Path(entry) for entry in _entries(folder) if entry.is_dir())


def _entries(folder: Path) -> Iterator[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as entries:  # Listing the source will name the fault.
        yield from (entry for entry in entries if not (entry.name.startswith(".") or is_litter(entry.name)))
