"""Measure from speech how late a separate microphone's sound is, so that it can be put in step."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple

from avir_prep.corpus import Take, in_turn
from avir_prep.errors import Rejected
from avir_prep.pipelines.settings import Job, Settings
from avir_prep.quality.analysis import TakeAnalysis, analyse
from avir_prep.quality.rules.sync import pooled_lag_s
from avir_prep.runtime.files import digest_of
from avir_prep.runtime.progress import Stage
from avir_prep.runtime.wording import count
from avir_prep.runtime.workers import Workers

_VERSION = 1  # Raise it whenever the scores change.
_TAKES_A_SITTING = 24


class Scores(NamedTuple):
    """How a take's lips go with its sound at each lag, and its length."""

    packed: bytes
    seconds: float


def with_delays(
    jobs: Sequence[Job], settings: Settings, workers: Workers, progress: Stage, notes: list[str]
) -> list[Take]:
    """Give the takes whose delay can be told, with it.

    A sitting with too little speech goes by all that were recorded with the same equipment.
    """
    sittings = defaultdict(list)
    for job in jobs:
        sittings[job.take.sound_path, job.take.speaker, job.take.sitting].append(job)
    samples = [
        job
        for own in sittings.values()
        for job in in_turn(own, lambda job: job.take.lighting)[:_TAKES_A_SITTING]
    ]
    results = settings.cache.map(
        workers,
        partial(_score, settings=settings),
        samples,
        place=lambda job: ("delays", job.take.speaker, digest_of(_VERSION, job.tracking_key)),
        kind=Scores,
        name=str,
        progress=progress,
    )
    pools: dict[tuple[str, ...], list[Scores]] = defaultdict(list)
    for job, result in zip(samples, results, strict=True):
        if not isinstance(result, Rejected) and result.packed:
            pools[job.take.sound_path, job.take.speaker, job.take.sitting].append(result)
            pools[(job.take.sound_path,)].append(result)
    lags_s = {key: lag_s for key, pool in pools.items() if (lag_s := pooled_lag_s(pool)) is not None}
    takes = [
        _delayed(job.take, lag_s)
        for key, own in sittings.items()
        if (lag_s := lags_s.get(key, lags_s.get(key[:1]))) is not None
        for job in own
    ]
    if takes:
        amounts = " to ".join(
            dict.fromkeys(f"{pick(t.sound_delay_s for t in takes):.2f}" for pick in (min, max))
        )
        notes.append(f"The sound of {count(len(takes), 'take')} came {amounts} s late, and was put in step.")
    if len(takes) < len(jobs):
        notes.append(
            f"The microphone's delay in {count(len(jobs) - len(takes), 'take')} could not be measured, so it "
            "was not corrected. That needs 15 s of clear speech, with the same camera and microphone."
        )
    return takes


def _delayed(take: Take, lag_s: float) -> Take:
    return replace(
        take, sound_delay_s=lag_s, attributes=(*take.attributes, ("sound_delay_s", f"{lag_s:.2f}"))
    )


def _score(job: Job, settings: Settings) -> Scores:
    """The landmarks go to the cache, so the build does not track this take again."""

    def scores(analysis: TakeAnalysis) -> Scores:
        for _ in chain(analysis.frames, analysis.sound()):
            pass
        measured = analysis.measurements()
        return Scores(measured.lips.packed_scores if measured.lips else b"", measured.seconds)

    return analyse(job.take, settings.tracking, settings.cache, job.tracking_key, 1, scores)
