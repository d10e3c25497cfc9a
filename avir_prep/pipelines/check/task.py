"""Check one take from its files, in a worker."""

from functools import partial
from typing import NamedTuple

import numpy as np

from avir_landmarks.drawing import jpeg
from avir_landmarks.shape import Image
from avir_prep.corpus import FrameFlag, Take
from avir_prep.media.audio import Samples
from avir_prep.pipelines.cutting.by_faces import has_loose_margins
from avir_prep.pipelines.settings import Job, Settings
from avir_prep.quality.analysis import TakeAnalysis, analyse
from avir_prep.quality.findings import CheckResult, from_source
from avir_prep.quality.measurements import Measurements
from avir_prep.quality.rules import judge
from avir_prep.quality.rules.words import with_words_checked
from avir_prep.speech.dictionary import Pronunciations

_THUMBNAIL_WIDTH = 160
_THUMBNAILS_A_SECOND = 4
_MOST_KEPT = 200


class CheckedTake(NamedTuple):
    """A take's findings, with a JPEG of the worst if there is any."""

    result: CheckResult
    picture: bytes
    needs_recutting: bool = False


def check_take(job: Job, settings: Settings, extra: Pronunciations | None, threads: int) -> CheckedTake:
    """Put a take through every check. If `extra` is None, its words are not checked."""
    use = partial(_check, take=job.take, settings=settings, extra=extra)
    return analyse(job.take, settings.tracking, settings.cache, job.tracking_key, threads, use)


def _check(
    analysis: TakeAnalysis, take: Take, settings: Settings, extra: Pronunciations | None
) -> CheckedTake:
    pictures = _thumbnails(analysis, settings.fps)
    result, _, measurements = conclude(analysis, take, settings, extra)
    is_loose = has_loose_margins(take, measurements)
    if not result.findings:
        return CheckedTake(result, b"", is_loose)
    worst = result.findings[0].middle_s * settings.fps
    return CheckedTake(
        result, jpeg(pictures[min(pictures, key=lambda number: abs(number - worst))], 70), is_loose
    )


def conclude(
    analysis: TakeAnalysis, take: Take, settings: Settings, extra: Pronunciations | None
) -> tuple[CheckResult, Samples, Measurements]:
    """Read the sound of a take whose frames have all been read. Give its findings, sound and measurements."""
    sound = np.concatenate([np.zeros(0, np.int16), *analysis.sound()])
    measurements = analysis.measurements()
    result = judge(measurements, take.lighting, take.is_recorded, settings.limits, take.is_unvetted)
    result = result.plus(map(from_source, analysis.warnings), settings.limits.ignore)
    if extra is not None and take.may_be_heard:
        result = with_words_checked(result, sound, take.text, extra, settings.limits)
    return result, sound, measurements


def _thumbnails(analysis: TakeAnalysis, fps: float) -> dict[int, Image]:
    """Read all the frames, keeping small pictures by frame number. A long take keeps them further apart."""
    pictures, every = {}, max(round(fps / _THUMBNAILS_A_SECOND), 1)
    first_stream = analysis.reader.streams[0]
    for number, (frame_set, *_) in enumerate(analysis.frames):
        if number % every == 0:
            ir_leads = FrameFlag.TRANSFERRED in frame_set.frames[first_stream].flags
            pictures[number] = analysis.reader.shrunk(
                frame_set, "ir" if ir_leads else first_stream, _THUMBNAIL_WIDTH
            )
        if len(pictures) > _MOST_KEPT:
            every *= 2
            pictures = {kept: picture for kept, picture in pictures.items() if kept % every == 0}
    return pictures
