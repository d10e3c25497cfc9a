"""Everything that a reviewer sees and hears of one take, made in a worker."""

from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from avir_collect.review.preview import LONGEST_SHOWN_S, TakePreview
from avir_landmarks.calibration import Calibration
from avir_landmarks.drawing import GREEN, jpeg, with_points
from avir_landmarks.errors import LandmarkError
from avir_landmarks.infrared import to_8_bits
from avir_prep.corpus import Take, to_samples
from avir_prep.errors import Rejected
from avir_prep.pipelines.check.task import concluded, joined, thorough_examination
from avir_prep.pipelines.settings import Settings
from avir_prep.vision.crop import crop_mouths
from avir_prep.vision.face_views import survey_take
from avir_prep.vision.pairing import TrackedFrames
from avir_prep.vision.survey import fit_views
from avir_prep.vision.tracking import LONGEST_BRIDGE_S, NoFace, fill_gaps

_WIDEST = 720
_QUALITY = 85


def show_take(take: Take, settings: Settings, threads: int) -> TakePreview:
    """A calibration is fitted to the take if the settings have none, and handed back for the next."""
    calibration = settings.tracking.calibration or _calibration_of(take, settings)
    settings = replace(settings, tracking=replace(settings.tracking, calibration=calibration))
    exam, most = thorough_examination(take, settings, "", threads), round(LONGEST_SHOWN_S * settings.fps)
    panes: dict[str, list[bytes]] = defaultdict(list)

    def drawn() -> Iterator[TrackedFrames]:
        for item in islice(exam.measured, most):
            for place, (stream, geometry) in enumerate(exam.geometries.items()):
                scale = min(_WIDEST / max(geometry.size), 2)
                picture = exam.reader.shrunk(item.frame_set, stream, round(scale * geometry.size[0]))
                marks = {} if item.points is None else {GREEN: scale * item.points[place]}
                panes[stream].append(jpeg(with_points(picture, marks), _QUALITY))
            yield item

    frames = drawn()
    try:
        with suppress(NoFace):
            for crops in crop_mouths(
                fill_gaps(frames, settings.fps, LONGEST_BRIDGE_S), settings.crop, False, exam.calibration
            ):
                for stream, crop in crops.items():
                    pixels = crop.pixels if stream == "rgb" else to_8_bits(crop.pixels, exam.reader.white)
                    panes[f"{stream} crop"].append(jpeg(pixels, _QUALITY))
        deque(frames, 0), deque(exam.measured, 0)
        trouble = ""
    except Rejected as rejection:  # What decodes of a damaged take is still worth seeing.
        trouble = str(rejection)
    if not panes:
        raise Rejected(trouble)
    sound = joined(exam.sound())
    inspection = concluded(exam, take, sound, settings, ())
    return TakePreview(
        dict(panes), settings.fps, sound[: to_samples(LONGEST_SHOWN_S)], inspection, trouble, calibration
    )


def _calibration_of(take: Take, settings: Settings) -> Calibration | None:
    with suppress(LandmarkError):
        if take.may_be_paired and (views := survey_take(take, settings.tracking.model)):
            return fit_views(views)
    return None
