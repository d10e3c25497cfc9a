"""Run the detector on as few pixels as will do."""

from collections.abc import Iterator

from avir_landmarks.models import FaceModels
from avir_landmarks.patch import face_box
from avir_landmarks.plane import Plane
from avir_landmarks.shape import Points, Similarity, face_pose

# The picture's shorter side at each try. The detector needs a face of about 75 pixels.
_SEARCH_SIDES = (216, 480, 1080)
_MOST_ENLARGEMENT = 2.25
_CENSUS_SIDE = 400

_SMALLEST_BOX = 80
_CLOSER, _CLOSER_VIEW_SIDE = 1.7, 170

_NEARBY_FACE_SIDE = 96
_NEARBY_VIEW_SIDE = 144
_NEARBY_LENIENCY = 0.3  # A face is expected here, so weaker evidence will do.


def faces_anywhere(models: FaceModels, plane: Plane) -> Iterator[list[Points]]:
    """Yield the faces at each scale in turn, coarsest scale and largest face first."""
    width, height = plane.size
    scales = {min(side / min(width, height), _MOST_ENLARGEMENT) for side in _SEARCH_SIDES}
    for scale in sorted(scales):
        yield _faces(models, plane, Similarity(scale, 0), (round(width * scale), round(height * scale)), 0)


def count_faces(models: FaceModels, plane: Plane) -> int:
    """Count the faces of at least a fifth of the picture's height."""
    width, height = plane.size
    scale = _CENSUS_SIDE / min(width, height)
    view = plane.sample(Similarity(scale, 0).matrix(), (round(width * scale), round(height * scale)))
    return len(models.detect(view))


def faces_near(models: FaceModels, plane: Plane, points: Points) -> list[Points]:
    """Find faces of about the place, size and tilt of `points`."""
    box = face_box(points)
    tilt = face_pose(points).factor
    factor = _NEARBY_FACE_SIDE / box.side * abs(tilt) / tilt
    to_view = Similarity.placing(box.centre, _NEARBY_VIEW_SIDE / 2 * (1 + 1j), factor)
    return _faces(models, plane, to_view, (_NEARBY_VIEW_SIDE, _NEARBY_VIEW_SIDE), _NEARBY_LENIENCY)


def _faces(
    models: FaceModels,
    plane: Plane,
    to_view: Similarity,
    size: tuple[int, int],
    leniency: float,
    again: bool = True,
) -> list[Points]:
    view = plane.sample(to_view.matrix(), size)
    faces = []
    for box in models.detect(view, leniency):
        if box.side > _SMALLEST_BOX or not again:
            faces.append(to_view.inverse()(models.predict(view, box)))
        else:
            # The face may be far smaller than this box, and the predictor would put its mouth on its chin.
            middle = _CLOSER_VIEW_SIDE / 2 * (1 + 1j)
            closer = Similarity.placing(to_view.inverse()(box.centre), middle, _CLOSER * to_view.factor)
            closer_size = _CLOSER_VIEW_SIDE, _CLOSER_VIEW_SIDE
            faces += _faces(models, plane, closer, closer_size, _NEARBY_LENIENCY, again=False)[:1]
    return sorted(faces, key=lambda points: -face_box(points).side)
