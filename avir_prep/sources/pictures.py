"""Find the folders of numbered pictures, each of which is a clip."""

import re
from collections import defaultdict
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from avir_prep.sources.listing import File, Listing

_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
_NUMBERED = re.compile(r"(.*?)(\d+)(\D*)")
_FEWEST = 2


class PictureRun(NamedTuple):
    """The frames of one clip, in the order of their numbers."""

    name: str
    """The folder's relative path, and after it the pictures' shared name if the folder has other runs."""
    files: list[File]
    warnings: tuple[str, ...]


def find_picture_runs(listing: Listing) -> list[PictureRun]:
    """List the runs of pictures. Those beside videos are taken for stills, and depth maps are passed over."""
    with_videos = {video.source.rpartition("/")[0] for video in listing.videos}
    folders: dict[str, dict[str, list[tuple[int, File]]]] = defaultdict(lambda: defaultdict(list))
    for file in () if listing.is_one_video else listing.files:
        if file.suffix in _SUFFIXES:
            folder, _, stem = file.bare.rpartition("/")
            if (
                folder not in with_videos
                and (match := _NUMBERED.fullmatch(stem))
                and "depth" not in stem.lower()
            ):
                folders[folder][(match[1] + match[3]).strip(" _-.")].append((int(match[2]), file))
    runs = []
    for folder, groups in folders.items():
        long_enough = {shared: frames for shared, frames in groups.items() if len(frames) >= _FEWEST}
        for shared, frames in long_enough.items():
            frames.sort(key=lambda frame: frame[0])
            is_alone = len(long_enough) == 1 and folder
            name = folder if is_alone else f"{folder}/{shared or 'pictures'}".removeprefix("/")
            runs.append(PictureRun(name, [file for _, file in frames], _irregularities(frames)))
    return runs


def _irregularities(frames: list[tuple[int, File]]) -> tuple[str, ...]:
    steps = [(later - earlier, file) for (earlier, _), (later, file) in pairwise(frames)]
    if median_low(step for step, _ in steps) <= 1:  # Otherwise the numbers may be times.
        for step, file in steps:
            if step != 1:
                return (f"its pictures' numbers {'skip' if step else 'repeat'} at {file.name}",)
    return ()
