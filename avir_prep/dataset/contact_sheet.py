"""Draw one picture that shows whether the crops are right."""

from collections.abc import Sequence

import cv2
import numpy as np

from avir_landmarks.drawing import AMBER, WHITE, as_rgb, captioned, sheet
from avir_landmarks.shape import Image
from avir_prep.corpus import in_turn
from avir_prep.dataset.clip import Clip

MOST_CROPS = 120
_TILE_WIDTH = 176


def contact_sheet(clips: Sequence[Clip], suspect_ids: set[str]) -> bytes:
    """Give a JPEG of the middle frames of clips from every speaker. Suspect ones are captioned in amber."""
    streams = sorted({stream for clip in clips for stream in clip.streams}, reverse=True)
    chosen = in_turn(sorted(clips, key=lambda clip: clip.id not in suspect_ids), lambda clip: clip.speaker)
    shown = sorted(chosen[: MOST_CROPS // len(streams)], key=lambda clip: clip.id)
    return sheet(
        [
            captioned(_crops(clip, streams), clip.id, AMBER if clip.id in suspect_ids else WHITE)
            for clip in shown
        ]
    )


def _crops(clip: Clip, streams: list[str]) -> Image:
    middle = clip.frame_count // 2
    crops = {stream: as_rgb(clip.visible(stream, slice(middle, middle + 1))[0]) for stream in clip.streams}
    blank = np.zeros_like(crops[clip.streams[0]])
    size = _TILE_WIDTH, max(round(_TILE_WIDTH * blank.shape[0] / blank.shape[1]), 1)
    return np.hstack([cv2.resize(crops.get(stream, blank), size) for stream in streams])
