"""Align the clips that have text and sound but no timings."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from avir_prep.build.outcome import Outcome
from avir_prep.cache import Cache
from avir_prep.corpus import Word
from avir_prep.dataset.shard import StoredClip, read_sound
from avir_prep.errors import Rejected
from avir_prep.files import digest_of
from avir_prep.speech.dictionary import Pronunciations
from avir_prep.workers import OnProgress, Workers

_STAGE = "words"
_VERSION = 1  # Raise it whenever the aligner's output changes.


def add_word_times(
    outcomes: list[Outcome], extra: Pronunciations, cache: Cache, workers: Workers, on_progress: OnProgress
) -> None:
    to_do = []
    for outcome in outcomes:
        take, stored = outcome.take, outcome.stored
        if stored and stored.sample_count and take.text and not take.words:
            key = digest_of(_VERSION, outcome.sound_key, take.text, extra)
            if cached := cache.load(_STAGE, take.speaker, key):
                _apply(outcome, cached)
            else:
                to_do.append((outcome, key))
    tasks = ((outcome.shard, outcome.stored, outcome.take.text, extra) for outcome, _ in to_do)
    for done, ((outcome, key), entry) in enumerate(
        zip(to_do, workers.map(f"{__name__}:align_clip", tasks), strict=True), 1
    ):
        if isinstance(entry, Rejected):
            entry = {"failure": str(entry)}
        else:
            cache.store(_STAGE, outcome.take.speaker, key, **entry)
        _apply(outcome, entry)
        on_progress(done, len(to_do), done / len(to_do))


def align_clip(shard: Path, clip: StoredClip, text: str, extra: Pronunciations) -> dict[str, Any]:
    """This runs in a worker."""
    from avir_prep.speech.aligner import Unaligned, aligner_for

    try:
        words = aligner_for(extra).align(read_sound(shard, clip), text)
    except Unaligned as failure:
        return {"failure": str(failure)}
    return {"words": [word.word for word in words], "spans": [word[1:] for word in words]}


def _apply(outcome: Outcome, entry: dict[str, Any]) -> None:
    take = outcome.take
    if "failure" in entry:
        outcome.take = replace(take, warnings=(*take.warnings, f"no word times: {entry['failure']}"))
    else:
        pairs = zip(entry["words"], entry["spans"], strict=True)
        outcome.take = replace(
            take, words=tuple(Word(str(word), float(a), float(b)) for word, (a, b) in pairs)
        )
        outcome.aligned = True
