"""Formats of single pictures."""

from math import ceil, floor

import cv2
import numpy as np

from avir_prep.corpus import FrameFlag, Word
from avir_prep.exporters.base import Exporter, Item
from avir_protocols.names import RESERVED_ON_WINDOWS
from avir_protocols.words import spoken_words

_PAIR_SIDE = 256
_UNFIT = FrameFlag.REPEATED | FrameFlag.FILLED | FrameFlag.DAMAGED
_TILES_ACROSS, _TILE_SIDE = 7, 32


class Pix2Pix(Exporter):
    """IR on the left, and the same moment and region in grey on the right."""

    needs = ("both streams",)

    def write_item(self, item: Item) -> None:
        clip = item.clip
        flags, infrared, colour = (
            clip.read("rgb", "flags") | clip.read("ir", "flags"),
            clip.visible("ir"),
            clip.visible("rgb"),
        )
        for number in np.flatnonzero(flags & _UNFIT == 0):
            grey = cv2.cvtColor(colour[number], cv2.COLOR_RGB2GRAY) if colour.ndim == 4 else colour[number]
            halves = [
                cv2.resize(half, (_PAIR_SIDE, _PAIR_SIDE), interpolation=cv2.INTER_CUBIC)
                for half in (infrared[number], grey)
            ]
            self.write_png(f"{item.label}/{item.name}-{number:05}.png", np.hstack(halves))


class Mosaic(Exporter):
    """Each word's frames, spread evenly over 49 tiles in reading order, in a folder named after the word."""

    needs = ("text",)

    def unwritable(self, item: Item) -> str:
        return "" if item.clip.words or len(item.words.split()) == 1 else "the format needs word times"

    def write_item(self, item: Item) -> None:
        clip, pictures = item.clip, item.pictures
        for number, (word, start_s, end_s) in enumerate(
            clip.words or [Word(clip.text, 0, clip.frame_count / clip.fps)]
        ):
            first = min(floor(start_s * clip.fps + 1e-6), len(pictures) - 1)
            own = pictures[first : max(ceil(end_s * clip.fps - 1e-6), first + 1)]
            small = [
                cv2.resize(picture, (_TILE_SIDE, _TILE_SIDE), interpolation=cv2.INTER_AREA) for picture in own
            ]
            tiles = [small[tile * len(own) // _TILES_ACROSS**2] for tile in range(_TILES_ACROSS**2)]
            rows = [
                np.hstack(tiles[start : start + _TILES_ACROSS])
                for start in range(0, len(tiles), _TILES_ACROSS)
            ]
            self.write_png(f"{item.label}/{_class_name(word)}/{item.name}-{number:02}.png", np.vstack(rows))


def _class_name(word: str) -> str:
    name = "_".join(spoken_words(word))[:60]
    return f"{name}_" if not name or RESERVED_ON_WINDOWS.fullmatch(name) else name
