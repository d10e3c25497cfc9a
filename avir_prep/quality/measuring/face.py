"""Measure the face: why it is missing where it is, its pose, and what crosses its mouth."""

import cv2
import numpy as np

from avir_landmarks.shape import NOSE_AND_EYES, to_xy
from avir_prep.corpus import FrameFlag
from avir_prep.quality.measurements import FaceMeasurements, Gap
from avir_prep.quality.measuring.video_meter import FLAT_CONTRAST, FaceSample, VideoMeter
from avir_prep.quality.signals import Series, middle, runs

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


def measure_gaps(video: VideoMeter, has_face: Series, fps: float) -> list[Gap]:
    """Name each gap by its likeliest cause. One that holds flat frames is damage from end to end."""
    gaps = []
    for start, stop in runs(~has_face):
        start_s, end_s = video.times_s[start], video.times_s[stop - 1] + 1 / fps
        faces = [count for time_s, count in video.face_counts if start_s <= time_s < end_s]
        if np.max([values[start:stop] for values in video.contrasts.values()], 0).min() < FLAT_CONTRAST:
            code = "grey_frames"
            # The tracker may take a smear for a face. A broken picture mends all at once, at a key frame.
            jumps = np.flatnonzero(np.array(video.changes[video.streams[0]][stop:]) > _MENDING_CHANGE)
            if len(jumps):
                end_s = video.times_s[stop + jumps[0]]
        elif (faces and all(faces)) or _eyes_remain(video.samples, start, stop):
            code = "covered_mouth"
        else:
            code = "no_face"
        gaps.append(Gap(start, stop, code, start_s, end_s))
    return gaps


def measure_face(video: VideoMeter, track: FaceTrack, fps: float) -> FaceMeasurements:
    """Measure the pose and framing in every frame, and the mouth's surroundings and focus in each sample."""
    stream = video.streams[track.place]
    samples = [s for s in video.samples if s.stream == stream and video.points[s.number] is not None]
    # The framing that counts is the first stream's.
    centres = to_xy(track.all_points[:, 0, NOSE_AND_EYES].mean(1))
    return FaceMeasurements(
        times_s=track.times_s,
        turn_degrees=np.degrees(np.arctan(np.abs(track.upright[:, 30].real) / _NOSE_REACH)),
        tilt_degrees=np.abs(np.angle(track.eye_line, deg=True)),
        motion=_head_motion(track, fps),
        eye_distances_px=track.first_eye_distances,
        off_centre=np.abs(centres / video.sizes[0] - 0.5).max(1),
        sample_times_s=np.array([sample.time_s for sample in samples]),
        mouth_changes=_mouth_changes(samples) if samples else np.zeros(0),
        # Beside colour, IR has too few pixels on the face to judge focus by.
        sharpness=np.array([sample.sharpness for sample in samples if track.place == 0]),
    )


def _head_motion(track: FaceTrack, fps: float) -> Series:
    eyes, head = np.abs(track.eye_line), track.points[:, NOSE_AND_EYES].mean(1)
    lags = np.rint(fps * np.linspace(0.125, 1, 8)).astype(int)
    earlier = (np.arange(len(head))[:, None] - lags).clip(0)
    # Leaning in moves the eye corners apart.
    moves = np.abs(head[:, None] - head[earlier]) + np.abs(eyes[:, None] - eyes[earlier])
    return np.asarray(moves.max(1) / middle(eyes))


def _eyes_remain(samples: list[FaceSample], start: int, stop: int) -> bool:
    before = [sample.sketch[:_EYE_ROWS] for sample in samples if sample.number < start][-1:]
    during = [sample.sketch[:_EYE_ROWS] for sample in samples if start <= sample.number < stop]
    likenesses = [cv2.matchTemplate(a, b, cv2.TM_CCOEFF_NORMED).item() for a in before for b in during]
    return bool(likenesses) and middle(np.array(likenesses)) > _SAME_EYES


def _mouth_changes(samples: list[FaceSample]) -> Series:
    """Lips change with every sound. The skin around them changes little, and a hand must cross it."""
    sketches = np.array([sample.sketch for sample in samples])
    sketches /= sketches[:, :_EYE_ROWS].mean((1, 2), keepdims=True) + 1
    # The jaw moves up and down, so a shade that is usual a little above or below is no departure.
    usual, upright = middle(sketches), np.ones((_JAW_ROWS, 1), np.uint8)
    departures = np.maximum(sketches - cv2.dilate(usual, upright), cv2.erode(usual, upright) - sketches).clip(
        0
    )
    lips = np.zeros(sketches.shape[1:], np.uint8)
    outline = np.rint(to_xy(np.concatenate([sample.lips for sample in samples]))).astype(np.int32)
    cv2.fillConvexPoly(lips, cv2.convexHull(outline), (1,))
    around = cv2.dilate(lips, np.ones((7, 7), np.uint8)) > lips
    if not around.any():
        return np.zeros(0)
    # What the eyes share is the light, or the head's own movement.
    change = _upper_mean(departures[:, around]) - departures[:, :_EYE_ROWS].mean((1, 2))
    # A broad smile creases the cheeks.
    widths = np.array([abs(sample.lips[6] - sample.lips[0]) for sample in samples])
    change -= (np.abs(widths / middle(widths) - 1) - _WIDENING_IN_SPEECH).clip(0) / 2
    return np.asarray(change)


def _upper_mean(values: Series) -> Series:
    """Give the mean of the greatest third in each row, since fingers cover only a part."""
    return np.asarray(np.sort(values, axis=1)[:, 2 * values.shape[1] // 3 :].mean(1))
