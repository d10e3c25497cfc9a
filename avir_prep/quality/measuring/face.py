"""Measure the face: why it is missing where it is, its pose, and what crosses its mouth."""

import numpy as np

from avir_landmarks.shape import NOSE_AND_EYES, Points, to_xy
from avir_prep.corpus import FrameFlag
from avir_prep.quality.measurements import FaceMeasurements, Gap
from avir_prep.quality.measuring.portraits import AROUND, RINGS
from avir_prep.quality.measuring.video_meter import FLAT_CONTRAST, VideoMeter
from avir_prep.quality.signals import Series, middle, runs

_HALF_PROFILE_DEGREES = 35  # Beyond it, the places that are sampled fall off the face.
_MENDING_CHANGE = 12  # Grey levels. Speech changes a picture by 2 or 3.
# How much of the change round the lips is owed to the jaw, to a turned head, and to a restless face.
_BY_OPENING, _BY_TURN, _BY_USUAL_CHANGE = 0.2, 0.3, 0.7


def upright(points: Points, chosen: slice = slice(None)) -> Points:
    """Give the chosen of (frames, 68) points, with each face's outer eye corners at -0.5 and 0.5."""
    return (points[:, chosen] - points[:, 36:37]) / (points[:, 45:46] - points[:, 36:37]) - 0.5


class FaceTrack:
    """The frames that show the face, in the stream that has it most often."""

    def __init__(self, video: VideoMeter) -> None:
        self.numbers = [number for number, points in enumerate(video.points) if points is not None]
        carried = sum(video.flags[number][0] & FrameFlag.TRANSFERRED.value > 0 for number in self.numbers)
        self.place = int(2 * carried > len(self.numbers))
        self.times_s = np.array(video.times_s)[self.numbers]
        self.all_points = np.array([points for points in video.points if points is not None])
        self.points = self.all_points[:, self.place]
        self.eye_line = self.points[:, 45] - self.points[:, 36]


def measure_gaps(video: VideoMeter, has_face: Series, fps: float) -> list[Gap]:
    """Name each gap by its likeliest cause. One that holds flat frames is damage from end to end."""
    gaps = []
    for start, stop in runs(~has_face):
        start_s, end_s = video.times_s[start], video.times_s[stop - 1] + 1 / fps
        if np.max([values[start:stop] for values in video.contrasts.values()], 0).min() < FLAT_CONTRAST:
            code = "grey_frames"
            # The tracker may take a smear for a face. A broken picture mends all at once, at a key frame.
            jumps = np.flatnonzero(np.array(video.changes[video.streams[0]][stop:]) > _MENDING_CHANGE)
            if len(jumps):
                end_s = video.times_s[stop + jumps[0]]
        elif any(video.hidden_mouths[start:stop]):
            code = "covered_mouth"
        else:
            code = "no_face"
        gaps.append(Gap(start, stop, code, start_s, end_s))
    return gaps


def measure_face(video: VideoMeter, track: FaceTrack, fps: float) -> FaceMeasurements:
    """Measure the pose and framing in every frame, and the mouth's surroundings and focus in each sample."""
    samples = [sample for sample in video.samples if sample.stream == video.streams[track.place]]
    rows = np.searchsorted(track.numbers, [sample.number for sample in samples])
    skins, first = np.array([sample.skin for sample in samples]), track.all_points[:, 0]
    turns = np.array(video.turns_degrees)[track.numbers]
    is_facing = turns[rows] < _HALF_PROFILE_DEGREES
    changes = _mouth_changes(skins, upright(track.points[rows])) if samples else np.zeros(0)
    return FaceMeasurements(
        times_s=track.times_s,
        turn_degrees=turns,
        tilt_degrees=np.abs(np.angle(track.eye_line, deg=True)),
        motion=_head_motion(track, fps),
        # The framing that counts is the first stream's.
        eye_distances_px=np.abs(first[:, 45] - first[:, 36]),
        off_centre=np.abs(to_xy(first[:, NOSE_AND_EYES].mean(1)) / video.sizes[0] - 0.5).max(1),
        sample_times_s=track.times_s[rows],
        mouth_changes=np.where(is_facing, changes, 0),
        sharpness=np.where(is_facing, [sample.sharpness for sample in samples], np.nan),
    )


def _head_motion(track: FaceTrack, fps: float) -> Series:
    eyes, head = np.abs(track.eye_line), track.points[:, NOSE_AND_EYES].mean(1)
    lags = np.rint(fps * np.linspace(0.125, 1, 8)).astype(int)
    earlier = (np.arange(len(head))[:, None] - lags).clip(0)
    # Leaning in moves the eye corners apart.
    moves = np.abs(head[:, None] - head[earlier]) + np.abs(eyes[:, None] - eyes[earlier])
    return np.asarray(moves.max(1) / middle(eyes))


def _mouth_changes(skins: Series, faces: Points) -> Series:
    """Lips change with every sound. The skin around them changes little, and a hand must cross it.

    Each place is compared with its own usual shade, as a share of the cheeks' brightness, so that neither a
    beard nor the skin's tone counts.
    """
    departures = skins / (skins[:, RINGS:].mean((1, 2), keepdims=True) + 4)
    departures -= middle(departures)  # In place, since an hour has 30,000 samples.
    np.abs(departures, departures)
    # Fingers cover only a part of the rings.
    around = np.sort(departures[:, :RINGS].reshape(len(skins), -1))[:, -AROUND:].mean(1)
    by_light = departures[:, RINGS:].mean((1, 2))  # What the cheeks share.
    opening, turn = (faces[:, 57] - faces[:, 51]).imag, np.abs(faces[:, 30].real)
    by_movement = _BY_OPENING * np.abs(opening - middle(opening)) + _BY_TURN * turn
    return np.asarray(around - by_light - by_movement - _BY_USUAL_CHANGE * middle(around))
