"""What every stage knows of a take's streams, whether they come from files or from a sensor."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import av

from avir_landmarks.infrared import to_8_bits
from avir_landmarks.plane import Plane
from avir_landmarks.shape import Image, Similarity
from avir_prep.corpus import FrameFlag
from avir_prep.media.audio import Samples, lay_out
from avir_prep.media.timing import Frame


@dataclass(frozen=True, slots=True)
class FrameSet:
    """The frames that a take's streams have for one moment."""

    time_s: float
    frames: dict[str, Frame]
    """Colour, IR or both, in that order."""
    depth: Frame | None = None

    def flagged(self, flag: FrameFlag, *streams: str) -> "FrameSet":
        """Give a copy with the flag set on those streams, or on all."""
        changed = {
            name: replace(self.frames[name], flags=self.frames[name].flags | flag)
            for name in streams or self.frames
        }
        return FrameSet(self.time_s, self.frames | changed, self.depth)


class Streams:
    """What is known of a take's streams, whether they come from files or from a sensor."""

    def __init__(self, streams: list[str]) -> None:
        self.streams = streams
        self.white: float | None = None
        """The IR level that is white at 8 bits, or None where the source has only 8."""
        self.frame_times_s: dict[str, list[float]] = defaultdict(list)
        """The times of all the frames that have been read, on the source's clock."""
        self.sound_span_s: tuple[float, float] | None = None

    def visible_ir(self, frame: Frame) -> Plane:
        """Give an IR frame at 8 bits, by the same rule for every frame of the take."""
        if self.white is None:
            return frame.picture.luma
        plane = frame.picture.infrared
        return replace(plane, pixels=to_8_bits(plane.pixels, self.white))

    def shrunk(self, frame_set: FrameSet, stream: str, width: int) -> Image:
        """Give the whole picture at that width, to look at: uint8 RGB, or grey for IR."""
        frame = frame_set.frames[stream]
        across, down = frame.picture.geometry.size
        view = Similarity(width / across, 0).matrix(), (width, max(round(down * width / across), 1))
        return self.visible_ir(frame).sample(*view) if stream == "ir" else frame.picture.rgb(*view)

    def lay_out(
        self, sound: Iterable[av.AudioFrame], start_s: float, count: int
    ) -> Iterator[tuple[Samples, int]]:
        """Yield the sound as `read_audio` does. Sound past the end is read too, to learn its length."""
        frames = self._spanned(sound)
        yield from lay_out(frames, start_s, count)
        for _ in frames:
            pass

    def _spanned(self, sound: Iterable[av.AudioFrame]) -> Iterator[av.AudioFrame]:
        for frame in sound:
            first_s, end_s = self.sound_span_s or (frame.time or 0, 0)
            self.sound_span_s = first_s, (frame.time or end_s) + frame.samples / frame.rate
            yield frame
