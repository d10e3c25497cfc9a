"""Find the folders of numbered pictures, each of which is a clip."""

import re
from collections import defaultdict
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from avir_prep.sources.listing import File, Listing

_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
_NUMBER = re.compile(r"(\d{6,}\.\d+|\d+)")  # The first is a time in seconds.
_FEWEST, _MOST_CAMERAS = 2, 4

_Frames = list[tuple[float, File]]


class PictureRun(NamedTuple):
    """The frames of one clip, in the order of their numbers."""

    name: str
    """The folder's relative path, and after it the pictures' shared name if the folder has other runs."""
    files: list[File]
    warnings: tuple[str, ...]


def find_picture_runs(listing: Listing) -> list[PictureRun]:
    """List the runs of pictures. Those beside videos are taken for stills, and depth maps are passed over."""
    with_videos = {video.source.rpartition("/")[0] for video in listing.videos}
    alike: dict[tuple[str, ...], list[tuple[list[str], File]]] = defaultdict(list)
    for file in () if listing.is_one_video else listing.files:
        if file.suffix in _SUFFIXES:
            folder, _, stem = file.bare.rpartition("/")
            parts = _NUMBER.split(stem)
            if parts[1:] and folder not in with_videos and "depth" not in stem.lower():
                alike[folder, *parts[::2]].append((parts, file))
    folders: dict[str, dict[str, _Frames]] = defaultdict(lambda: defaultdict(list))
    for (folder, *_), named in alike.items():
        changing = _changing_places([parts for parts, _ in named])
        for parts, file in named:
            shared = "".join(part for place, part in enumerate(parts) if place not in changing)
            folders[folder][shared.strip(" _-.")].append((float(parts[changing[0]]), file))
    runs = []
    for folder, groups in folders.items():
        long_enough = {shared: frames for shared, frames in groups.items() if len(frames) >= _FEWEST}
        for shared, frames in long_enough.items():
            frames.sort(key=lambda frame: frame[0])
            is_alone = len(long_enough) == 1 and folder
            name = folder if is_alone else f"{folder}/{shared or 'pictures'}".removeprefix("/")
            runs.append(PictureRun(name, [file for _, file in frames], _irregularities(frames)))
    return runs


def _changing_places(names: list[list[str]]) -> list[int]:
    """Give the place of the frame's number in these split names, and then of any time that goes with it."""
    values = {place: len({parts[place] for parts in names}) for place in range(1, len(names[0]), 2)}
    if own := [place for place, number in values.items() if number == len(names) > 1]:
        return own
    # The last number is the frame's, unless it has so few values that it is a camera's.
    many = [place for place, number in values.items() if number > _MOST_CAMERAS]
    return many[-1:] or [max(reversed(values), key=values.__getitem__)]


def _irregularities(frames: _Frames) -> tuple[str, ...]:
    steps = [(later - earlier, file) for (earlier, _), (later, file) in pairwise(frames)]
    if median_low(step for step, _ in steps) in (0, 1):  # Otherwise the numbers may be times.
        for step, file in steps:
            if step != 1:
                return (f"its pictures' numbers {'skip' if step else 'repeat'} at {file.name}",)
    return ()
