"""Word error rates."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein

_RESAMPLES = 2000

Pairs = Sequence[tuple[str, str]]
"""References with their hypotheses."""


def word_error_rate(pairs: Pairs) -> float:
    errors, words = _counts(pairs).sum(0)
    return float(errors / words)


def interval(pairs: Pairs) -> tuple[float, float]:
    """The 95% confidence interval, by resampling clips."""
    counts, random = _counts(pairs), np.random.default_rng(0)
    totals = np.array(
        [counts[random.integers(len(counts), size=len(counts))].sum(0) for _ in range(_RESAMPLES)]
    )
    low, high = np.percentile(totals[:, 0] / totals[:, 1], [2.5, 97.5]).tolist()
    return low, high


def by_position(pairs: Pairs) -> list[float]:
    """The share of references whose first word is wrong or missing, then whose second is, and so on."""
    wrong: Counter[int] = Counter()
    present: Counter[int] = Counter()
    for reference, hypothesis in pairs:
        present.update(range(len(reference.split())))
        edits = Levenshtein.editops(reference.split(), hypothesis.split())
        wrong.update(edit.src_pos for edit in edits if edit.tag != "insert")
    return [wrong[place] / total for place, total in sorted(present.items())]


def _counts(pairs: Pairs) -> np.ndarray:
    """Each pair's errors and words."""
    return np.array([(Levenshtein.distance(a.split(), b.split()), len(a.split())) for a, b in pairs])
