"""Check one take from its files, in a worker."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from avir_landmarks.drawing import jpeg
from avir_landmarks.models import load_models
from avir_landmarks.search import count_faces
from avir_prep.corpus import FrameFlag, Take
from avir_prep.media.audio import Samples
from avir_prep.pipelines.settings import Job, Settings
from avir_prep.quality.analysis import TakeAnalysis
from avir_prep.quality.findings import CheckResult, from_source
from avir_prep.quality.rules.words import with_words_checked
from avir_prep.speech.dictionary import Pronunciations

_THUMBNAIL_WIDTH = 160
_THUMBNAILS_A_SECOND = 4
_MOST_KEPT = 200


def check_take(
    job: Job, settings: Settings, extra: Pronunciations | None, threads: int
) -> tuple[CheckResult, bytes]:
    """Also gives a picture of the worst finding. Without `extra`, the words are not checked."""
    exam = thorough_examination(job.take, settings, job.tracking_key, threads)
    pictures, every = {}, max(round(settings.fps / _THUMBNAILS_A_SECOND), 1)
    for number, (frame_set, _, _) in enumerate(exam.measured):
        if number % every == 0:
            stream = (
                "ir"
                if FrameFlag.TRANSFERRED in next(iter(frame_set.frames.values())).flags
                else exam.reader.streams[0]
            )
            pictures[number] = exam.reader.shrunk(frame_set, stream, _THUMBNAIL_WIDTH)
        if len(pictures) > _MOST_KEPT:
            every *= 2
            pictures = {kept: picture for kept, picture in pictures.items() if kept % every == 0}
    inspection = concluded(exam, job.take, joined(exam.sound()), settings, extra)
    if not inspection.findings:
        return inspection, b""
    worst = inspection.findings[0].middle_s * settings.fps
    return inspection, jpeg(pictures[min(pictures, key=lambda number: abs(number - worst))], 70)


def thorough_examination(take: Take, settings: Settings, key: str, threads: int) -> TakeAnalysis:
    """Unlike a build's, it searches the whole picture for other faces."""
    census = partial(count_faces, load_models(settings.tracking.model))
    return TakeAnalysis(take, settings.tracking, settings.limits, settings.cache, key, threads, census)


def joined(blocks: Iterable[Samples]) -> Samples:
    return np.concatenate([np.zeros(0, np.int16), *blocks])


def concluded(
    exam: TakeAnalysis, take: Take, sound: Samples, settings: Settings, extra: Pronunciations | None
) -> CheckResult:
    inspection = exam.inspection().plus(map(from_source, exam.warnings), settings.limits.ignore)
    return (
        inspection
        if extra is None
        else with_words_checked(inspection, sound, take.text, extra, settings.limits)
    )
