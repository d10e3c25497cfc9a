"""Measure word error rates."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein

_RESAMPLES = 2000

Pairs = Sequence[tuple[str, str]]
"""Each pair is a reference and its hypothesis."""


def word_error_rate(pairs: Pairs) -> float:
    """Give the word edits of all the pairs, as a share of their references' words."""
    errors, words = _counts(pairs).sum(0)
    return float(errors / words)


def interval(pairs: Pairs) -> tuple[float, float]:
    """Give the word error rate's 95% confidence interval, by resampling clips."""
    counts = _counts(pairs)
    random = np.random.default_rng(0)
    totals = np.array(
        [counts[random.integers(len(counts), size=len(counts))].sum(0) for _ in range(_RESAMPLES)]
    )
    low, high = np.percentile(totals[:, 0] / totals[:, 1], [2.5, 97.5]).tolist()
    return low, high


def by_position(pairs: Pairs) -> list[float]:
    """Give the share of references whose first word is wrong or missing, then their second, and so on."""
    wrong: Counter[int] = Counter()
    present: Counter[int] = Counter()
    for reference, hypothesis in pairs:
        present.update(range(len(reference.split())))
        edits = Levenshtein.editops(reference.split(), hypothesis.split())
        wrong.update(edit.src_pos for edit in edits if edit.tag != "insert")
    return [wrong[place] / total for place, total in sorted(present.items())]


def _counts(pairs: Pairs) -> np.ndarray:
    """Count each pair's errors and words, as (N, 2)."""
    return np.array(
        [
            (Levenshtein.distance(reference.split(), hypothesis.split()), len(reference.split()))
            for reference, hypothesis in pairs
        ]
    )
