"""Join clips of different lengths into a batch for training."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from avir_prep.corpus import PICTURES
from avir_prep.dataset.clip import Clip


def collate(clips: Sequence[Clip]) -> dict[str, Any]:
    """Pad B clips with zeros to the longest, T frames, and stack them, as a DataLoader's `collate_fn`.

    The batch has lists of `id`, `speaker`, `text` and `spoken_text`, and these NumPy arrays:

    - `rgb`, (B, T, H, W, 3) uint8, or (B, T, H, W) if grey; and `ir`, (B, T, H, W) uint16. Each is there only
      if every clip has that stream.
    - `lengths`, (B,) int64: the frames of each clip.
    - `audio`, (B, S) int16, and `audio_lengths`, (B,) int64, which is 0 for a clip with no sound.
    """
    batch: dict[str, Any] = {
        name: [getattr(clip, name) for clip in clips] for name in ("id", "speaker", "text", "spoken_text")
    }
    for stream in PICTURES:
        if all(stream in clip.streams for clip in clips):
            batch[stream] = _padded([getattr(clip, stream) for clip in clips])
    sounds = [np.zeros(0, np.int16) if clip.audio is None else clip.audio for clip in clips]
    batch["lengths"] = np.array([clip.frame_count for clip in clips], np.int64)
    batch["audio"] = _padded(sounds)
    batch["audio_lengths"] = np.array([len(sound) for sound in sounds], np.int64)
    return batch


def _padded(arrays: list[NDArray[Any]]) -> NDArray[Any]:
    longest = max(arrays, key=len)
    padded = np.zeros((len(arrays), *longest.shape), longest.dtype)
    for row, array in zip(padded, arrays, strict=True):
        row[: len(array)] = array
    return padded
