"""Find where a take passes to another shot, from how the picture changes at the speaker's head."""

from collections import deque

import cv2
import numpy as np

from avir_landmarks.plane import Plane
from avir_landmarks.shape import Image, Similarity
from avir_prep.quality.signals import Series

# The window shows the face down to the nose, since speech and hands change the rest. It seldom moves.
_SIZE, _EYES_APART, _BETWEEN_EYES = (24, 18), 16, 11.5 + 10j
_SLACK = 0.5  # Outer eye distances.
_MOST_FRAMES = 250

# A difference is 1 less the correlation of two pictures, in which light and skin tone play no part.
# Two people differ by 0.2 to 1, and successive frames of one by about 0.003, or 0.15 if the camera jerks.
_CUT, _CUT_AFTER_A_PAUSE = 0.1, 0.3
# How many times its neighbours' a change must be. A cut changes all the picture, or one of its panes.
_SUDDEN = 2
# The difference, times that ratio of the picture's. Over a face that stays put, it may be only a caption.
_WEIGHED_CUT, _WEIGHED_CUT_IN_PLACE, _IN_PLACE = 0.8, 1.4, 0.04
_CUT_IN_A_PANE, _SUDDEN_IN_A_PANE = 0.3, 25
_BRIEF_SHOT, _SUDDEN_BRIEF_SHOT = 0.4, 5
_FROZEN = 5e-5
_LEAP = 1.3  # Outer eye distances between two sights of the face.
_DISSOLVE_SPANS = 4, 8, 16, 32  # Frames.
_LEAST_CHANGE = 12  # Grey levels.
_DISSOLVED, _OFF_THE_BLEND = 0.2, 0.26


class ShotMeter:
    """Compares each frame with the one before. Give it only frames that are new and not blank."""

    def __init__(self) -> None:
        self._face: Similarity | None = None
        self._last_seen: Similarity | None = None
        self._stored_shape: tuple[int, ...] = ()
        self._views: list[Image] = []
        self._glances: deque[Image] = deque(maxlen=_DISSOLVE_SPANS[-1] + 1)
        self._numbers: list[int] = []
        self._moves: list[float] = []
        self._differences: list[Series] = [np.zeros(1)]
        self._leaps_and_dissolves: list[int] = []

    def note(self, number: int, plane: Plane, face: Similarity, is_seen: bool) -> None:
        """Take the frame with that number. `face` is the `eye_frame` of where the face is or last was."""
        self._numbers.append(number)
        self._moves.append(_distance(face, self._last_seen) if is_seen and self._last_seen else 1)
        if self._moves[-1] > _LEAP:
            self._leaps_and_dissolves.append(number)
        if is_seen:
            self._last_seen = face
        if self._face:
            self._views.append(self._view(plane))
        if self._is_dissolving(plane.glance):
            self._leaps_and_dissolves.append(number)
            self._glances.clear()
        if not self._face or _distance(face, self._face) > _SLACK or len(self._views) >= _MOST_FRAMES:
            self._compare()
            self._face, self._stored_shape = face, ()
            self._views = [self._view(plane)]

    def cuts(self, picture_changes: Series) -> list[int]:
        """Give the first frame of each later shot. `picture_changes` has a value for every frame."""
        self._compare()
        if len(self._numbers) < 2:
            return []
        differences, numbers = np.concatenate(self._differences), np.array(self._numbers)
        changes = np.nan_to_num(picture_changes[numbers])
        in_face, in_picture = _suddenness(differences), _suddenness(changes)
        limits = np.where(np.array(self._moves) < _IN_PLACE, _WEIGHED_CUT_IN_PLACE, _WEIGHED_CUT)
        is_cut = (np.minimum(in_face, in_picture) > _SUDDEN) & (differences * in_picture > limits)
        is_cut |= (in_face > _SUDDEN_IN_A_PANE) & (differences > _CUT_IN_A_PANE)
        # The two ends of a very brief shot hide each other. A camera's flash changes the face less.
        but_for_one = np.minimum(_suddenness(differences, 1), _suddenness(changes, 1))
        is_cut |= (but_for_one > _SUDDEN_BRIEF_SHOT) & (differences > _BRIEF_SHOT)
        # A head moves on while frames are lost or frozen.
        is_still = np.r_[False, False, False, differences[1:] < _FROZEN]
        after_pause = (np.diff(numbers, prepend=0) > 2) | (is_still[:-2] & is_still[1:-1])
        is_cut &= differences > np.where(after_pause, _CUT_AFTER_A_PAUSE, _CUT)
        return sorted({*numbers[is_cut].tolist(), *self._leaps_and_dissolves})

    def _view(self, plane: Plane) -> Image:
        if self._face and plane.pixels.shape != self._stored_shape:  # A video may change its size.
            to_view = Similarity.placing(self._face.shift, _BETWEEN_EYES, _EYES_APART / self._face.factor)
            self._region, self._stored_shape = plane.region(to_view.matrix(), _SIZE), plane.pixels.shape
        return plane.read(self._region)

    def _compare(self) -> None:
        if len(self._views) < 2:
            return
        self._differences.append(_differences(self._views))
        self._views = self._views[-1:]

    def _is_dissolving(self, glance: Image) -> bool:
        """In a dissolve the middle frame is the mean of the two ends, which no large movement gives."""
        if self._glances and self._glances[-1].shape != glance.shape:
            self._glances.clear()
        self._glances.append(glance)
        for span in _DISSOLVE_SPANS:
            if span >= len(self._glances):
                break
            first, middle = self._glances[-1 - span], self._glances[-1 - span // 2]
            if (change := cv2.norm(first, glance)) < _LEAST_CHANGE * glance.size**0.5:
                continue
            off_the_blend = cv2.norm(middle, cv2.addWeighted(first, 0.5, glance, 0.5, 0))
            if off_the_blend < _OFF_THE_BLEND * change and _differences([first, glance]) > _DISSOLVED:
                # Otherwise only the backdrop or a caption has faded.
                return span >= len(self._views) or bool(
                    _differences([self._views[-1 - span], self._views[-1]]) > _DISSOLVED
                )
        return False


def _differences(pictures: list[Image]) -> Series:
    """Give the difference of each picture but the first from the one before."""
    rows = np.array(pictures, np.float32).reshape(len(pictures), -1)
    rows -= rows.mean(1, keepdims=True)
    # The 4 keeps noise in a featureless view from counting as a change.
    rows /= np.sqrt(np.einsum("ij,ij->i", rows, rows) + 4 * rows.shape[1])[:, None]
    steps = rows[1:] - rows[:-1]
    return np.asarray(np.einsum("ij,ij->i", steps, steps) / 2)


def _suddenness(changes: Series, passed_over: int = 0) -> Series:
    """Divide each change by the greatest of the two before it and the two after, or by the next greatest."""
    padded = np.pad(changes, 2)
    beside = np.sort([padded[:-4], padded[1:-3], padded[3:-1], padded[4:]], axis=0)
    return np.asarray(changes / (beside[-1 - passed_over] + 1e-6))


def _distance(face: Similarity, other: Similarity) -> float:
    return (abs(face.shift - other.shift) + abs(face.factor - other.factor)) / abs(other.factor)
