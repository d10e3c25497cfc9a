"""baseline liveness: how often a true response is refused, and how often a replayed video passes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from random import Random
from typing import NamedTuple

import numpy as np

from avir_prep.dataset.reader import Clip, Dataset
from avir_prep.liveness import Slots, challenge_from, nearest, slots_for
from avir_protocols.protocol import SPLITS

CHALLENGES_A_CLIP = 1000


class Trial(NamedTuple):
    text: str
    hypotheses: list[str]
    slots: Slots


class Rates(NamedTuple):
    words: int
    threshold: int
    """The acceptable Levenshtein distance."""
    false_acceptance: float
    false_rejection: float
    clips: int


def trials_of(readings: Iterable[tuple[Clip, list[str]]], dataset: Dataset) -> Iterator[Trial]:
    """Challenges are drawn from the words of the clip's own prompt set, in every split."""
    texts: dict[str, set[str]] = defaultdict(set)
    for clip in (clip for split in SPLITS for clip in dataset[split]):
        texts[clip.prompt_set] |= {clip.spoken_text} - {""}
    slots = cache(lambda prompt_set, length: slots_for(texts[prompt_set], length))
    for clip, hypotheses in readings:
        yield Trial(clip.spoken_text, hypotheses, slots(clip.prompt_set, len(clip.spoken_text.split())))


def error_rates(trials: Iterable[Trial], seed: int) -> Iterator[Rates]:
    """A random challenge that happens to be the clip's own text counts too, since that replay would pass."""
    random, own, others = Random(seed), defaultdict(list), defaultdict(list)
    for text, hypotheses, slots in trials:
        challenges = [challenge_from(slots, random.choice) for _ in range(CHALLENGES_A_CLIP)]
        distances = nearest([text, *challenges], hypotheses)
        own[len(slots)].append(distances[0])
        others[len(slots)].append(distances[1:])
    for words in sorted(own):
        genuine, replayed = np.array(own[words]), np.concatenate(others[words])
        for threshold in range(words + 1):
            accepted, refused = float((replayed <= threshold).mean()), float((genuine > threshold).mean())
            yield Rates(words, threshold, accepted, refused, len(genuine))


def operating_points(rates: list[Rates], most_accepted: float) -> Iterator[str]:
    for words in sorted({rate.words for rate in rates}):
        safe = [rate for rate in rates if rate.words == words and rate.false_acceptance < most_accepted]
        if best := max(safe, key=lambda rate: rate.threshold, default=None):
            yield (
                f"Phrases of {words}: at a distance of {best.threshold}, "
                f"{best.false_acceptance:.2%} false acceptance "
                f"and {best.false_rejection:.1%} false rejection of {best.clips}."
            )
        else:
            yield (
                f"Phrases of {words}: no distance keeps false acceptance under {most_accepted:.0%}. "
                "Use longer phrases, or a smaller --n-best."
            )
