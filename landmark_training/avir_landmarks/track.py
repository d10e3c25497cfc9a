"""Find every face in view, stay with each, notice when one is lost, and find it again."""

from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from avir_landmarks.face_model import Box, FaceModel, Fit
from avir_landmarks.follow import Follower
from avir_landmarks.plane import Plane
from avir_landmarks.shape import Image, Points

MOST_FACES = 8

_PATIENCE_S = 0.7  # A face that is lost for longer is looked for only now and then.
_SEARCH_EVERY_S, _CLOSE_SEARCH_EVERY_S, _FORCED_SEARCH_EVERY_S = 1, 0.25, 4
_SECOND_SEARCH_S = 0.3
_SMALL_FACE = 1 / 14  # Of the picture's longer side.
_CHANGED_LEVELS, _CHANGED_SHARE = 16, 0.01
_WELL_PLACED = 0.12  # Of a box's side.


class Face(NamedTuple):
    """One face in one frame: its (68,) complex points, and how far it is turned to either side."""

    points: Points
    turn_degrees: float


class Scene(dict[int, Face]):
    """The faces of one frame. They are numbered from 0 as they first appear, and keep their numbers."""

    has_hidden_mouth = False
    """Whether a face was left out because something plain covers its mouth."""


class Tracker:
    """Follows the faces of one clip. Scenes come in order, but up to ten frames late.

    A face is known by its place alone, so whether it is one person throughout is for the checks to say.
    """

    def __init__(self, model: FaceModel, fps: float, closely: bool = False) -> None:
        """With `closely`, small faces are looked for even beside a large one."""
        self._model, self._fps, self._closely = model, fps, closely
        self._hidden: dict[Box, int] = {}  # Where and when a face was first seen with its mouth hidden.
        self._followers: dict[int, Follower] = {}
        self._last: dict[int, tuple[int, Face]] = {}  # Each face's latest settled frame, and how it was then.
        self._pending: deque[Scene] = deque()
        self._frame = -1
        self._searched = self._searched_closely = -(10**9)
        self._searched_glance: Image | None = None

    def push(self, plane: Plane) -> list[Scene]:
        """Take the next frame, and return the scenes that it settles."""
        self._frame, self._plane = self._frame + 1, plane
        self._pending.append(Scene())
        for number, follower in list(self._followers.items()):
            follower.step(plane)
            if follower.in_doubt:
                self._settle(number)
        if self._hidden or len(self._followers) < len(self._last):
            self._look_where_they_were()
        self._search()
        owed = max((self._frame - self._last[number][0] for number in self._followers), default=0)
        return [self._pending.popleft() for _ in range(len(self._pending) - owed)]

    def finish(self) -> list[Scene]:
        """Return the scenes that are still owed for the frames pushed so far."""
        for number in list(self._followers):
            if self._last[number][0] < self._frame:
                self._settle(number)
        return [self._pending.popleft() for _ in range(len(self._pending))]

    def _settle(self, number: int) -> None:
        follower, turn = self._followers[number], self._last[number][1].turn_degrees
        flowed = follower.unsettled
        fit = self._fit(self._model.box_around(flowed[-1]))
        if fit and (fit.confidence >= 1 or not follower.jolted) and not self._is_taken(fit.points, number):
            settled = follower.settle(fit.points)
            if follower.shows_mouth():
                step = (fit.turn_degrees - turn) / len(settled)
                self._record(number, [Face(own, turn + step * n) for n, own in enumerate(settled, 1)])
                return
        # The model was shown something else, so the earlier frames are better off without its answer.
        self._record(number, [Face(points, turn) for points in flowed[:-1]], ago=1)
        del self._followers[number]

    def _fit(self, box: Box) -> Fit | None:
        """Run the model, and again if the box proves to have been off the face."""
        if not (fit := self._model.fit(self._plane, box)):
            return None
        better = self._model.box_around(fit.points)
        is_off = abs(better.centre - box.centre) + abs(better.side * better.tilt - box.side * box.tilt)
        return self._model.fit(self._plane, better) if is_off > _WELL_PLACED * box.side else fit

    def _look_where_they_were(self) -> None:
        places, self._hidden = self._hidden, {}
        for number, (frame, face) in self._last.items():
            if number not in self._followers:
                places[self._model.box_around(face.points)] = frame
        for box, frame in places.items():
            if self._frame - frame <= _PATIENCE_S * self._fps:
                self._start(self._fit(box), frame)

    def _search(self) -> None:
        """Run the detector: on every frame when all faces are newly lost, and otherwise seldom."""
        since_s = (self._frame - self._searched) / self._fps
        since_closely_s = (self._frame - self._searched_closely) / self._fps
        if self._followers:
            # A face that the first frame hid must be found soon, or its clip would be lost.
            wait_s = _SEARCH_EVERY_S if self._searched else _SECOND_SEARCH_S
            may_be_due = since_s >= wait_s and self._frame % max(round(self._fps / 8), 1) == 0
            is_due = may_be_due and (since_s >= _FORCED_SEARCH_EVERY_S or self._has_changed())
            may_look_closely = self._closely and since_closely_s >= _FORCED_SEARCH_EVERY_S
        else:
            lost_s = (self._frame - max((frame for frame, _ in self._last.values()), default=0)) / self._fps
            is_due = lost_s <= _PATIENCE_S or since_s >= _SEARCH_EVERY_S / 2
            may_look_closely = since_closely_s >= _CLOSE_SEARCH_EVERY_S
        if not is_due:
            return
        self._searched, self._searched_glance = self._frame, self._plane.glance
        self._detect(closely=False)
        # Where the faces are small, there may be more.
        are_small = all(box.side < _SMALL_FACE * max(self._plane.size) for box in self._boxes())
        if may_look_closely and (self._closely or are_small):
            self._searched_closely = self._frame
            self._detect(closely=True)

    def _has_changed(self) -> bool:
        """Tell whether the picture has changed since the last search, anywhere but at the faces."""
        plane, before = self._plane, self._searched_glance
        if before is None or before.shape != plane.glance.shape:
            return True
        rows, columns = np.nonzero(cv2.absdiff(plane.glance, before) > _CHANGED_LEVELS)
        step = len(plane.pixels) / len(before)
        x, y, _ = plane.to_upright @ np.array(
            [step * (columns + 0.5), step * (rows + 0.5), np.ones(len(rows))]
        )
        is_apart = [np.abs(x + 1j * y - box.centre) > box.side for box in self._boxes()]
        return bool(np.all(is_apart, axis=0).sum() > _CHANGED_SHARE * before.size)

    def _detect(self, closely: bool) -> None:
        for box in sorted(self._model.detect(self._plane, closely), key=lambda box: -box.side):
            if len(self._followers) < MOST_FACES and not any(box.holds(own) for own in self._boxes()):
                self._start(self._fit(box), self._frame)

    def _start(self, fit: Fit | None, since: int) -> None:
        """Follow that face, if it is one. `since` is the frame in which it was last seen, or first."""
        if not fit or self._is_taken(fit.points):
            return
        box = self._model.box_around(fit.points)
        number = self._number_for(box)
        is_another = bool(self._last) and number not in self._last
        if fit.confidence >= (2 if is_another else 1):
            follower = Follower(self._plane, fit.points)
            if follower.shows_mouth():
                self._followers[number] = follower
                self._record(number, [Face(fit.points, fit.turn_degrees)])
            else:
                self._pending[-1].has_hidden_mouth = True
                if number not in self._last and not any(map(box.holds, self._hidden)):
                    self._hidden[box] = since

    def _number_for(self, box: Box) -> int:
        """Give the number of the face that was lost there, or of the only one so far, or else a new one."""
        lost = sorted(self._last.keys() - self._followers.keys(), key=lambda number: -self._last[number][0])
        for number in lost:
            if len(self._last) == 1 or box.holds(self._model.box_around(self._last[number][1].points)):
                return number
        return len(self._last)

    def _boxes(self, but: int | None = None) -> list[Box]:
        return [self._model.box_around(self._last[own][1].points) for own in self._followers if own != but]

    def _is_taken(self, points: Points, but: int | None = None) -> bool:
        others = self._boxes(but)
        return bool(others) and any(map(self._model.box_around(points).holds, others))

    def _record(self, number: int, faces: list[Face], ago: int = 0) -> None:
        """Put a face into the scenes that end `ago` frames before the latest."""
        for place, face in enumerate(faces, len(self._pending) - ago - len(faces)):
            self._pending[place][number] = face
        if faces:
            self._last[number] = self._frame - ago, faces[-1]
