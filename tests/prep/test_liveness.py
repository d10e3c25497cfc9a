from itertools import product

import pytest

from avir_prep.liveness import make_challenge, slots_for, verify
from avir_prep.models.spoofing import Trial, error_rates
from avir_protocols.words import DIGITS


def edits(one, other):
    if not one or not other:
        return len(one) + len(other)
    swap = edits(one[1:], other[1:]) + (one[0] != other[0])
    return min(swap, edits(one[1:], other) + 1, edits(one, other[1:]) + 1)


def test_false_acceptance_matches_an_exact_count():
    words, hypotheses = (
        ["red", "green", "blue"],
        ["red red blue green", "green blue red", "blue red green green red"],
    )
    nearest = [min(edits(c, h.split()) for h in hypotheses) for c in map(list, product(words, repeat=4))]
    trials = [Trial("red red blue blue", hypotheses, [words] * 4)] * 40
    for rate in error_rates(trials, seed=0):
        exact = sum(distance <= rate.threshold for distance in nearest) / 3**4
        assert rate.false_acceptance == pytest.approx(exact, abs=4 * (exact * (1 - exact) / 40_000) ** 0.5)
        assert rate.false_rejection == (rate.threshold < 1)
        if rate.threshold < 4:
            challenges = map(" ".join, product(words, repeat=4))
            assert sum(verify(challenge, hypotheses, rate.threshold) for challenge in challenges) == round(
                exact * 81
            )


def test_the_verifier_reads_text_as_it_is_shown_and_never_passes_silence():
    assert verify("1 2, 3", ["nine", "One two four"], 1)
    assert not verify("1 2, 3", ["nine", "one two four"], 0)
    assert not verify("one two", [], 1)
    with pytest.raises(ValueError, match="silence would pass"):
        verify("one two", [""], 2)


def test_challenges_differ_and_follow_a_grammar_where_there_is_one():
    assert len({make_challenge(20) for _ in range(50)}) == 50
    assert set(make_challenge(500).split()) == set(DIGITS)
    assert slots_for(["bin red", "lay blue"], 2) == [["bin", "lay"], ["blue", "red"]]
    sentences = [
        f"{verb} {colour}" for verb in ("bin", "lay", "set") for colour in ("red", "blue", "white", "green")
    ]
    assert slots_for([*sentences, "bin the red"], 2)[0] == ["bin", "lay", "set"]
    assert slots_for(["one two", "two one"], 2) == [["one", "two"]] * 2
    assert slots_for(["one two"], 2) == [["one", "two"]] * 2
