"""Take a few cheap measurements of each frame as it passes, so that no picture need be kept."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from avir_landmarks.infrared import SATURATED
from avir_landmarks.plane import Plane
from avir_landmarks.shape import Image, Points, Similarity
from avir_prep.corpus import FrameFlag
from avir_prep.media.streams import FrameSet, Streams
from avir_prep.media.timing import Frame
from avir_prep.quality.measuring import portraits
from avir_prep.quality.measuring.shots import ShotMeter
from avir_prep.vision.pairing import TrackedFrames

FLAT_CONTRAST = 2.0
"""A picture whose grey levels deviate by less than this is blank."""

_SAMPLE_EVERY_S = 0.13
_MOST_ENLARGEMENT = 1.05
_WHITE = 232  # Of 235 or 255.
_REPEATED, _TRANSFERRED = FrameFlag.REPEATED.value, FrameFlag.TRANSFERRED.value


class FaceSample(NamedTuple):
    """A closer look at the face, in the stream in which it was found."""

    number: int
    """The number of the frame."""
    stream: str
    skin: Image
    """The brightness at each of the places that `portraits.skin` names."""
    sharpness: float
    """This is NaN for a face with too few pixels to judge its focus by."""


class Exposure(NamedTuple):
    """How the face is lit, with brightness out of 255."""

    time_s: float
    brightness: float
    """That of the face's lighter half."""
    overexposed: float
    """The share of the face that is white."""
    has_face: bool
    highlights: float = 0
    """The brightness of the lightest things in the picture."""


class VideoMeter:
    """Measures frames as they pass. Its lists have a value for each frame, but for samples and exposures."""

    def __init__(self, streams: Streams) -> None:
        self._streams = streams
        self.sizes: list[tuple[int, int]] = []
        self.times_s: list[float] = []
        self.points: list[Points | None] = []
        self.turns_degrees: list[float] = []
        self.face_counts: list[int] = []
        self.hidden_mouths: list[bool] = []
        self.flags: list[list[int]] = []
        self.changes: dict[str, list[float]] = defaultdict(list)
        """How far each frame differs from the one before, in grey levels. NaN for a repeat."""
        self.contrasts: dict[str, list[float]] = defaultdict(list)
        """The deviation of each frame's grey levels, which is 0 for a smeared one."""
        self.shots = ShotMeter()
        self.samples: list[FaceSample] = []
        self.exposures: dict[str, list[Exposure]] = defaultdict(list)
        self._glances: dict[str, Image] = {}
        self._seen: Points | None = None
        self.origin_s = self._sample_due_s = 0.0

    @property
    def streams(self) -> list[str]:
        """The names of the take's streams."""
        return self._streams.streams

    def watch(self, tracked: Iterable[TrackedFrames]) -> Iterator[TrackedFrames]:
        """Yield the frames unchanged, measuring each."""
        for item in tracked:
            self._note(item)
            yield item

    def cuts(self) -> list[int]:
        """Give the number of the first frame of each shot but the first."""
        return self.shots.cuts(np.array(self.changes[self.streams[-1]]))

    def last_plane(self) -> Plane:
        """Give the latest picture of the last stream, at 8 bits."""
        frame = self._last.frames[self.streams[-1]]
        return self._streams.visible_ir(frame) if self.streams[-1] == "ir" else frame.picture.luma

    def _note(self, item: TrackedFrames) -> None:
        frame_set = self._last = item.frame_set
        if not self.times_s:
            self.origin_s = frame_set.time_s
            self.sizes = [frame.picture.geometry.size for frame in frame_set.frames.values()]
        time_s = frame_set.time_s - self.origin_s
        self.times_s.append(time_s)
        self.points.append(item.points)
        self.turns_degrees.append(item.turn_degrees)
        self.face_counts.append(item.face_count)
        self.hidden_mouths.append(item.has_hidden_mouth)
        self.flags.append([int(frame.flags) for frame in frame_set.frames.values()])
        if item.points is not None:
            self._seen = item.points
        planes = [self._glance(stream, frame) for stream, frame in frame_set.frames.items()]
        # The last stream is IR if there is any, in which the room's light changes nothing.
        if not self.flags[-1][-1] & _REPEATED and self.contrasts[self.streams[-1]][-1] >= FLAT_CONTRAST:
            self.shots.note(len(self.times_s) - 1, planes[-1], self._face(-1), item.points is not None)
        if time_s >= self._sample_due_s:
            self._sample_due_s = time_s + _SAMPLE_EVERY_S
            self._sample(frame_set, time_s)

    def _glance(self, stream: str, frame: Frame) -> Plane:
        white = self._streams.white if stream == "ir" else None
        plane = frame.picture.infrared if white else frame.picture.luma
        glance, before, level = plane.glance, self._glances.get(stream), 255 / (white or 255)
        change = np.nan
        if before is not None and not int(frame.flags) & _REPEATED:
            if before.shape != glance.shape:  # The video has changed its size.
                glance = cv2.resize(glance, before.shape[::-1], interpolation=cv2.INTER_NEAREST)
            change = level * cv2.norm(glance, before) / glance.size**0.5
        self._glances[stream] = glance
        _, deviation = cv2.meanStdDev(glance)
        self.changes[stream].append(change)
        self.contrasts[stream].append(0 if frame.is_smeared else level * deviation.item())
        return plane

    def _sample(self, frame_set: FrameSet, time_s: float) -> None:
        points = self.points[-1]
        leading = 1 if self.flags[-1][0] & _TRANSFERRED else 0
        for place, (stream, frame) in enumerate(frame_set.frames.items()):
            to_portrait, leads = (
                portraits.to_portrait(self._face(place)),
                points is not None and place == leading,
            )
            if stream == "ir":
                raw = frame.picture.infrared.sample(to_portrait.matrix(), portraits.SIZE)[portraits.LIT_AREA]
                saturated = np.count_nonzero(raw >= SATURATED) / raw.size
                self.exposures[stream].append(Exposure(time_s, 0, saturated, points is not None))
                if not leads:
                    continue
            plane = self._streams.visible_ir(frame) if stream == "ir" else frame.picture.luma
            portrait = plane.sample(to_portrait.matrix(), portraits.SIZE)
            if stream == "rgb":
                self.exposures[stream].append(_exposure(time_s, plane, portrait, points is not None))
            if leads and points is not None:
                skin = portraits.skin(portrait, to_portrait(points[place])) - np.float32(plane.black)
                # Beside colour, IR always has too few.
                is_large = place == 0 and abs(to_portrait.factor) < _MOST_ENLARGEMENT
                sharpness = portraits.sharpness(portrait) if is_large else np.nan
                self.samples.append(FaceSample(len(self.points) - 1, stream, skin, sharpness))

    def _face(self, place: int) -> Similarity:
        """Until a face is seen, it is taken to be where a well-seated speaker's would be."""
        if self._seen is not None:
            return portraits.eye_frame(self._seen[place])
        width, height = self.sizes[place]
        return Similarity(height / 8, complex(width / 2, 0.45 * height))


def _exposure(time_s: float, plane: Plane, portrait: Image, has_face: bool) -> Exposure:
    lit, gain = portrait[portraits.LIT_AREA], plane.gain
    lighter = max(cv2.mean(lit[:, :20])[0], cv2.mean(lit[:, 20:])[0])
    white = np.count_nonzero(lit >= (_WHITE if plane.black else 252)) / lit.size
    highlights = max(cv2.minMaxLoc(cv2.blur(plane.glance, (2, 2)))[1], cv2.minMaxLoc(portrait)[1])
    return Exposure(
        time_s, gain * (lighter - plane.black), white, has_face, gain * (highlights - plane.black)
    )
