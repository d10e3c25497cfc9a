"""Run trackers over a take's frames, and keep to the speaker's face. Colour and IR back each other up."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import repeat
from statistics import median
from typing import Literal, NamedTuple, TypeVar

import numpy as np

from avir_landmarks.plane import Plane
from avir_landmarks.shape import Points, eye_distance, mouth_centre
from avir_landmarks.track import Face, Scene, Tracker
from avir_landmarks.transfer import WORST_MISFIT, Transfer, lighting_quality
from avir_prep.corpus import FrameFlag
from avir_prep.errors import Rejected
from avir_prep.media.streams import FrameSet, Streams

_SLOW_COLOUR_FRAMES = 8
_HYSTERESIS = 0.9
_NEAR = 1.5  # Outer eye distances.

T = TypeVar("T")
TrackerInput = Plane | Literal["repeat", "skip"]
Pick = Callable[[Scene], Face | None]
"""Gives the speaker's face from a scene."""


class SeveralFaces(Rejected):
    """The take has a second face, and nobody has said which is the speaker's."""


class TrackedFrames(NamedTuple):
    """One moment's frames, with the speaker's points in each."""

    frame_set: FrameSet
    points: Points | None
    """The points are (streams, 68) complex, or None if no stream shows the face."""
    turn_degrees: float = 0
    face_count: int = 1
    """The most faces that any stream shows."""
    has_hidden_mouth: bool = False
    seen_in_ir: Points | None = None
    """The model found these points in the IR picture itself."""


def only_face(scene: Scene) -> Face | None:
    """Pick the take's one face. Raises SeveralFaces as soon as there is another."""
    if scene.keys() - {0}:
        raise SeveralFaces("it has several faces")
    return scene.get(0)


def scenes_of(
    frame_sets: Iterable[FrameSet], reader: Streams, tracker: Tracker
) -> Iterator[tuple[FrameSet, Scene]]:
    """Yield each moment with the faces in its last stream. That is IR, if any, which is always lit."""
    return _tracked(frame_sets, tracker, lambda frame_set: _view(frame_set, reader.streams[-1], reader))


def follow_one(scenes: Iterable[tuple[FrameSet, Scene]], pick: Pick) -> Iterator[TrackedFrames]:
    """Yield each moment of a take that has one stream, with the speaker's points."""
    for frame_set, scene in scenes:
        if face := pick(scene):
            yield TrackedFrames(frame_set, face.points[None], face.turn_degrees, len(scene))
        else:
            yield TrackedFrames(frame_set, None, 0, len(scene), scene.has_hidden_mouth)


def follow_both(
    ir_scenes: Iterable[tuple[FrameSet, Scene]],
    pick: Pick,
    reader: Streams,
    colour: Tracker,
    transfer: Transfer,
) -> Iterator[TrackedFrames]:
    """Yield each moment of a take that has colour and IR, with the speaker's points in both.

    Colour leads while it is well lit and at full rate, having more detail. IR leads otherwise.
    """
    colour_leads = False
    slow_for = 0

    def colour_view(item: tuple[FrameSet, Scene]) -> TrackerInput:
        nonlocal colour_leads, slow_for
        frame_set, in_ir = item[0], pick(item[1])
        colour_repeats, ir_repeats = (
            FrameFlag.REPEATED in frame.flags for frame in frame_set.frames.values()
        )
        slow_for = _SLOW_COLOUR_FRAMES if colour_repeats and not ir_repeats else max(slow_for - 1, 0)
        if in_ir and not (colour_repeats and ir_repeats):
            quality = 0.0
            if not slow_for:
                luma = frame_set.frames["rgb"].picture.luma
                quality = lighting_quality(luma, transfer.roughly_to_rgb(in_ir.points))
            colour_leads = quality >= (_HYSTERESIS if colour_leads else 1)
            if not colour_leads:
                return "skip"
        return _view(frame_set, "rgb", reader)

    number: int | None = None  # The speaker's, among the faces in colour.
    for (frame_set, ir_scene), scene in _tracked(ir_scenes, colour, colour_view):
        in_ir, faces = pick(ir_scene), max(len(scene), len(ir_scene))
        if len(scene) == len(ir_scene) == 1 and in_ir and number is None:
            (number,) = scene  # However far apart, so that a wrong calibration is found out.
        elif in_ir and scene and (number not in scene or len(scene) > 1):
            number = _nearest(scene, transfer.roughly_to_rgb(in_ir.points))
        elif number is None and list(scene) == [0] and not ir_scene:
            number = 0
        in_rgb = None if number is None else scene.get(number)
        seen = in_ir.points if in_ir else None
        depth = frame_set.depth.picture.infrared if frame_set.depth else None
        if in_rgb:
            both = np.array([in_rgb.points, transfer.to_ir(in_rgb.points, depth, seen)])
            frame_set = frame_set.flagged(FrameFlag.TRANSFERRED, "ir")
            yield TrackedFrames(frame_set, both, in_rgb.turn_degrees, faces, seen_in_ir=seen)
        elif in_ir:
            both = np.array([transfer.to_rgb(in_ir.points, depth), in_ir.points])
            frame_set = frame_set.flagged(FrameFlag.TRANSFERRED, "rgb")
            yield TrackedFrames(frame_set, both, in_ir.turn_degrees, faces, seen_in_ir=seen)
        else:
            yield TrackedFrames(
                frame_set, None, 0, faces, scene.has_hidden_mouth or ir_scene.has_hidden_mouth
            )


def check_fit(transfer: Transfer) -> None:
    """Raise Rejected if the calibration has typically missed this take's face by too much."""
    if not transfer.misfits:
        return
    miss = median(transfer.misfits)
    if miss > WORST_MISFIT:
        raise Rejected(
            f"the calibration misses its face by {miss:.0%} of the eye distance; "
            "if it is from another sensor, build that sensor's takes apart"
        )


def _nearest(scene: Scene, expected: Points) -> int | None:
    """Give the number of the face that is about there, if any is."""
    misses = {
        number: abs(mouth_centre(face.points) - mouth_centre(expected)) for number, face in scene.items()
    }
    nearest = min(misses, key=lambda number: misses[number])
    return nearest if misses[nearest] < _NEAR * eye_distance(expected) else None


def _view(frame_set: FrameSet, stream: str, reader: Streams) -> TrackerInput:
    frame = frame_set.frames[stream]
    if FrameFlag.REPEATED in frame.flags:
        return "repeat"
    if frame.is_smeared:  # The models would see a face in it.
        return "skip"
    return reader.visible_ir(frame) if stream == "ir" else frame.picture.luma


def _tracked(
    items: Iterable[T], tracker: Tracker, view: Callable[[T], TrackerInput]
) -> Iterator[tuple[T, Scene]]:
    """Pair items with the tracker's late scenes. A repeated frame shares that of its original."""
    waiting: deque[list[T]] = deque()
    scenes: deque[Scene] = deque()
    for item in items:
        plane = view(item)
        if isinstance(plane, str) and plane == "repeat" and waiting:
            waiting[-1].append(item)
            continue
        while scenes:
            yield from zip(waiting.popleft(), repeat(scenes.popleft()))
        waiting.append([item])
        scenes.extend(tracker.push(plane) if isinstance(plane, Plane) else [*tracker.finish(), Scene()])
    for copies, scene in zip(waiting, [*scenes, *tracker.finish()], strict=True):
        yield from zip(copies, repeat(scene))
