"""Make everything that a reviewer sees and hears of one take. This runs in a worker."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice

from avir_collect.review.preview import LONGEST_SHOWN_S, TakePreview
from avir_landmarks.drawing import GREEN, draw_label, jpeg, with_points
from avir_landmarks.infrared import to_8_bits
from avir_landmarks.shape import Image
from avir_prep.corpus import Take, to_samples
from avir_prep.errors import Rejected
from avir_prep.pipelines.check.task import conclude
from avir_prep.pipelines.cutting.by_text import place_alone
from avir_prep.pipelines.settings import Settings
from avir_prep.quality.analysis import TakeAnalysis, analyse
from avir_prep.vision.crop import crop_mouths
from avir_prep.vision.gap_rule import ACCEPTED
from avir_prep.vision.gaps import NoSpeaker, fill_gaps
from avir_prep.vision.pairing import SeveralFaces, TrackedFrames
from avir_prep.vision.survey import calibration_of_take
from avir_prep.vision.tracking import Cast

_WIDEST = 720
_QUALITY = 85
_CHIN = 8


def make_preview(take: Take, settings: Settings, threads: int) -> TakePreview:
    """Track, crop and check a take, and give its preview. Rejected is raised if no frame decodes.

    If the take needs a calibration, one is fitted to it and handed back for the next.
    """
    if take.part and not take.part.video_s:
        take = place_alone(take, settings.fps)
    take = replace(take, calibration=take.calibration or calibration_of_take(take, settings.tracking.model))
    use = partial(_preview, take=take, settings=settings)
    return analyse(take, settings.tracking, settings.cache, "", threads, use)


def _preview(analysis: TakeAnalysis, take: Take, settings: Settings) -> TakePreview:
    most_frames = round(LONGEST_SHOWN_S * settings.fps)
    panes: dict[str, list[bytes]] = defaultdict(list)

    def drawn() -> Iterator[TrackedFrames]:
        for frame, tracked in enumerate(islice(analysis.frames, most_frames)):
            for place, (stream, geometry) in enumerate(analysis.geometries.items()):
                scale = min(_WIDEST / max(geometry.size), 2)
                picture = analysis.reader.shrunk(tracked.frame_set, stream, round(scale * geometry.size[0]))
                marks = {} if tracked.points is None else {GREEN: scale * tracked.points[place]}
                picture = with_points(picture, marks)
                if analysis.cast and stream == analysis.reader.streams[-1]:
                    _number_faces(picture, analysis.cast, frame, scale)
                panes[stream].append(jpeg(picture, _QUALITY))
            yield tracked

    frames = drawn()
    try:
        marked = fill_gaps(frames, settings.fps, ACCEPTED)
        with suppress(NoSpeaker):
            for crops in (
                crop_mouths(marked, settings.crop, False, analysis.calibration)
                if settings.tracking.model
                else ()
            ):
                for stream, crop in crops.items():
                    pixels = crop.pixels if stream == "rgb" else to_8_bits(crop.pixels, analysis.reader.white)
                    panes[f"{stream} crop"].append(jpeg(pixels, _QUALITY))
        for _ in chain(frames, analysis.frames):  # The checks need all the rest.
            pass
        trouble = ""
    except SeveralFaces:
        raise
    except Rejected as rejection:  # What decodes of a damaged take is still worth seeing.
        trouble = str(rejection)
    if not panes:
        raise Rejected(trouble)
    check, sound, _ = conclude(analysis, take, settings, ())
    face_count = len(analysis.cast.left_to_right) if analysis.cast else 1
    sound = sound[: to_samples(LONGEST_SHOWN_S)]
    start_s = take.part.start_s if take.part else (take.trim_s or (0,))[0]
    return TakePreview(
        dict(panes), settings.fps, sound, check, trouble, take.calibration, start_s, face_count
    )


def _number_faces(picture: Image, cast: Cast, frame: int, scale: float) -> None:
    for place, number in enumerate(cast.left_to_right, 1):
        if face := cast.scenes[frame].get(number):
            draw_label(picture, str(place), scale * face.points.item(_CHIN))
