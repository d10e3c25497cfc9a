"""Decode by CTC prefix beam search, with an n-gram model of the training texts."""

from collections import Counter, defaultdict
from functools import cache
from heapq import nlargest
from itertools import groupby
from math import exp
from typing import Any

import numpy as np
from numpy.typing import NDArray

from avir_prep.models.ctc.config import BLANK, CtcConfig
from avir_prep.models.language import EDGE, NGrams

BEAM = 200
_WORD_BONUS = 1.5  # The thesis's beta.
# Its alpha is 1. A network that reads whole words has learnt their order already, and more would do harm.
_USUAL_WEIGHTS = {"words": 0.0, "characters": 1.0}
_ORDERS = {"words": 2, "characters": 6}
_LEAST_PROBABILITY, _MOST_TOKENS_A_STEP = 1e-6, 16

Prefix = tuple[int, ...]


class Decoder:
    """A decoder turns a clip's log probabilities, of shape (steps, tokens), into text."""

    def __init__(self, config: CtcConfig, language_weight: float | None = None) -> None:
        if language_weight is None:
            language_weight = _USUAL_WEIGHTS[config.units]
        self._config = config
        self._vocabulary = config.vocabulary
        self._weight = language_weight
        self._history = _ORDERS[config.units] - 1
        numbers = {token: number for number, token in enumerate(self._vocabulary)}
        texts = (([numbers[own] for own in config.tokens(text)], uses) for text, uses in config.texts.items())
        language = NGrams(texts, len(numbers), _ORDERS[config.units])
        self._bonus = np.array(
            [exp(_WORD_BONUS) if config.units == "words" or token == " " else 1 for token in self._vocabulary]
        )
        self._factors = cache(
            lambda history: ((language.probabilities(history) * self._bonus) ** self._weight).tolist()
        )

    def greedy(self, log_probabilities: NDArray[Any]) -> str:
        """Give the text of each step's likeliest token, with no language model."""
        return self._config.text(
            self._vocabulary[token_id]
            for token_id, _ in groupby(log_probabilities.argmax(1))
            if token_id != BLANK
        )

    def n_best(self, log_probabilities: NDArray[Any], count: int) -> list[str]:
        """Give up to `count` of the likeliest texts, best first."""
        # For each prefix, the weight of its paths that end in a blank, and of the rest.
        beam: dict[Prefix, list[float]] = {(EDGE,): [1, 0]}
        for step in np.exp(log_probabilities.astype(float)):
            likely = [
                token_id
                for token_id in step.argsort()[-_MOST_TOKENS_A_STEP:].tolist()
                if token_id != BLANK and step[token_id] > _LEAST_PROBABILITY
            ]
            probabilities = step.tolist()
            grown: dict[Prefix, list[float]] = defaultdict(lambda: [0, 0])
            for prefix, (blank, non_blank) in beam.items():
                grown[prefix][0] += (blank + non_blank) * probabilities[BLANK]
                grown[prefix][1] += non_blank * probabilities[prefix[-1]]
                factors = self._factors(prefix[-self._history :])
                for token_id in likely:
                    # A token can follow itself only across a blank.
                    weight = blank if token_id == prefix[-1] else blank + non_blank
                    grown[(*prefix, token_id)][1] += weight * probabilities[token_id] * factors[token_id]
            kept = nlargest(max(BEAM, count), grown.items(), key=lambda item: item[1][0] + item[1][1])
            best = sum(kept[0][1])  # Rescaled, or a long clip's weights would underflow.
            beam = {prefix: [blank / best, non_blank / best] for prefix, (blank, non_blank) in kept}
        texts: Counter[str] = Counter()
        for prefix, weights in beam.items():
            text = self._config.text(self._vocabulary[number] for number in prefix[1:])
            texts[text] += sum(weights) * self._factors(prefix[-self._history :])[EDGE]
        return [text for text, _ in texts.most_common(count)]
