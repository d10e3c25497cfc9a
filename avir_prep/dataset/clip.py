"""One clip of a dataset. Its pixels and sound load when they are first asked for."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from avir_prep.corpus import PICTURES, Word, to_samples
from avir_prep.dataset.open_shards import OpenShards
from avir_prep.dataset.shard import AUDIO
from avir_prep.quality.clip_record import ClipRecord
from avir_protocols.words import spoken_words

Number = TypeVar("Number", bound=np.generic)

_FRAMES_A_BLOCK = 240  # A whole number of the runs in which video is encoded.
_PARTS = "frames", "landmarks", "transforms", "flags"


class _PerFrame(Generic[Number]):
    """An array of a clip that loads when first asked for, and is None if the clip lacks that stream."""

    def __init__(self, stream: str, part: str) -> None:
        self._stream, self._part = stream, part

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, clip: "Clip | None", owner: type) -> NDArray[Number] | None:
        if clip is None:
            return None
        array: NDArray[Number] | None = clip.read(self._stream, self._part)
        vars(clip)[self._name] = array
        return array


class Clip:
    """A whole clip, or a run of its frames. It pickles without its dataset's index."""

    def __init__(
        self,
        segment: Mapping[str, Any],
        clip: Mapping[str, Any],
        words: list[Word],
        record: ClipRecord,
        fps: float,
        shards: OpenShards,
    ) -> None:
        """`segment` and `clip` are its rows of the index. `words` are timed from the whole clip's start."""
        self.id: str = segment["id"]
        self.text: str = segment["text"]
        self.speaker: str = clip["speaker"]
        self.source: str = clip["source"]
        self.lighting: str = clip["lighting"]
        self.prompt_set: str = clip["set"]
        self.record = record
        self.split = record.split
        self.verdict = record.verdict
        """This is pass or warn. It is empty only if an older dataset has lost its clips.csv."""
        self.findings = record.findings
        """What the checks found in the whole clip, worst first. Times are from the whole clip's start."""
        self.decision = record.decision
        """This is accept if a reviewer accepted it, and otherwise empty."""
        self.attributes = record.attributes
        """What the source says of the clip or its speaker, such as sex or accent."""
        self.measures = record.measures
        self.language = record.language
        """A code such as en or de, or und if it is unknown and not English. It is empty with no text."""
        self.span = record.span
        """Where it lies in a longer video, as a start and an end in seconds, or None if it is all of one."""
        self.fps = fps
        self.frame_count: int = segment["frame_count"]

        self._shards, self._shard = shards, clip["shard"]
        self._loaded: dict[str, Any] = {}
        start_s = segment["frame_offset"] / self.fps
        starts = {stream: clip[f"{stream}_start"] for stream in PICTURES}
        self._starts = {
            stream: start + segment["frame_offset"] for stream, start in starts.items() if start >= 0
        }
        self.streams = tuple(self._starts)
        self._ir_white: float = clip["ir_white"]
        count = to_samples(self.frame_count / self.fps)
        offset = min(to_samples(start_s), clip["sample_count"] - count)
        self._samples = _span(clip["sample_start"] + offset, count) if clip["sample_count"] else None
        seconds = self.frame_count / self.fps
        # A window leaves out a frame that its word shares with a neighbour, so times are held within it.
        self.words = [
            Word(word, *(round(min(max(time_s - start_s, 0), seconds), 6) for time_s in span))
            for word, *span in words
        ]
        self.has_audio = self._samples is not None
        self.sample_count = count if self.has_audio else 0

    @cached_property
    def spoken_text(self) -> str:
        """The words as they were said, in lower case and without punctuation."""
        return " ".join(spoken_words(" ".join(word.word for word in self.words) or self.text, self.language))

    def read(self, stream: str, part: str, frames: slice = slice(None)) -> Any:
        """Read successive frames of one of a stream's arrays, or give None if the clip lacks that stream.

        `part` is frames, landmarks, transforms or flags.
        """
        if frames.step not in (None, 1):
            raise ValueError("The frames must be successive. Take the step from the array that is read.")
        if stream not in self._starts:
            return None
        if self._loaded:
            array = self._loaded[f"{stream}/{part}"]
            return None if array is None else array[frames]
        start, stop, _ = frames.indices(self.frame_count)
        return self._shards.read(
            self._shard, f"{stream}/{part}", _span(self._starts[stream] + start, max(stop - start, 0))
        )

    def visible(self, stream: str, frames: slice = slice(None)) -> NDArray[np.uint8]:
        """Give a stream's frames as uint8. IR is mapped as it was for tracking, alike for the whole take."""
        pixels: NDArray[Any] = self.read(stream, "frames", frames)
        if stream == "rgb":
            return pixels
        from avir_landmarks.infrared import to_8_bits

        return to_8_bits(pixels, self._ir_white)

    def blocks(self) -> list[slice]:
        """Divide the clip into runs of frames that are small enough to hold in memory at once."""
        starts = range(0, self.frame_count, _FRAMES_A_BLOCK)
        return [slice(start, min(start + _FRAMES_A_BLOCK, self.frame_count)) for start in starts]

    def pictures(self, stream: str) -> Iterator[NDArray[np.uint8]]:
        """Yield each frame as `visible` gives it, without holding a long clip in memory."""
        for block in self.blocks():
            yield from self.visible(stream, block)

    rgb = _PerFrame[np.uint8]("rgb", "frames")
    """The colour crops: (T, H, W, 3) uint8 in RGB order, or (T, H, W) in a grey dataset."""
    ir = _PerFrame[np.uint16]("ir", "frames")
    """The IR crops: (T, H, W) uint16."""
    rgb_landmarks = _PerFrame[np.float32]("rgb", "landmarks")
    """The points: (T, 68, 2) float32, x then y, in the upright source picture. None under --crop none."""
    ir_landmarks = _PerFrame[np.float32]("ir", "landmarks")
    rgb_transforms = _PerFrame[np.float32]("rgb", "transforms")
    """Each frame's affine map from the upright source picture into its crop: (T, 2, 3) float32."""
    ir_transforms = _PerFrame[np.float32]("ir", "transforms")
    rgb_flags = _PerFrame[np.uint8]("rgb", "flags")
    """The sum of each frame's FrameFlag values: (T,) uint8."""
    ir_flags = _PerFrame[np.uint8]("ir", "flags")

    @cached_property
    def audio(self) -> NDArray[np.int16] | None:
        """The sound: (S,) int16 at 16 kHz, as long as the video, or None."""
        return self.read_audio()

    def read_audio(self) -> NDArray[np.int16] | None:
        """Read `audio` without keeping it in memory."""
        if self._loaded:
            return self._loaded.get(AUDIO)
        return self._samples and self._shards.read(self._shard, AUDIO, self._samples)

    def load(self) -> "Clip":
        """Read everything into memory, so that the clip no longer needs its dataset's files, and give it."""
        loaded = {f"{stream}/{part}": self.read(stream, part) for stream in self.streams for part in _PARTS}
        if self.audio is not None:
            loaded[AUDIO] = self.audio
        self._loaded = loaded
        return self

    def _repr_html_(self) -> str:
        from avir_prep.dataset.playing import as_html

        return as_html(self)

    def __repr__(self) -> str:
        return f"Clip({self.id!r}, {self.frame_count} frames, {self.text!r})"


def _span(start: int, count: int) -> slice:
    return slice(start, start + count)
