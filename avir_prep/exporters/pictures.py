"""Export the formats that are made of single pictures."""

import re
from math import ceil, floor

import cv2
import numpy as np
from numpy.typing import NDArray

from avir_landmarks.shape import Image
from avir_prep.corpus import FrameFlag, Word
from avir_prep.dataset.clip import Clip
from avir_prep.exporters.base import Exporter, ExportItem
from avir_protocols.names import RESERVED_ON_WINDOWS
from avir_protocols.words import spoken_words

_PAIR_SIDE = 256
_UNFIT = FrameFlag.REPEATED | FrameFlag.FILLED | FrameFlag.DAMAGED | FrameFlag.BLANK
_TILES_ACROSS, _TILE_SIDE = 7, 32


class Pix2Pix(Exporter):
    """This exporter writes pairs: IR on the left, and the same moment and region in grey on the right."""

    needs = ("both streams",)

    def unwritable(self, item: ExportItem) -> str:
        """Say so if no frame is fit to learn from."""
        return "" if _fit_frames(item.clip).any() else "all its frames are blank, repeated, filled or damaged"

    def write_item(self, item: ExportItem) -> None:
        """Write a picture for each frame that is fit to learn from."""
        clip = item.clip
        frames = zip(_fit_frames(clip), clip.pictures("ir"), clip.pictures("rgb"), strict=True)
        for number, (is_fit, infrared, colour) in enumerate(frames):
            if is_fit:
                grey = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY) if colour.ndim == 3 else colour
                halves = [
                    cv2.resize(half, (_PAIR_SIDE, _PAIR_SIDE), interpolation=cv2.INTER_CUBIC)
                    for half in (infrared, grey)
                ]
                self.write_png(f"{item.label}/{item.name}-{number:05}.png", np.hstack(halves))


def _fit_frames(clip: Clip) -> NDArray[np.bool_]:
    return np.asarray((clip.read("rgb", "flags") | clip.read("ir", "flags")) & _UNFIT == 0)


class Mosaic(Exporter):
    """This exporter writes one picture for each word, in a folder named after the word.

    The word's frames are spread evenly over 49 tiles, in reading order.
    """

    needs = ("text",)

    def unwritable(self, item: ExportItem) -> str:
        """Say so if the clip has several words and no times for them."""
        return "" if item.clip.words or len(item.words.split()) == 1 else "the format needs word times"

    def write_item(self, item: ExportItem) -> None:
        """Write a mosaic for each word of the clip."""
        clip = item.clip
        words = clip.words or [Word(clip.text, 0, clip.frame_count / clip.fps)]
        for number, (word, start_s, end_s) in enumerate(words):
            first = min(floor(start_s * clip.fps + 1e-6), clip.frame_count - 1)
            stop = min(max(ceil(end_s * clip.fps - 1e-6), first + 1), clip.frame_count)
            frames = [first + tile * (stop - first) // _TILES_ACROSS**2 for tile in range(_TILES_ACROSS**2)]
            small = {frame: _tile(item, frame) for frame in set(frames)}
            tiles = [small[frame] for frame in frames]
            rows = [
                np.hstack(tiles[start : start + _TILES_ACROSS])
                for start in range(0, len(tiles), _TILES_ACROSS)
            ]
            self.write_png(
                f"{item.label}/{_class_name(word, clip.language)}/{item.name}-{number:02}.png",
                np.vstack(rows),
            )


def _tile(item: ExportItem, frame: int) -> Image:
    (picture,) = item.clip.visible(item.stream, slice(frame, frame + 1))
    return np.asarray(cv2.resize(picture, (_TILE_SIDE, _TILE_SIDE), interpolation=cv2.INTER_AREA))


def _class_name(word: str, language: str) -> str:
    name = re.sub(r"[ /:.]", "_", " ".join(spoken_words(word, language)))[:60]
    return f"{name}_" if not name or RESERVED_ON_WINDOWS.fullmatch(name) else name
