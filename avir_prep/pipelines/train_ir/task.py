"""Label a take's IR frames from its colour frames. This runs in a worker."""

from collections import Counter
from itertools import chain
from pathlib import Path

import cv2
import numpy as np

from avir_landmarks.dlib_model import face_box, predictor_view
from avir_landmarks.infrared import SATURATED
from avir_landmarks.shape import MOUTH, Points, eye_distance, mouth_centre
from avir_landmarks.training import Example, varied
from avir_landmarks.transfer import Transfer, lighting_quality
from avir_prep.corpus import FrameFlag, Take
from avir_prep.media.take_reader import TakeReader
from avir_prep.runtime.files import digest_of, speaker_stem
from avir_prep.vision.pairing import TrackedFrames, check_fit
from avir_prep.vision.settings import TrackingSettings
from avir_prep.vision.tracking import calibration_for, follow

# Both limits are in outer eye distances.
_FASTEST_MOVE = 0.05
_WORST_DISAGREEMENT = 0.12


def label_take(
    take: Take, tracking: TrackingSettings, root: Path, most: int, vary: bool
) -> tuple[list[Example], Counter[str]]:
    """Save up to `most` labelled IR patches under `root`, spread over the take.

    Give the examples, and a count of the frames dropped for each reason. With `vary`, each patch is augmented
    at random. A take that lacks colour or IR gives none.
    """
    reader, dropped = TakeReader(take), Counter[str]()
    if len(reader.streams) < 2:
        return [], dropped
    frame_sets = reader.frame_sets(tracking.fps, depth=True)
    first = next(frame_sets)
    transfer = Transfer(calibration_for(take, reader, first))
    kept: list[tuple[np.ndarray, Points]] = []
    before, stride, usable = None, 1, 0
    for tracked in follow(chain([first], frame_sets), reader, tracking, transfer):
        if reason := _doubt(tracked, before):
            dropped[reason] += 1
        else:
            if usable % stride == 0 and tracked.points is not None:
                # The patch is the one that tracking shows the predictor.
                infrared = reader.visible_ir(tracked.frame_set.frames["ir"])
                pixels, to_view = predictor_view(infrared, face_box(tracked.points[1]))
                kept.append((pixels, to_view(tracked.points[1])))
            usable += 1
            if len(kept) >= 2 * most:  # Thinned as it goes, so that memory does not grow with the take.
                kept, stride = kept[::2], 2 * stride
        before = tracked.points
    check_fit(transfer)

    folder = speaker_folder(root, take.speaker) / digest_of(take.id)
    folder.mkdir(parents=True, exist_ok=True)
    examples, random = [], np.random.default_rng(int(digest_of(take.id), 16))
    for number in np.linspace(0, len(kept) - 1, min(most, len(kept))).round().astype(int):
        pixels, points = varied(*kept[number], random) if vary else kept[number]
        examples.append(Example(folder / f"{number:04}.png", points))
        examples[-1].image.write_bytes(cv2.imencode(".png", pixels)[1].tobytes())
    return examples, dropped


def speaker_folder(root: Path, speaker: str) -> Path:
    """Name the folder of a speaker's pictures."""
    return root / speaker_stem(speaker)


def _doubt(tracked: TrackedFrames, before: Points | None) -> str:
    """Say why a frame's label cannot be trusted, if it cannot. `before` is the previous frame's points."""
    frame_set, points, seen_in_ir = tracked.frame_set, tracked.points, tracked.seen_in_ir
    colour, infrared = frame_set.frames.values()
    if points is None:
        return "no face"
    if FrameFlag.TRANSFERRED in colour.flags or lighting_quality(colour.picture.luma, points[0]) < 0.9:
        return "colour dim, uneven or slow"
    if (colour.flags | infrared.flags) & (FrameFlag.REPEATED | FrameFlag.DAMAGED):
        return "repeated or damaged"
    label, eyes = points[1], eye_distance(points[1])
    if before is not None and abs(mouth_centre(label) - mouth_centre(before[1])) > _FASTEST_MOVE * eyes:
        return "moving fast"
    if seen_in_ir is not None and np.abs(seen_in_ir - label)[MOUTH].mean() > _WORST_DISAGREEMENT * eyes:
        return "far from the IR face"
    around_mouth = np.array(
        [[1, 0, 8 - mouth_centre(label).real], [0, 1, 8 - mouth_centre(label).imag], [0, 0, 1]]
    )
    if infrared.picture.infrared.sample(around_mouth, (16, 16)).mean() >= SATURATED:
        return "IR saturated"
    return ""
