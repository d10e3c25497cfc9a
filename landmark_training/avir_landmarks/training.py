"""Train a dlib predictor on labelled patches, and compare it with another."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import cv2
import dlib
import numpy as np
from numpy.typing import NDArray

from avir_landmarks.dlib_model import DlibModel, face_box, rectangle, save
from avir_landmarks.shape import MOUTH, Image, Points, eye_distance, from_xy, to_xy

SETTINGS: dict[str, float | str] = {
    "cascade_depth": 12,
    "num_trees_per_cascade_level": 250,
    "tree_depth": 4,
    "nu": 0.1,
    "oversampling_amount": 10,
    "oversampling_translation_jitter": 0.1,
    "feature_pool_size": 400,
    "random_seed": "avir",
}
_MIRROR_ORDER = np.r_[
    16:-1:-1,
    26:16:-1,
    27:31,
    35:30:-1,
    45:41:-1,
    47,
    46,
    39:35:-1,
    41,
    40,
    54:47:-1,
    59:54:-1,
    64:59:-1,
    67:64:-1,
]


class Example(NamedTuple):
    """An example is the file of a grey face patch, with its (68,) complex points as labels."""

    image: Path
    points: Points


def varied(pixels: Image, points: Points, random: np.random.Generator) -> tuple[Image, Points]:
    """Stretch a face, perhaps mirror it, and change its tone, since a lab has few faces to learn from."""
    mirrored = random.random() < 0.5
    stretch = np.eye(2) + random.uniform(-1, 1, (2, 2)) * [[0.1, 0.04], [0.04, 0.1]]
    linear = stretch * [-1 if mirrored else 1, 1]
    middle = (np.array(pixels.shape[::-1]) - 1) / 2
    matrix = np.column_stack([linear, middle - linear @ middle])
    tones = 255 * random.uniform(0.7, 1) * (np.arange(256) / 255) ** random.uniform(0.7, 1.6)
    warped = cv2.warpAffine(pixels, matrix, pixels.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    moved = from_xy(to_xy(points) @ linear.T + matrix[:, 2])
    if mirrored:
        moved = moved[_MIRROR_ORDER]
    return cv2.LUT(warped, tones.astype(np.uint8)), moved


def write_xml(path: Path, examples: Sequence[Example]) -> None:
    """Write the labels in the format of dlib's imglab, for a person to inspect.

    The images must lie under the file's folder.
    """
    dataset = ElementTree.Element("dataset")
    images = ElementTree.SubElement(dataset, "images")
    for example in examples:
        centre, side, _ = face_box(example.points)
        place = {"left": centre.real - side / 2, "top": centre.imag - side / 2, "width": side, "height": side}
        image = ElementTree.SubElement(
            images, "image", file=example.image.relative_to(path.parent).as_posix()
        )
        box = ElementTree.SubElement(image, "box", {name: str(round(value)) for name, value in place.items()})
        for number, point in enumerate(example.points.tolist()):
            ElementTree.SubElement(
                box, "part", name=f"{number:02}", x=str(round(point.real)), y=str(round(point.imag))
            )
    ElementTree.indent(dataset)
    ElementTree.ElementTree(dataset).write(path, "utf-8", xml_declaration=True)


def train(examples: Sequence[Example], model: Path, threads: int) -> None:
    """Train a predictor, and save it as `model`. dlib prints its own progress."""
    options = dlib.shape_predictor_training_options()
    for name, value in SETTINGS.items():
        setattr(options, name, value)
    options.num_threads = threads
    options.be_verbose = True
    labels = []
    for _, points in examples:
        parts = [dlib.point(round(point.real), round(point.imag)) for point in points.tolist()]
        labels.append([dlib.full_object_detection(rectangle(face_box(points)), parts)])
    images = [load_image(example.image) for example in examples]
    save(dlib.train_shape_predictor(images, labels, options), model)


def load_image(path: Path) -> Image:
    """Read an image file as (H, W) uint8 grey."""
    return np.asarray(cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_GRAYSCALE))


def predictions(model: Path, examples: Sequence[Example]) -> Points:
    """Give a model's points for each example as (N, 68) complex, from the same box for every model."""
    models = DlibModel(model)
    return np.array(
        [models.predict(load_image(example.image), face_box(example.points)) for example in examples]
    )


def mouth_errors(predicted: Points, examples: Sequence[Example]) -> NDArray[Any]:
    """Give the mean distance of each example's mouth points from its labels, in outer eye distances."""
    pairs = zip(predicted, examples, strict=True)
    return np.array(
        [np.abs(points - label)[MOUTH].mean() / eye_distance(label) for points, (_, label) in pairs]
    )
