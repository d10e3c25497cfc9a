"""Fit the table that turns the mesh into 68 points, on the tuning half of the people, and print it.

Each point is a weighted sum of its nearest vertices, fitted to dlib's points on frames that face the camera.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from avir_landmarks.mesh import MeshModel
from avir_landmarks.shape import POINT_COUNT, Similarity, eye_distance, from_xy
from avir_prep.media.video import read_frames
from avir_prep.pipelines.resources import find_model
from common import ThesisRecipe, session
from people import is_for_tuning

NEAREST, RIDGE = 6, 1e-4
EYE_CORNERS = 33, 263


def examples(video: Path, mesh: MeshModel, dlib: ThesisRecipe) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Vertices and dlib's points, with the eye corners a unit apart."""
    is_grid = video.suffix == ".mpg"
    for frame in islice(read_frames(video), 2, 120, 4 if is_grid else 9):
        plane = frame.picture.luma
        fits = [mesh.fit(plane, box) for box in mesh.detect(plane, closely=False)[:1]]
        if not (fits and (fit := fits[0]) and fit.turn_degrees < 35 and eye_distance(fit.points) > 30):
            continue
        box = mesh.box_around(fit.points)
        vertices, to_view, _ = mesh.vertices(plane, box)
        vertices = to_view.inverse()(from_xy(vertices[:, :2]))
        to_shown, size = (Similarity(1, 0), plane.size) if is_grid else (box.to_view(150, 260), (260, 260))
        picture = frame.picture.rgb(to_shown.matrix(), size)
        for face in list(dlib.detector(picture, 0))[:1]:
            points = np.array([complex(p.x, p.y) for p in dlib.predictor(picture, face).parts()])
            left, right = vertices[list(EYE_CORNERS)]
            to_unit = Similarity.placing((left + right) / 2, 0, 1 / (right - left))
            yield to_unit(vertices), to_unit(to_shown.inverse()(points))


if __name__ == "__main__":
    with session(__doc__) as (data, _):
        mesh, dlib = MeshModel(find_model()), ThesisRecipe()
        speakers = sorted([*data.glob("grid/s*"), *data.glob("grid-more/s3[13]")])
        grid = [video for speaker in speakers for video in sorted(speaker.glob("*.mpg"))[:3]]
        rows = [
            (video.parent.name if video in grid else video.stem, 3 if video in grid else 1, *example)
            for video in filter(is_for_tuning, [*grid, *sorted(data.glob("found/[os]*/*.mp4"))])
            for example in examples(video, mesh, dlib)
        ]
    people, importance, vertices, points = map(np.array, zip(*rows, strict=True))
    frames = Counter(people)
    shares = importance / np.array([max(frames[person], 8) for person in people])
    roots = np.sqrt(shares / shares.sum())
    print("point,vertex,weight")
    for point in range(POINT_COUNT):
        nearest, *others = np.argsort(np.abs(vertices - points[:, [point]]).mean(0))[:NEAREST]
        offsets = (vertices[:, others] - vertices[:, [nearest]]) * roots[:, None]
        wanted = (points[:, point] - vertices[:, nearest]) * roots
        normal = (offsets.conj().T @ offsets).real + RIDGE * np.eye(NEAREST - 1)
        weights = np.linalg.solve(normal, (offsets.conj().T @ wanted).real)
        for vertex, weight in sorted(zip([nearest, *others], [1 - weights.sum(), *weights], strict=True)):
            print(f"{point},{vertex},{weight:.4f}")
