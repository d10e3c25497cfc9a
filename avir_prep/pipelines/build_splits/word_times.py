"""Align the clips that have text and sound but no timings, and look for misreadings in them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from avir_prep.corpus import Take
from avir_prep.dataset.shard import read_sound
from avir_prep.errors import Rejected
from avir_prep.pipelines.build_splits.outcome import ClipOutcome
from avir_prep.pipelines.settings import Settings
from avir_prep.quality.clip_record import failure_of
from avir_prep.quality.rules.words import Alignment, hear
from avir_prep.quality.thresholds import Thresholds
from avir_prep.runtime.files import digest_of
from avir_prep.runtime.progress import Stage
from avir_prep.runtime.workers import Workers
from avir_prep.speech.dictionary import Pronunciations
from avir_prep.speech.recogniser import NOT_INSTALLED, is_installed

_VERSION = 5  # Raise it whenever the aligner's output changes.


def add_word_times(
    outcomes: Sequence[ClipOutcome],
    extra: Pronunciations,
    settings: Settings,
    workers: Workers,
    progress: Stage,
) -> list[str]:
    """Give word times to the built clips that lack them, and reject any whose sound is another sentence.

    Returns notes for the user.
    """
    to_do = [
        o for o in outcomes if o.is_built and o.stored and o.stored.sample_count and _is_to_be_heard(o.take)
    ]
    if to_do and not is_installed():
        return [NOT_INSTALLED]
    limits = settings.limits
    shared = digest_of(_VERSION, extra, limits.misread_caution, "misread" in limits.ignore)
    results = settings.cache.map(
        workers,
        partial(hear_clip, extra=extra, limits=limits),
        to_do,
        place=lambda own: (
            "words",
            own.take.speaker,
            digest_of(shared, own.sound_key, own.take.text, own.take.words),
        ),
        kind=Alignment,
        name=str,
        progress=progress,
    )
    for outcome, result in zip(to_do, results, strict=True):
        words, failure, findings = Alignment([], str(result), []) if isinstance(result, Rejected) else result
        take, outcome.aligned, outcome.misreads = outcome.take, not failure, findings
        warnings = (*take.warnings, f"no word times: {failure}") if failure else take.warnings
        outcome.take = replace(take, words=tuple(words), warnings=warnings)
        if fault := failure_of(take, findings):
            outcome.reason = f"{fault}; correct the text, or accept the take in review"
    return []


def _is_to_be_heard(take: Take) -> bool:
    are_words_given = take.words and not (take.part and take.part.is_aligned)
    return take.may_be_heard and not are_words_given


def hear_clip(outcome: ClipOutcome, extra: Pronunciations, limits: Thresholds) -> Alignment:
    """Align one stored clip. This runs in a worker."""
    assert outcome.shard and outcome.stored
    return hear(
        read_sound(outcome.shard, outcome.stored), outcome.take.text, extra, limits, outcome.take.words
    )
