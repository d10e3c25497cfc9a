"""The HMMs' search, against trying every path."""

from itertools import combinations, islice, product

import numpy as np
import pytest

pytest.importorskip("torch")

from avir_prep.models.hmm_gmm import search


def paths(words, frames, states):
    """Yield every sequence of (model, state) that says the words, with or without each pause."""
    for pauses in product([[], [0]], repeat=len(words) + 1):
        models = pauses[0] + [
            model for word, pause in zip(words, pauses[1:], strict=True) for model in (word, *pause)
        ]
        chain = list(product(models, range(states)))
        for cuts in combinations(range(1, frames), len(chain) - 1):
            yield list(zip(chain, (0, *cuts), (*cuts, frames), strict=True))


@pytest.mark.parametrize("seed", range(3))
def test_the_sentences_and_the_alignment_are_those_of_brute_force(monkeypatch, seed):
    monkeypatch.setattr(search, "STATES", 2)
    random, frames = np.random.default_rng(seed), 9
    scores, follows, staying = (
        random.normal(size=(frames, 3, 2)),
        random.normal(size=(3, 3)),
        random.random((3, 2)),
    )
    stay, leave = np.log(staying), np.log(1 - staying)

    def score(path):
        return sum(
            scores[start:end, *own].sum() + (end - start - 1) * stay[own] + leave[own]
            for own, start, end in path
        )

    sentences = [words for length in range(1, 5) for words in product((1, 2), repeat=length)]
    best = {words: max(paths(words, frames, 2), key=score) for words in sentences}
    totals = {words: score(best[words]) + follows[(0, *words), (*words, 0)].sum() for words in sentences}
    trellis = search.Trellis(scores, stay, leave)
    assert list(islice(search.best_sentences(trellis, follows), 99)) == sorted(totals, key=totals.get)[::-1]
    for words, path in best.items():
        expected = [2 * model + state for (model, state), start, end in path for _ in range(start, end)]
        assert trellis.align(words).tolist() == expected
