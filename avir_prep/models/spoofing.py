"""Measure how often a true response is refused and a replayed video passes, for `baseline liveness`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from random import Random
from typing import NamedTuple

import numpy as np

from avir_prep.dataset.clip import Clip
from avir_prep.dataset.reader import Dataset
from avir_prep.liveness import Slots, challenge_from, nearest, slots_for
from avir_protocols.protocol import SPLITS

CHALLENGES_A_CLIP = 1000


class Trial(NamedTuple):
    """A trial holds a clip's true text, the model's readings of it, and the words to draw challenges from."""

    text: str
    hypotheses: list[str]
    slots: Slots


class Rates(NamedTuple):
    """These are the error rates, from 0 to 1, for one phrase length at one threshold."""

    words: int
    threshold: int
    """This is the acceptable Levenshtein distance, in words."""
    false_acceptance: float
    false_rejection: float
    clips: int


def trials_of(readings: Iterable[tuple[Clip, list[str]]], dataset: Dataset) -> Iterator[Trial]:
    """Make a trial of each clip. Challenges use the words of the clip's own prompt set, in every split."""
    texts: dict[str, set[str]] = defaultdict(set)
    for split in SPLITS:
        for clip in dataset[split]:
            if text := clip.spoken_text:
                texts[clip.prompt_set].add(text)
    slots = cache(lambda prompt_set, length: slots_for(texts[prompt_set], length))
    for clip, hypotheses in readings:
        yield Trial(clip.spoken_text, hypotheses, slots(clip.prompt_set, len(clip.spoken_text.split())))


def error_rates(trials: Iterable[Trial], seed: int) -> Iterator[Rates]:
    """Yield the rates for each phrase length and threshold.

    A random challenge that happens to be the clip's own text counts too, since that replay would pass.
    """
    random = Random(seed)
    genuine_distances, replay_distances = defaultdict(list), defaultdict(list)
    for text, hypotheses, slots in trials:
        challenges = [challenge_from(slots, random.choice) for _ in range(CHALLENGES_A_CLIP)]
        distances = nearest([text, *challenges], hypotheses)
        genuine_distances[len(slots)].append(distances[0])
        replay_distances[len(slots)].append(distances[1:])
    for words in sorted(genuine_distances):
        genuine, replayed = np.array(genuine_distances[words]), np.concatenate(replay_distances[words])
        for threshold in range(words + 1):
            accepted = float((replayed <= threshold).mean())
            refused = float((genuine > threshold).mean())
            yield Rates(words, threshold, accepted, refused, len(genuine))


def operating_points(rates: list[Rates], most_accepted: float) -> Iterator[str]:
    """Describe each phrase length's loosest threshold that keeps false acceptance under `most_accepted`."""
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
