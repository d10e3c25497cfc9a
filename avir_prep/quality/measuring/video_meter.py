"""Take a few cheap measurements of each frame as it passes, so that no picture need be kept."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from avir_landmarks.infrared import SATURATED
from avir_landmarks.plane import Plane
from avir_landmarks.shape import Image, Points, Similarity
from avir_prep.corpus import FrameFlag
from avir_prep.media.take_reader import FrameSet, Streams
from avir_prep.media.timing import Frame
from avir_prep.vision.pairing import TrackedFrames

FLAT_CONTRAST = 2.0
"""A picture whose grey levels deviate by less than this is blank."""

_SAMPLE_EVERY_S = 0.13
_COUNT_EVERY_S = 0.7
_GLANCE_ROWS = 36
_WHITE = 232  # Of 235 or 255.

# A portrait is the face set upright by its outer eye corners, which are this far apart in it.
PORTRAIT_EYES = 48
_PORTRAIT_SIZE, _EYE_LINE = (60, 78), 29.5 + 8j
SKETCH_SCALE = 3
_SKETCH_SIZE = _PORTRAIT_SIZE[0] // SKETCH_SCALE, _PORTRAIT_SIZE[1] // SKETCH_SCALE
_LIT_AREA = np.s_[14:62, 10:50]  # Cheeks, nose and lips.


FaceCounter = Callable[[Plane], int]
"""Counts the faces in a picture."""


class FaceSample(NamedTuple):
    """A closer look at the face, in the stream in which it was found or was last seen."""

    time_s: float
    number: int
    """The number of the frame."""
    stream: str
    sketch: Image
    """The portrait in small, with black at 0."""
    lips: Points
    """The 12 outer points of the lips, in the sketch."""
    sharpness: float


class Exposure(NamedTuple):
    """How the face is lit: its brightness out of 255, and the share of it that is white."""

    time_s: float
    brightness: float
    overexposed: float
    has_face: bool


class VideoMeter:
    """Measures frames as they pass.

    Without `count_faces`, the only other faces that are noticed are those that the tracker meets.
    """

    def __init__(self, streams: Streams, count_faces: FaceCounter | None = None) -> None:
        self._streams, self._count_faces = streams, count_faces
        self.times_s: list[float] = []
        self.points: list[Points | None] = []
        self.flags: list[list[int]] = []
        self.sizes: list[tuple[int, int]] = []
        self.changes: dict[str, list[float]] = defaultdict(list)
        """How far each frame differs from the one before, in grey levels. NaN for a repeat."""
        self.contrasts: dict[str, list[float]] = defaultdict(list)
        self.samples: list[FaceSample] = []
        self.exposures: dict[str, list[Exposure]] = defaultdict(list)
        self.face_counts: list[tuple[float, int]] = []
        self._glances: dict[str, Image] = {}
        self._seen: tuple[Points, int] | None = None
        self.origin_s = self._sample_due_s = self._count_due_s = 0.0

    @property
    def streams(self) -> list[str]:
        """The names of the take's streams."""
        return self._streams.streams

    def watch(self, tracked: Iterable[TrackedFrames]) -> Iterator[TrackedFrames]:
        """Yield the frames unchanged, measuring each."""
        for item in tracked:
            self._note(item.frame_set, item.points)
            yield item

    def _note(self, frame_set: FrameSet, points: Points | None) -> None:
        if not self.times_s:
            self.origin_s = frame_set.time_s
            self.sizes = [frame.picture.geometry.size for frame in frame_set.frames.values()]
        time_s, flags = (
            frame_set.time_s - self.origin_s,
            [int(frame.flags) for frame in frame_set.frames.values()],
        )
        self.times_s.append(time_s)
        self.points.append(points)
        self.flags.append(flags)
        for (stream, frame), flag in zip(frame_set.frames.items(), flags, strict=True):
            self._glance(stream, frame, is_repeat=bool(flag & FrameFlag.REPEATED.value))
        if points is not None:
            self._seen = points, int(bool(flags[0] & FrameFlag.TRANSFERRED.value))
        if time_s >= self._sample_due_s:
            self._sample_due_s = time_s + _SAMPLE_EVERY_S
            self._sample(frame_set, time_s)
        if self._count_faces and time_s >= self._count_due_s:
            self._count_due_s = time_s + _COUNT_EVERY_S
            plane = self._plane(frame_set, self.streams[self._seen[1] if self._seen else -1])
            self.face_counts.append((time_s, self._count_faces(plane)))

    def _glance(self, stream: str, frame: Frame, is_repeat: bool) -> None:
        infrared = stream == "ir" and self._streams.white
        pixels = (frame.picture.infrared if infrared else frame.picture.luma).pixels
        step, level = max(len(pixels) // _GLANCE_ROWS, 1), 255 / (infrared or 255)
        glance, before = pixels[step // 2 :: step, step // 2 :: step].copy(), self._glances.get(stream)
        if before is not None and before.shape != glance.shape:  # The video has changed its size.
            glance = cv2.resize(glance, before.shape[::-1], interpolation=cv2.INTER_NEAREST)
        self._glances[stream] = glance
        is_new = before is not None and not is_repeat
        self.changes[stream].append(level * cv2.norm(glance, before) / glance.size**0.5 if is_new else np.nan)  # type: ignore[arg-type]
        self.contrasts[stream].append(level * cv2.meanStdDev(glance)[1].item())

    def _sample(self, frame_set: FrameSet, time_s: float) -> None:
        has_face = self.points[-1] is not None
        for place, (stream, frame) in enumerate(frame_set.frames.items()):
            to_portrait = self._to_portrait(place)
            if stream == "ir":
                raw = frame.picture.infrared.sample(to_portrait.matrix(), _PORTRAIT_SIZE)[_LIT_AREA]
                self.exposures[stream].append(
                    Exposure(time_s, 0, np.count_nonzero(raw >= SATURATED) / raw.size, has_face)
                )
            leads = self._seen and self._seen[1] == place
            if stream == "ir" and not leads:
                continue
            plane = self._plane(frame_set, stream)
            portrait = plane.sample(to_portrait.matrix(), _PORTRAIT_SIZE)
            if stream == "rgb":
                lit = portrait[_LIT_AREA]
                lighter = max(cv2.mean(lit[:, :20])[0], cv2.mean(lit[:, 20:])[0]) - plane.black
                white = np.count_nonzero(lit >= (_WHITE if plane.black else 252)) / lit.size
                self.exposures[stream].append(
                    Exposure(time_s, lighter * 255 / (219 if plane.black else 255), white, has_face)
                )
            if self._seen and leads:
                sketch = cv2.resize(portrait, _SKETCH_SIZE, interpolation=cv2.INTER_AREA) - np.float32(
                    plane.black
                )
                lips = (to_portrait(self._seen[0][place, 48:60]) - (1 + 1j)) / SKETCH_SCALE
                self.samples.append(
                    FaceSample(time_s, len(self.points) - 1, stream, sketch, lips, _sharpness(portrait))
                )

    def _to_portrait(self, place: int) -> Similarity:
        """Until a face is seen, it is taken to be where a well-seated speaker's would be."""
        if self._seen:
            left, right = self._seen[0][place, 36:46:9].tolist()
        else:
            width, height = self.sizes[place]
            left, right = (complex(width / 2 + side * height / 16, 0.45 * height) for side in (-1, 1))
        return Similarity.placing((left + right) / 2, _EYE_LINE, PORTRAIT_EYES / (right - left or 1))

    def _plane(self, frame_set: FrameSet, stream: str) -> Plane:
        frame = frame_set.frames[stream]
        return self._streams.visible_ir(frame) if stream == "ir" else frame.picture.luma


def _sharpness(portrait: Image) -> float:
    """Weigh fine detail against coarser, which neither contrast nor brightness changes."""
    levels: list[Image] = [portrait.astype(np.float32)]
    for sigma, side in (0.8, 5), (1.6, 9), (3.2, 19):
        levels.append(cv2.GaussianBlur(levels[-1], (side, side), sigma))
    return cv2.norm(levels[1], levels[2]) / (cv2.norm(levels[2], levels[3]) + 1e-3)
