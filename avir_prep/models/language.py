"""Count an n-gram model of the training texts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

EDGE = 0
"""This token stands for a text's start and its end."""

History = tuple[int, ...]


class NGrams:
    """This counts texts, each as its tokens and its number of uses. Tokens run from 1 to `size` - 1."""

    def __init__(self, texts: Iterable[tuple[Sequence[int], int]], size: int, order: int) -> None:
        self._size = size
        self._followers: dict[History, Counter[int]] = defaultdict(Counter)
        for text, uses in texts:
            tokens = (EDGE, *text, EDGE)
            for place in range(1, len(tokens)):
                for start in range(max(place - order + 1, 0), place + 1):
                    self._followers[tokens[start:place]][tokens[place]] += uses

    def probabilities(self, history: History) -> NDArray[Any]:
        """Give each token's chance of following `history`.

        By Witten-Bell smoothing, a history that many kinds of token follow leans more on a shorter one.
        """
        shorter = self.probabilities(history[1:]) if history else np.full(self._size, 1 / self._size)
        if not (seen := self._followers.get(history)):
            return shorter
        counts = np.bincount(list(seen), list(seen.values()), self._size)
        return np.asarray((counts + len(seen) * shorter) / (seen.total() + len(seen)))
