"""Judge stored clips from their measurements, so that a new threshold decodes and crops nothing."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from avir_prep.dataset.shard import StoredClip, read_measurements
from avir_prep.errors import AvirError, Rejected
from avir_prep.pipelines.build_splits.outcome import ClipOutcome
from avir_prep.pipelines.cutting.by_faces import needs_recutting
from avir_prep.pipelines.settings import Settings
from avir_prep.quality.clip_record import failure_of
from avir_prep.quality.findings import CheckResult
from avir_prep.quality.rules import judge
from avir_prep.quality.thresholds import Thresholds
from avir_prep.runtime.files import digest_of
from avir_prep.runtime.progress import Stage
from avir_prep.runtime.workers import Workers

_CLIPS_A_TASK = 200


class Batch(NamedTuple):
    """Some clips of one shard, each with its take's `lighting`, `is_recorded` and `is_unvetted`."""

    speaker: str
    shard: Path
    clips: list[StoredClip]
    conditions: list[tuple[str, bool, bool]]


def judge_clips(
    outcomes: Sequence[ClipOutcome], settings: Settings, workers: Workers, progress: Stage
) -> None:
    """Give each stored clip its findings, and reject those that fail."""
    by_shard: dict[Path, list[ClipOutcome]] = defaultdict(list)
    for outcome in outcomes:
        if (stored := outcome.stored) and outcome.shard and not outcome.reason:
            outcome.reason = settings.gap_rule(outcome.take).fault(
                stored.gaps, stored.frame_count, settings.fps
            )
            outcome.needs_recutting = bool(outcome.reason)
            if not outcome.reason:
                by_shard[outcome.shard].append(outcome)
    groups, batches = [], []
    for shard, own in by_shard.items():
        for start in range(0, len(own), _CLIPS_A_TASK):
            groups.append(group := own[start : start + _CLIPS_A_TASK])
            clips = [outcome.stored for outcome in group if outcome.stored]
            batches.append(
                Batch(
                    own[0].take.speaker,
                    shard,
                    clips,
                    [(o.take.lighting, o.take.is_recorded, o.take.is_unvetted) for o in group],
                )
            )

    def place(batch: Batch) -> tuple[str, str, str]:
        key = digest_of(settings.judging_key, [clip.key for clip in batch.clips], batch.conditions)
        return "verdicts", batch.speaker, key

    results = settings.cache.map(
        workers,
        partial(judge_batch, limits=settings.limits),
        batches,
        place=place,
        kind=list[CheckResult],
        name=lambda batch: f"the clips of {batch.speaker}",
        progress=progress,
    )
    for group, checked in zip(groups, results, strict=True):
        if isinstance(checked, Rejected):
            raise AvirError(f"The clips of {group[0].take.speaker} could not be checked: {checked}.")
        for outcome, result in zip(group, checked, strict=True):
            outcome.checked, outcome.reason = result, failure_of(outcome.take, result.findings)
            outcome.needs_recutting = needs_recutting(outcome.take, result.findings)


def judge_batch(batch: Batch, limits: Thresholds) -> list[CheckResult]:
    """Judge each clip of a batch. This runs in a worker."""
    takes = zip(read_measurements(batch.shard, batch.clips), batch.conditions, strict=True)
    return [
        judge(own, lighting, is_recorded, limits, is_unvetted)
        for own, (lighting, is_recorded, is_unvetted) in takes
    ]
