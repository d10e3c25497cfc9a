"""The rules about lips against sound. A small offset shows only over a long video, or a whole sitting."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from avir_prep.corpus import Take
from avir_prep.quality.findings import CheckResult, Finding, found
from avir_prep.quality.measurements import LAGS_S, LipMeasurements
from avir_prep.quality.speaker import MOVING_LIPS, seems_to_listen
from avir_prep.quality.thresholds import Thresholds

_SHORTEST_TAKE_S = 1.5
_GROSS_LAG_S, _CLEARLY_BETTER = 0.2, 0.08  # The second is of a correlation.
_ENOUGH_S = 15
# One sitting scores about 0.5. Clips with different offsets cancel, and score less.
_LEAST_POOLED_SCORE, _LEAST_POOLED_LEAD = 0.3, 0.15
_IN_STEP_S = 0.025


def of_one_take(lips: LipMeasurements, is_studio: bool, limits: Thresholds) -> Iterator[Finding]:
    """Find lips that keep still during speech. In a studio's clear sound, a gross lag shows too."""
    whole = lips.start_s, lips.end_s
    if lips.end_s - lips.start_s < _SHORTEST_TAKE_S:
        return
    scores = lips.by_syllable
    lag_s, in_step = LAGS_S[scores.argmax()], scores[np.abs(LAGS_S) <= _GROSS_LAG_S / 2].max()
    if lips.motion < limits.least_lip_motion:
        yield found(
            "covered_mouth", whole, lips.motion, "there is speech, but the lips are hidden or do not move"
        )
    elif (
        is_studio
        and abs(lag_s) > max(_GROSS_LAG_S, limits.most_offset_s)
        and scores.max() > in_step + _CLEARLY_BETTER
    ):
        yield found("out_of_step", whole, lag_s, f"its sound seems to come {_lateness(lag_s)}")


def off_screen(lips: LipMeasurements) -> Iterator[Finding]:
    """Find a face that is a listener's. It fails the take if its lips hardly move at all."""
    if seems_to_listen(lips):
        fact = "the face does not seem to speak, so the speaker may be out of view"
        yield found("off_screen", (lips.start_s, lips.end_s), lips.motion, fact, lips.motion <= MOVING_LIPS)


def with_sittings(
    takes: Sequence[Take], results: Sequence[CheckResult], limits: Thresholds
) -> list[CheckResult]:
    """Measure the sound's lag over each sitting or long video, and warn on all its takes if it is out."""
    pools = defaultdict(list)
    for number, (take, result) in enumerate(zip(takes, results, strict=True)):
        if result.lip_scores:
            is_alone = result.measures["seconds"] >= _ENOUGH_S or not take.sitting
            pools[number if is_alone else (take.speaker, take.sitting)].append(number)
    judged = list(results)
    for numbers in pools.values():
        own = [(results[number].lip_scores, results[number].measures["seconds"]) for number in numbers]
        if (lag_s := pooled_lag_s(own)) is None:
            continue
        subject = f"over the {len(numbers)} takes of its sitting, the" if numbers[1:] else "its"
        finding = found("out_of_step", (0, 0), lag_s, f"{subject} sound comes {_lateness(lag_s)}")
        for number in numbers:
            result = replace(results[number], measures=results[number].measures | {"sound_lag_s": lag_s})
            if abs(lag_s) > limits.most_offset_s:
                result = result.plus((), ["out_of_step"]).plus([finding], limits.ignore)
            judged[number] = result
    return judged


def pooled_lag_s(takes: Sequence[tuple[bytes, float]]) -> float | None:
    """Give the lag that takes share, from their `lip_scores` and lengths, or None if they do not show one."""
    lengths_s = [seconds for _, seconds in takes]
    if sum(lengths_s) < _ENOUGH_S:
        return None
    own_scores = [np.frombuffer(scores, np.float16) for scores, _ in takes]
    scores = np.average(np.array(own_scores, np.float32), 0, lengths_s)
    if scores.max() < _LEAST_POOLED_SCORE:
        return None
    # Syllables recur, so a sitting of few sentences may fit nearly as well one syllable out.
    if scores.max() < scores[np.abs(LAGS_S) < _IN_STEP_S].max() + _LEAST_POOLED_LEAD:
        scores[np.abs(LAGS_S) > 2 * _IN_STEP_S] = 0
    return round(float(LAGS_S[scores.argmax()]), 2)


def _lateness(lag_s: float) -> str:
    return f"{abs(lag_s):.2f} s {'after' if lag_s > 0 else 'before'} the lips"
