"""Find a face, stay with it, notice when it is lost, and find it again."""

from collections.abc import Iterator
from itertools import chain

from avir_landmarks.follow import Follower
from avir_landmarks.models import FaceModels
from avir_landmarks.patch import Patch, face_box
from avir_landmarks.plane import Plane
from avir_landmarks.search import faces_anywhere, faces_near
from avir_landmarks.shape import Points

# Likenesses. On GRID, one person in successive frames gives 0.87 and more, one person in two clips 0.7
# and more, and two people 0.3 to 0.8.
_CONTINUOUS = 0.8
_UNCHANGED = 0.7
_SAME_PERSON = 0.5

_RESTS_BETWEEN_SEARCHES = 15

Results = list[Points | None]


class Tracker:
    """A tracker follows the largest face of the first frame that has one. Use one for each clip.

    A result is a frame's 68 points, or None if it does not show this person's face and mouth. Results
    come in order, but up to ten frames late.
    """

    def __init__(self, models: FaceModels, patience: int = 30) -> None:
        """After `patience` frames with no face, the whole picture is searched only now and then."""
        self._models = models
        self._patience = patience
        self._misses = 0
        self._follower: Follower | None = None
        self._last: Patch | None = None
        self._confirmed: Patch | None = None  # Where the detector last agreed.
        self.saw_other_faces = False
        self.saw_abrupt_change = False

    def push(self, plane: Plane) -> Results:
        """Take the next frame, and return the results that it settles."""
        if not self._follower:
            return [self._find(plane)]
        self._follower.step(plane)
        return self._settle(self._follower) if self._follower.in_doubt else []

    def finish(self) -> Results:
        """Return the results that are still owed for the frames pushed so far."""
        return self._settle(self._follower) if self._follower and self._follower.unsettled else []

    def _settle(self, follower: Follower) -> Results:
        *earlier, latest = follower.unsettled
        settled = follower.settle()
        if self._is_unchanged(settled[-1], earlier[-1] if earlier else self._last, follower.jolted):
            self._last = settled[-1]
            return [patch.picture_points for patch in settled]
        # The predictor was shown something else, so the earlier frames are better off without its answer.
        results: Results = []
        for patch in earlier:
            if patch.shows_mouth():
                results.append(patch.picture_points)
                self._last = patch
            else:
                results.append(None)
        return [*results, self._find(latest.plane)]

    def _is_unchanged(self, patch: Patch, before: Patch | None, jolted: bool) -> bool:
        assert before and self._confirmed
        cut = jolted and patch.likeness(before) < _CONTINUOUS
        return not cut and patch.shows_mouth() and patch.likeness(self._confirmed) >= _UNCHANGED

    def _find(self, plane: Plane) -> Points | None:
        self._follower = None
        for rough_points in self._candidates(plane):
            rough = Patch.around(plane, rough_points)
            patch = rough.with_points(rough.predict(self._models))
            if patch.shows_mouth() and self._is_same_person(patch):
                self.saw_abrupt_change |= patch.likeness(self._last or patch) < _CONTINUOUS
                self._follower = Follower(self._models, patch.centred())
                self._last = self._confirmed = patch
                self._misses = 0
                return patch.picture_points
        self._misses += 1
        return None

    def _candidates(self, plane: Plane) -> Iterator[Points]:
        nearby = [faces_near(self._models, plane, self._last.picture_points)] if self._last else []
        widely = self._misses < self._patience or self._misses % _RESTS_BETWEEN_SEARCHES == 0
        for faces in chain(nearby, faces_anywhere(self._models, plane) if widely else ()):
            self.saw_other_faces |= len(faces) > 1
            yield from faces

    def _is_same_person(self, patch: Patch) -> bool:
        if not self._last:
            return True
        if patch.likeness(self._last) < _SAME_PERSON:
            return False
        here, before = patch.picture_points, self._last.picture_points
        if _overlap(here, before):
            return True
        # Whoever already stood there while ours stood elsewhere is someone else, however alike.
        return all(
            _overlap(neighbour, before) for neighbour in faces_near(self._models, self._last.plane, here)
        )


def _overlap(one: Points, other: Points) -> bool:
    first, second = face_box(one), face_box(other)
    return abs(first.centre - second.centre) < second.side / 2
