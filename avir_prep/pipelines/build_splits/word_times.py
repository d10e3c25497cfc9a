"""Align the clips that have text and sound but no timings, and look for misreadings in them."""

from dataclasses import replace
from pathlib import Path

from avir_prep.corpus import Word
from avir_prep.dataset.shard import StoredClip, read_sound
from avir_prep.errors import Rejected
from avir_prep.pipelines.build_splits.outcome import ClipOutcome
from avir_prep.pipelines.settings import Settings
from avir_prep.quality.findings import Finding
from avir_prep.quality.hearing import Alignment
from avir_prep.quality.thresholds import Thresholds
from avir_prep.runtime.files import digest_of
from avir_prep.runtime.workers import OnProgress, Workers
from avir_prep.speech.dictionary import Pronunciations

_STAGE = "words"
_VERSION = 2  # Raise it whenever the aligner's output changes.


def add_word_times(
    outcomes: list[ClipOutcome],
    extra: Pronunciations,
    settings: Settings,
    workers: Workers,
    on_progress: OnProgress,
) -> None:
    to_do, limits = [], settings.limits
    shared = digest_of(_VERSION, extra, limits.misread_caution, "misread" in limits.ignore)
    for outcome in outcomes:
        take, stored = outcome.take, outcome.stored
        if stored and stored.sample_count and take.text and not take.words:
            place = _STAGE, take.speaker, digest_of(shared, outcome.sound_key, take.text)
            if cached := settings.cache.load(*place, Alignment):
                _apply(outcome, *cached)
            else:
                to_do.append((outcome, place))
    tasks = ((outcome.shard, outcome.stored, outcome.take.text, extra, limits) for outcome, _ in to_do)
    results = workers.map(f"{__name__}:hear_clip", tasks)
    for done, ((outcome, place), result) in enumerate(zip(to_do, results, strict=True), 1):
        if isinstance(result, Rejected):
            result = Alignment([], str(result), [])
        else:
            settings.cache.store(*place, result)
        _apply(outcome, *result)
        on_progress(done, len(to_do), done / len(to_do))


def hear_clip(
    shard: Path, clip: StoredClip, text: str, extra: Pronunciations, limits: Thresholds
) -> Alignment:
    """This runs in a worker."""
    from avir_prep.quality.rules.words import hear

    return hear(read_sound(shard, clip), text, extra, limits)


def _apply(outcome: ClipOutcome, words: list[Word], failure: str, findings: list[Finding]) -> None:
    take, outcome.aligned, outcome.misreads = outcome.take, not failure, findings
    warnings = (*take.warnings, f"no word times: {failure}") if failure else take.warnings
    outcome.take = replace(take, words=tuple(words), warnings=warnings)
