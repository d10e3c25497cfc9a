"""Find a face, stay with it, notice when it is lost, and find it again."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from avir_landmarks.appearance import likeness
from avir_landmarks.follow import Follower, face_box
from avir_landmarks.models import FaceModels
from avir_landmarks.plane import Plane
from avir_landmarks.search import faces_anywhere, faces_near
from avir_landmarks.shape import Image, Points

# Correlations between portraits. On GRID, one person in successive frames gives 0.87 and more, one person
# in two clips 0.7 and more, and two people 0.3 to 0.8.
_CONTINUOUS = 0.8
_UNCHANGED = 0.7
_SAME_PERSON = 0.5


class _Sighting(NamedTuple):
    plane: Plane
    points: Points
    portrait: Image


class Tracker:
    """Tracks the largest face of the first frame that has one. Use one for each clip."""

    def __init__(self, models: FaceModels) -> None:
        self._models = models
        self._follower: Follower | None = None
        self._last: _Sighting | None = None
        self._confirmed: Image | None = None  # The portrait when the detector last agreed.
        self.saw_other_faces = False
        self.saw_abrupt_change = False

    def measure(self, plane: Plane) -> Points | None:
        """The 68 points in the next frame, or None if it does not show this person's face and mouth."""
        if self._follower:
            self._follower.step(plane)
            sighting = _sight(plane, self._follower)
            if sighting and self._is_unchanged(sighting):
                self._last = sighting
                return sighting.points
        self._follower = None
        for rough_points in self._candidates(plane):
            follower = Follower(self._models, plane, rough_points)
            sighting = _sight(plane, follower)
            if sighting and self._is_same_person(sighting):
                self.saw_abrupt_change |= self._likeness_to_last(sighting) < _CONTINUOUS
                self._follower, self._last, self._confirmed = follower, sighting, sighting.portrait
                return sighting.points
        return None

    def _candidates(self, plane: Plane) -> Iterator[Points]:
        nearby = [faces_near(self._models, plane, self._last.points)] if self._last else []
        for faces in chain(nearby, faces_anywhere(self._models, plane)):
            self.saw_other_faces |= len(faces) > 1
            yield from faces

    def _likeness_to_last(self, sighting: _Sighting) -> float:
        return likeness(sighting.portrait, self._last.portrait) if self._last else 1

    def _is_unchanged(self, sighting: _Sighting) -> bool:
        return (
            self._confirmed is not None
            and likeness(sighting.portrait, self._confirmed) >= _UNCHANGED
            and self._likeness_to_last(sighting) >= _CONTINUOUS
        )

    def _is_same_person(self, sighting: _Sighting) -> bool:
        if self._likeness_to_last(sighting) < _SAME_PERSON:
            return False
        if not self._last or _overlap(sighting.points, self._last.points):
            return True
        # Whoever already stood there while ours stood elsewhere is someone else, however alike.
        neighbours = faces_near(self._models, self._last.plane, sighting.points)
        return all(_overlap(neighbour, self._last.points) for neighbour in neighbours)


def _sight(plane: Plane, follower: Follower) -> _Sighting | None:
    return _Sighting(plane, follower.points, follower.portrait()) if follower.shows_mouth() else None


def _overlap(one: Points, other: Points) -> bool:
    first, second = face_box(one), face_box(other)
    return abs(first.centre - second.centre) < second.side / 2
