"""Place each preset's crop: turn a clip's landmarks and a frame number into a map into the crop."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from avir_landmarks.shape import MOUTH, Points, Similarity, centroid, mouth_centre, to_xy
from avir_prep.errors import Rejected
from avir_prep.vision.presets import CROP_SIZES

# Points of the mean face that auto_avsr and AV-HuBERT align to, on their 256x256 canvas.
_MEAN_FACE = {
    28: 128.489 + 106.925j,
    33: 128.870 + 137.303j,
    36: 92.522 + 94.369j,
    39: 112.772 + 94.944j,
    42: 145.525 + 94.535j,
    45: 166.677 + 93.566j,
    48: 107.168 + 157.196j,
    54: 152.193 + 156.987j,
}
_CANVAS = 256
_HALF_BOX = 48
_HALF_WINDOW = 6
_FORWARD_WINDOW = 12
_NOISE_IN_EYE_DISTANCES = 0.005


def _mean_face(*numbers: int) -> tuple[NDArray[np.int_], Points]:
    return np.array(numbers), np.array([_MEAN_FACE[number] for number in numbers])


_AUTO_AVSR_POINTS = _mean_face(*_MEAN_FACE)
_AV_HUBERT_POINTS = _mean_face(33, 36, 39, 42, 45)
_RIGID_POINTS = _mean_face(28, 33, 36, 39, 42, 45)
_MEAN_EYE_LINE = _MEAN_FACE[45] - _MEAN_FACE[36]

Shapes = list[Points]


class Placement(NamedTuple):
    """A placement is one preset's rule for mapping a frame into its crop."""

    place: Callable[[Shapes, int], Similarity]
    lookahead: int
    """The track must reach this many frames past the one being placed, unless the clip ends first."""


def _mean(shapes: Shapes) -> Points:
    mean: Points = np.add.reduce(shapes) / len(shapes)
    return mean


def _centred_on(centre: complex, preset: str, factor: complex) -> Similarity:
    width, height = CROP_SIZES[preset]
    return Similarity.placing(centre, complex(width - 1, height - 1) / 2, factor)


def _by_face_size(preset: str, eye_distances_across: float) -> Callable[[Shapes, int], Similarity]:
    """Make a rule that centres on each frame's own mouth.

    It takes the tilt and size from the eyes and nose around that frame.
    """
    numbers, reference = _RIGID_POINTS
    zoom = CROP_SIZES[preset][0] / eye_distances_across / _MEAN_EYE_LINE

    def place(track: Shapes, index: int) -> Similarity:
        around = _mean(track[max(index - _HALF_WINDOW, 0) : index + _HALF_WINDOW + 1])
        size = Similarity.fit(reference, around[numbers]).factor
        # A departure from the neighbouring frames is followed in full, unless it is as small as noise.
        usual = mouth_centre(around)
        departure = mouth_centre(track[index]) - usual
        trust = 1 - 1 / (1 + abs(departure / (size * _MEAN_EYE_LINE * _NOISE_IN_EYE_DISTANCES)) ** 2)
        return _centred_on(usual + trust * departure, preset, zoom / size)

    return place


def _lipnet_grid(track: Shapes, index: int) -> Similarity:
    across = track[0][MOUTH].real
    span = float(1.19 * across.max() - 0.81 * across.min())
    return _centred_on(mouth_centre(track[index]), "lipnet-grid", CROP_SIZES["lipnet-grid"][0] / span)


def _box_on_canvas(to_canvas: Similarity, centre: complex) -> Similarity:
    corner = complex(round(centre.real - _HALF_BOX), round(centre.imag - _HALF_BOX))
    return Similarity(to_canvas.factor, to_canvas.shift - corner)


def _auto_avsr(track: Shapes, index: int) -> Similarity:
    if len(track) < _FORWARD_WINDOW:
        raise Rejected(f"the auto-avsr crop needs {_FORWARD_WINDOW} frames, and it has {len(track)}")
    reach = min(_HALF_WINDOW, index, len(track) - 1 - index)
    smoothed = _mean(track[index - reach : index + reach + 1])
    smoothed += centroid(track[index] - smoothed)
    numbers, reference = _AUTO_AVSR_POINTS
    # OpenCV would refine its fit by iterating. Least squares on the same inliers gives that answer at once.
    stable = smoothed[numbers]
    _, inliers = cv2.estimateAffinePartial2D(to_xy(stable), to_xy(reference), method=cv2.LMEDS, refineIters=0)
    is_inlier = inliers.ravel() > 0
    to_canvas = Similarity.fit(stable[is_inlier], reference[is_inlier])
    centre = to_canvas(mouth_centre(smoothed))
    if max(abs(centre.real - _CANVAS / 2), abs(centre.imag - _CANVAS / 2)) > _HALF_BOX + 5:
        raise Rejected(f"in frame {index} the mouth is too far from where the auto-avsr crop expects it")
    return _box_on_canvas(to_canvas, centre)


def _av_hubert(track: Shapes, index: int) -> Similarity:
    first = max(min(index, len(track) - _FORWARD_WINDOW), 0)
    numbers, reference = _AV_HUBERT_POINTS
    to_canvas = Similarity.fit(_mean(track[first : first + _FORWARD_WINDOW])[numbers], reference)
    centre = to_canvas(mouth_centre(track[index]))
    inside = np.clip([centre.real, centre.imag], _HALF_BOX, _CANVAS - _HALF_BOX)
    return _box_on_canvas(to_canvas, complex(*inside))


PLACEMENTS = {
    "thesis": Placement(_by_face_size("thesis", 1.25), _HALF_WINDOW),
    "auto-avsr": Placement(_auto_avsr, _FORWARD_WINDOW - 1),
    "av-hubert": Placement(_av_hubert, _FORWARD_WINDOW - 1),
    "lipnet": Placement(_by_face_size("lipnet", 1.55), _HALF_WINDOW),
    "lipnet-grid": Placement(_lipnet_grid, 0),
}
