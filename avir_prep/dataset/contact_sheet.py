"""Draw the pictures that show whether the crops are right."""

from collections.abc import Sequence

import cv2
import numpy as np

from avir_landmarks.drawing import AMBER, WHITE, as_rgb, captioned, jpeg, sheet
from avir_landmarks.shape import Image
from avir_prep.corpus import in_turn
from avir_prep.dataset.clip import Clip
from avir_prep.quality.report.page import Film

MOST_CROPS = 120
_TILE_WIDTH = 176
_MOST_FILMS, _FILM_S, _FILM_FPS = 12, 2, 13


def contact_sheet(clips: Sequence[Clip], suspect_ids: set[str]) -> bytes:
    """Give a JPEG of the middle frames of clips from every speaker. Suspect ones are captioned in amber."""
    streams = _streams_of(clips)
    chosen = in_turn(sorted(clips, key=lambda clip: clip.id not in suspect_ids), lambda clip: clip.speaker)
    shown = sorted(chosen[: MOST_CROPS // len(streams)], key=lambda clip: clip.id)
    tiles = []
    for clip in shown:
        (middle,) = _pictures(clip, streams, range(clip.frame_count // 2, clip.frame_count)[:1])
        tiles.append(captioned(middle, clip.id, AMBER if clip.id in suspect_ids else WHITE))
    return sheet(tiles)


def films(clips: Sequence[Clip]) -> list[Film]:
    """Give the middle seconds of a few clips, from as many speakers and lights as can be."""
    streams, found = _streams_of(clips), []
    chosen = in_turn(in_turn(clips, lambda clip: clip.lighting), lambda clip: clip.speaker)[:_MOST_FILMS]
    for clip in sorted(chosen, key=lambda clip: clip.id):
        length = min(max(round(_FILM_S * clip.fps), 1), clip.frame_count)
        start = (clip.frame_count - length) // 2
        frames = range(start, start + length, max(round(clip.fps / _FILM_FPS), 1))
        pictures = _pictures(clip, streams, frames)
        size = pictures[0].shape[1], pictures[0].shape[0]
        found.append(Film(clip.record, jpeg(np.vstack(pictures), 80), size, len(frames), length / clip.fps))
    return found


def _streams_of(clips: Sequence[Clip]) -> list[str]:
    return sorted({stream for clip in clips for stream in clip.streams}, reverse=True)


def _pictures(clip: Clip, streams: list[str], frames: range) -> list[Image]:
    """Give those frames in RGB, with the streams side by side. One that the clip lacks is black."""
    span = slice(frames.start, frames[-1] + 1)
    crops = {stream: clip.visible(stream, span)[:: frames.step] for stream in clip.streams}
    blank = np.zeros_like(crops[clip.streams[0]])
    size = _TILE_WIDTH, min(max(round(_TILE_WIDTH * blank.shape[1] / blank.shape[2]), 1), 2 * _TILE_WIDTH)
    columns = (crops.get(stream, blank) for stream in streams)
    return [np.hstack([as_rgb(cv2.resize(crop, size)) for crop in row]) for row in zip(*columns, strict=True)]
