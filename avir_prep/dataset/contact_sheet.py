"""One picture that shows whether the crops are right."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import zip_longest
from math import ceil

import cv2
import numpy as np

from avir_landmarks.shape import Image
from avir_prep.dataset.reader import Clip

MOST_TILES = 120
_TILE_WIDTH = 176
_CAPTION = 18
_MARGIN = 4
_BACKGROUND = 32


def contact_sheet(clips: Sequence[Clip], suspect_ids: set[str]) -> bytes:
    """A JPEG of the middle frames of clips from every speaker. Suspect ones are captioned in amber."""
    tiles = [_tile(clip, clip.id in suspect_ids) for clip in _choose(clips, suspect_ids)]
    columns = min(ceil(len(tiles) ** 0.5 * 1.3), len(tiles), 10)
    tiles += [np.full_like(tiles[0], _BACKGROUND)] * (-len(tiles) % columns)
    sheet = np.vstack([np.hstack(tiles[start : start + columns]) for start in range(0, len(tiles), columns)])
    return cv2.imencode(".jpg", sheet, [cv2.IMWRITE_JPEG_QUALITY, 92])[1].tobytes()


def _choose(clips: Sequence[Clip], suspect_ids: set[str]) -> list[Clip]:
    by_speaker = defaultdict(list)
    for clip in sorted(clips, key=lambda clip: clip.id not in suspect_ids):
        by_speaker[clip.speaker].append(clip)
    in_turn = [clip for one_each in zip_longest(*by_speaker.values()) for clip in one_each if clip]
    return sorted(in_turn[:MOST_TILES], key=lambda clip: clip.id)


def _tile(clip: Clip, suspect: bool) -> Image:
    crop = clip.rgb_frame(clip.frame_count // 2)
    tile = cv2.cvtColor(crop, cv2.COLOR_GRAY2BGR if crop.ndim == 2 else cv2.COLOR_RGB2BGR)
    tile = cv2.resize(tile, (_TILE_WIDTH, round(_TILE_WIDTH * crop.shape[0] / crop.shape[1])))
    tile = cv2.copyMakeBorder(
        tile, _MARGIN, _CAPTION, _MARGIN, _MARGIN, cv2.BORDER_CONSTANT, value=(_BACKGROUND,) * 3
    )
    caption = clip.id if len(clip.id) <= 24 else f"..{clip.id[-22:]}"
    colour = (0, 190, 255) if suspect else (220, 220, 220)
    cv2.putText(
        tile, caption, (_MARGIN, len(tile) - 5), cv2.FONT_HERSHEY_SIMPLEX, 0.4, colour, 1, cv2.LINE_AA
    )
    return tile
