"""Check one take from its files, in a worker."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from avir_landmarks.drawing import jpeg
from avir_landmarks.models import load_models
from avir_landmarks.search import count_faces
from avir_prep.build.settings import Job, Settings
from avir_prep.corpus import FrameFlag, Take
from avir_prep.findings import Inspection, from_source
from avir_prep.media.audio import Samples
from avir_prep.quality.examination import Examination
from avir_prep.quality.words import with_words_checked
from avir_prep.speech.dictionary import Pronunciations

_THUMBNAIL_WIDTH = 160
_THUMBNAILS_A_SECOND = 4
_MOST_KEPT = 200


def check_take(
    job: Job, settings: Settings, extra: Pronunciations | None, threads: int
) -> tuple[Inspection, bytes]:
    """Also gives a picture of the worst finding. Without `extra`, the words are not checked."""
    exam = thorough_examination(job.take, settings, job.tracking_key, threads)
    pictures, every = {}, max(round(settings.fps / _THUMBNAILS_A_SECOND), 1)
    for number, (moment, _, _) in enumerate(exam.measured):
        if number % every == 0:
            stream = (
                "ir"
                if FrameFlag.TRANSFERRED in next(iter(moment.frames.values())).flags
                else exam.footage.streams[0]
            )
            pictures[number] = exam.footage.shrunk(moment, stream, _THUMBNAIL_WIDTH)
        if len(pictures) > _MOST_KEPT:
            every *= 2
            pictures = {kept: picture for kept, picture in pictures.items() if kept % every == 0}
    inspection = concluded(exam, job.take, joined(exam.sound()), settings, extra)
    if not inspection.findings:
        return inspection, b""
    worst = inspection.findings[0].middle_s * settings.fps
    return inspection, jpeg(pictures[min(pictures, key=lambda number: abs(number - worst))], 70)


def thorough_examination(take: Take, settings: Settings, key: str, threads: int) -> Examination:
    """Unlike a build's, it searches the whole picture for other faces."""
    census = partial(count_faces, load_models(settings.tracking.model))
    return Examination(take, settings.tracking, settings.limits, settings.cache, key, threads, census)


def joined(blocks: Iterable[Samples]) -> Samples:
    return np.concatenate([np.zeros(0, np.int16), *blocks])


def concluded(
    exam: Examination, take: Take, sound: Samples, settings: Settings, extra: Pronunciations | None
) -> Inspection:
    inspection = exam.inspection().plus(map(from_source, exam.warnings), settings.limits.ignore)
    return (
        inspection
        if extra is None
        else with_words_checked(inspection, sound, take.text, extra, settings.limits)
    )
