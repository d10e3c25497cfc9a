"""Findings about the face: whether its mouth shows, and how it is posed and framed."""

from collections.abc import Iterator

import cv2
import numpy as np

from avir_landmarks.shape import NOSE_AND_EYES, to_xy
from avir_prep.corpus import FrameFlag
from avir_prep.quality.findings import Finding, found
from avir_prep.quality.signals import Series, beyond, middle, runs
from avir_prep.quality.thresholds import Thresholds
from avir_prep.quality.video_meter import FaceSample, VideoMeter

FLAT_CONTRAST = 2.0
_MOST_GAPS_LISTED = 3
_EYE_ROWS = 8  # Of a sketch.
_JAW_ROWS = 3
_SAME_EYES = 0.7
_MENDING_CHANGE = 12  # Grey levels. Speech changes a picture by 2 or 3.
_WIDENING_IN_SPEECH = 0.1
_NOSE_REACH = 0.4  # How far the tip of the nose stands before the eye corners, in outer eye distances.


class FaceTrack:
    """The frames that show the face, in the stream that has it most often."""

    def __init__(self, video: VideoMeter) -> None:
        numbers = [number for number, points in enumerate(video.points) if points is not None]
        carried = sum(bool(video.flags[number][0] & FrameFlag.TRANSFERRED.value) for number in numbers)
        self.place = int(2 * carried > len(numbers))
        self.times_s = np.array(video.times_s)[numbers]
        self.all_points = np.array([points for points in video.points if points is not None])
        self.points = self.all_points[:, self.place]
        self.first_eye_distances = np.abs(self.all_points[:, 0, 45] - self.all_points[:, 0, 36])
        self.eye_line = self.points[:, 45] - self.points[:, 36]
        # Each face with its eye corners at -0.5 and 0.5.
        self.upright: Series = (self.points - self.points[:, 36:37]) / self.eye_line[:, None] - 0.5


def missing_mouth(video: VideoMeter, fps: float, limits: Thresholds) -> Iterator[Finding]:
    """A gap is named by its likeliest cause. One that opens with flat frames is damage from end to end."""
    missing = np.array([points is None for points in video.points])
    too_many = bool(missing.mean() > limits.most_missing or missing.all())
    for start, stop in sorted(runs(missing), key=lambda run: run[0] - run[1])[:_MOST_GAPS_LISTED]:
        fails = too_many or stop - start > limits.longest_gap_s * fps + 1e-6
        start_s, end_s = video.times_s[start], video.times_s[stop - 1] + 1 / fps
        faces = [count for time_s, count in video.face_counts if start_s <= time_s < end_s]
        if np.max([values[start:stop] for values in video.contrasts.values()], 0).min() < FLAT_CONTRAST:
            code, fact = "grey_frames", "the picture is blank or corrupt"
            # The tracker may take a smear for a face. A broken picture mends all at once, at a key frame.
            jumps = np.flatnonzero(np.array(video.changes[video.streams[0]][stop:]) > _MENDING_CHANGE)
            end_s = video.times_s[stop + jumps[0]] if len(jumps) else end_s
        elif (faces and all(faces)) or _eyes_remain(video.looks, start, stop):
            code, fact = "covered_mouth", "the mouth is hidden"
        else:
            code, fact = "no_face", "no face with a visible mouth is seen"
        yield found(code, (start_s, end_s), end_s - start_s, f"{fact} for {end_s - start_s:.2f} s", fails)


def _eyes_remain(looks: list[FaceSample], start: int, stop: int) -> bool:
    before = [look.sketch[:_EYE_ROWS] for look in looks if look.number < start][-1:]
    during = [look.sketch[:_EYE_ROWS] for look in looks if start <= look.number < stop]
    likenesses = [cv2.matchTemplate(a, b, cv2.TM_CCOEFF_NORMED).item() for a in before for b in during]
    return bool(likenesses) and middle(np.array(likenesses)) > _SAME_EYES


def partly_covered(looks: list[FaceSample], limits: Thresholds) -> Iterator[Finding]:
    """Lips change with every sound. The skin around them changes little, and a hand must cross it."""
    sketches = np.array([look.sketch for look in looks])
    sketches /= sketches[:, :_EYE_ROWS].mean((1, 2), keepdims=True) + 1
    # The jaw moves up and down, so a shade that is usual a little above or below is no departure.
    usual, upright = middle(sketches), np.ones((_JAW_ROWS, 1), np.uint8)
    departures = np.maximum(sketches - cv2.dilate(usual, upright), cv2.erode(usual, upright) - sketches).clip(
        0
    )
    lips = np.zeros(sketches.shape[1:], np.uint8)
    outline = np.rint(to_xy(np.concatenate([look.lips for look in looks]))).astype(np.int32)
    cv2.fillConvexPoly(lips, cv2.convexHull(outline), (1,))
    around = cv2.dilate(lips, np.ones((7, 7), np.uint8)) > lips
    if around.any():
        # What the eyes share is the light, or the head's own movement.
        change = _upper_mean(departures[:, around]) - departures[:, :_EYE_ROWS].mean((1, 2))
        # A broad smile creases the cheeks.
        widths = np.array([abs(look.lips[6] - look.lips[0]) for look in looks])
        change -= (np.abs(widths / middle(widths) - 1) - _WIDENING_IN_SPEECH).clip(0) / 2
        times_s = np.array([look.time_s for look in looks])
        fact = "something crosses the mouth, changing its surroundings by {:.0%}"
        yield from beyond("covered_mouth", times_s, change, limits.most_mouth_change, fact)


def _upper_mean(values: Series) -> Series:
    """Of the greatest third in each row, since fingers cover only a part."""
    return np.asarray(np.sort(values, axis=1)[:, 2 * values.shape[1] // 3 :].mean(1))


def pose(track: FaceTrack, size: tuple[int, int], fps: float, limits: Thresholds) -> Iterator[Finding]:
    """`size` is that of the first stream, whose framing counts."""
    times_s, fewest = track.times_s, max(round(0.25 * fps), 2)

    def judged(code: str, values: Series, limit: float, fact: str, below: bool = False) -> Iterator[Finding]:
        return beyond(code, times_s, values, limit, fact, below=below, fewest=fewest)

    turn = np.degrees(np.arctan(np.abs(track.upright[:, 30].real) / _NOSE_REACH))
    yield from judged(
        "head_turned", turn, limits.most_turn_degrees, "the head is turned by about {:.0f} degrees"
    )
    tilt = np.abs(np.angle(track.eye_line, deg=True))
    yield from judged("head_turned", tilt, limits.most_tilt_degrees, "the head is tilted by {:.0f} degrees")

    eyes, head = np.abs(track.eye_line), track.points[:, NOSE_AND_EYES].mean(1)
    earlier = (np.arange(len(head))[:, None] - np.rint(fps * np.linspace(0.125, 1, 8)).astype(int)).clip(0)
    # Leaning in moves the eye corners apart.
    motion = (np.abs(head[:, None] - head[earlier]) + np.abs(eyes[:, None] - eyes[earlier])).max(1) / middle(
        eyes
    )
    fact = "the head moves by {:.2f} eye distances within a second"
    yield from beyond("head_moving", times_s, motion, limits.most_head_motion, fact)

    fact = "the eye corners are only {:.0f} pixels apart"
    yield from judged("face_small", track.first_eye_distances, limits.least_eye_distance_px, fact, True)
    off = np.abs(to_xy(track.all_points[:, 0, NOSE_AND_EYES].mean(1)) / size - 0.5).max(1)
    yield from judged(
        "off_centre", off, limits.most_off_centre, "the face is off centre by {:.0%} of the picture"
    )
