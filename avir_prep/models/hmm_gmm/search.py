"""Find the best paths through left-to-right word models, with an optional pause round each word.

All scores are logarithms. A score at "time t" lies between frames t - 1 and t, so T frames have T + 1.
A state's stay of any length is a difference of running sums, so nothing here loops over the frames.
"""

from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from avir_prep.models.language import EDGE

STATES = 5
PAUSE = EDGE
"""The pause has the first model. Each word's is numbered as its token."""
_WORDS = slice(PAUSE + 1, None)

Scores = NDArray[Any]


class Trellis:
    """This is one clip's scores, as (T, models, STATES), and each state's for staying and for leaving."""

    def __init__(self, scores: Scores, stay: Scores, leave: Scores) -> None:
        self._scores, self._stay, self._leave = scores, stay, leave
        self.times = len(scores) + 1
        self._sums = np.zeros((STATES, len(stay), self.times))
        np.cumsum((scores + stay).T, axis=2, dtype=float, out=self._sums[..., 1:])
        self._exits = (leave - stay).T[..., None]

    def reversed(self) -> "Trellis":
        """Give the trellis whose paths are this one's, run backwards."""
        return Trellis(self._scores[::-1, :, ::-1], self._stay[:, ::-1], self._leave[:, ::-1])

    def start(self) -> Scores:
        """Give the scores of having said nothing, and not even paused, by each time."""
        return np.concatenate([[0], np.full(self.times - 1, -np.inf)])

    def through(self, entering: Scores, models: int | slice) -> Scores:
        """Turn the scores of entering a model, or each of several, at each time into those of leaving it."""
        for state in range(STATES):
            entering = self._through(entering, state, models)
        return entering

    def paused(self, entering: Scores) -> Scores:
        """Give the better of going straight on and of pausing first."""
        return np.maximum(entering, self.through(entering, PAUSE))

    def align(self, words: Sequence[int]) -> NDArray[np.int64]:
        """Give each frame's state, numbered across all models, on the best path that says those words."""
        models = [PAUSE, *(model for word in words for model in (word, PAUSE))]
        passed, scores = [], self.start()
        for model in models:
            entering = [scores]
            for state in range(STATES):
                entering.append(self._through(entering[-1], state, model))
            passed.append(entering)
            scores = np.maximum(scores, entering[-1]) if model == PAUSE else entering[-1]
        path, end = np.zeros(self.times - 1, np.int64), self.times - 1
        for model, entering in zip(reversed(models), reversed(passed), strict=True):
            if model == PAUSE and entering[0][end] >= entering[-1][end]:
                continue
            for state in reversed(range(STATES)):
                start = int((entering[state][:end] - self._sums[state, model, :end]).argmax())
                path[start:end], end = model * STATES + state, start
        return path

    def _through(self, entering: Scores, state: int, models: int | slice) -> Scores:
        sums = self._sums[state, models]
        best = np.maximum.accumulate(entering - sums, axis=-1)
        leaving = np.full(best.shape, -np.inf)
        leaving[..., 1:] = best[..., :-1] + sums[..., 1:] + self._exits[state, models]
        return leaving


def best_sentences(trellis: Trellis, follows: Scores) -> Iterator[tuple[int, ...]]:
    """Yield every sentence that fits the clip, in the order of their best paths.

    `follows[a, b]` scores token b after token a. This is A* search, with the exact score of the rest.
    """
    future, order = _future(trellis, follows), count()
    # An entry holds the scores from before its last word, which its rivals share, or None if it is whole.
    queue: list[tuple[float, int, tuple[int, ...], Scores | None]] = []
    heappush(queue, (0, next(order), (), trellis.start()))
    while queue:
        _, _, words, scores = heappop(queue)
        if scores is None:
            yield words
            continue
        *_, before, last = EDGE, EDGE, *words
        scores = trellis.paused(trellis.through(scores + follows[before, last], last) if words else scores)
        if words and (whole := scores[-1] + follows[last, EDGE]) > -np.inf:
            heappush(queue, (-round(whole, 6), -next(order), words, None))
        for word, promise in enumerate(((scores + future).max(1) + follows[last, 1:]).tolist(), 1):
            if promise > -np.inf:  # Among equals the latest goes first, so that ties end.
                heappush(queue, (-round(promise, 6), -next(order), (*words, word), scores))


def _future(trellis: Trellis, follows: Scores) -> Scores:
    """Give the best score of the rest of the clip if it starts with each word at each time."""
    backwards = trellis.reversed()
    future = backwards.start() + follows[1:, EDGE, None]
    while True:  # Each turn allows one word more.
        said, before = backwards.through(backwards.paused(future), _WORDS), future.copy()
        for word, scores in enumerate(said, 1):
            np.maximum(future, follows[1:, word, None] + scores, out=future)
        if np.array_equal(future, before):
            return np.asarray(said[:, ::-1])
