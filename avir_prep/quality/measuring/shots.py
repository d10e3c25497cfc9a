"""Find where a take passes to another shot, from how the picture changes at the speaker's head."""

import numpy as np

from avir_landmarks.plane import Plane
from avir_landmarks.shape import Image, Similarity
from avir_prep.quality.signals import Series, runs

# The window shows the head down to the nose, since speech and hands change the rest. It seldom moves.
_SIZE, _EYES_APART, _BETWEEN_EYES = (32, 22), 14, 15.5 + 15j
_SLACK = 0.7  # Outer eye distances.
_MOST_FRAMES = 250

# A difference is 1 less the correlation of two pictures, so that light and skin tone play no part. Two people
# differ by 0.15 or more, and successive frames of one by about 0.003.
_CUT, _CUT_AFTER_A_PAUSE = 0.08, 0.2
_SUDDEN = 6  # Times the differences on either side.
_LEAP = 1.3  # Outer eye distances between two sights of the face.
_DISSOLVE_SPANS = 4, 8, 16  # Frames.
_DISSOLVED, _OFF_THE_BLEND = 0.1, 0.02


class ShotMeter:
    """Compares each frame with the one before. Give it only frames that are new and not blank."""

    def __init__(self) -> None:
        self._face: Similarity | None = None
        self._last_seen: Similarity | None = None
        self._stored_shape: tuple[int, ...] = ()
        self._views: list[Image] = []
        self._numbers: list[int] = []
        self._differences: list[Series] = [np.zeros(1)]
        self._leaps_and_dissolves: list[int] = []

    def note(self, number: int, plane: Plane, face: Similarity, is_seen: bool) -> None:
        """Take the frame with that number. `face` is the `eye_frame` of where the face is or last was."""
        self._numbers.append(number)
        if is_seen:
            if self._last_seen and _distance(face, self._last_seen) > _LEAP:
                self._leaps_and_dissolves.append(number)
            self._last_seen = face
        if self._face:
            self._views.append(self._view(plane))
        if not self._face or _distance(face, self._face) > _SLACK or len(self._views) >= _MOST_FRAMES:
            self._compare()
            self._face, self._stored_shape = face, ()
            self._views = [self._view(plane)]

    def cuts(self) -> list[int]:
        """Give the number of the first frame of each later shot. Call it once, after the last frame."""
        self._compare()
        if len(self._numbers) < 2:
            return []
        differences, numbers = np.concatenate(self._differences), np.array(self._numbers)
        padded = np.pad(differences, 2)
        beside = np.maximum.reduce([padded[:-4], padded[1:-3], padded[3:-1], padded[4:]])
        # A head moves on while frames are lost or frozen.
        after_pause = (np.diff(numbers, prepend=0) > 2) | (
            (padded[:-4] + padded[1:-3] < 1e-4) & (numbers > 2)
        )
        is_cut = differences > np.maximum(np.where(after_pause, _CUT_AFTER_A_PAUSE, _CUT), _SUDDEN * beside)
        return sorted({*numbers[is_cut].tolist(), *self._leaps_and_dissolves})

    def _view(self, plane: Plane) -> Image:
        if self._face and plane.pixels.shape != self._stored_shape:  # A video may change its size.
            to_view = Similarity.placing(self._face.shift, _BETWEEN_EYES, _EYES_APART / self._face.factor)
            self._region, self._stored_shape = plane.region(to_view.matrix(), _SIZE), plane.pixels.shape
        return plane.read(self._region)

    def _compare(self) -> None:
        if len(self._views) < 2:
            return
        views = np.array(self._views, np.float32).reshape(len(self._views), -1)
        views -= views.mean(1, keepdims=True)
        # The 4 keeps noise in a featureless view from counting as a change.
        sizes = np.sqrt(np.einsum("ij,ij->i", views, views) + 4 * views.shape[1])
        units = views / sizes[:, None]
        self._differences.append(_halved_squares(units[1:] - units[:-1]))
        numbers, is_dissolving = self._numbers[-len(views) :], np.zeros(len(views), bool)
        for span in (span for span in _DISSOLVE_SPANS if span < len(views)):
            # In a dissolve the middle frame is the mean of the two ends, which no movement gives.
            middles = slice(span // 2, -span // 2)
            is_far = _halved_squares(units[span:] - units[:-span]) > _DISSOLVED
            off = _halved_squares(views[middles] - (views[span:] + views[:-span]) / 2)
            is_dissolving[middles] |= is_far & (
                off < _OFF_THE_BLEND * _halved_squares(views[span:] - views[:-span]) / 4
            )
        self._leaps_and_dissolves += [numbers[(start + stop) // 2] for start, stop in runs(is_dissolving)]
        self._views = []


def _distance(face: Similarity, other: Similarity) -> float:
    return (abs(face.shift - other.shift) + abs(face.factor - other.factor)) / abs(other.factor)


def _halved_squares(rows: Series) -> Series:
    return np.asarray(np.einsum("ij,ij->i", rows, rows) / 2)
