"""The rules about the sound: its level, losses, clipping and noise, and speech at its ends."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from avir_prep.quality.findings import Finding, found
from avir_prep.quality.measuring.audio_meter import LEAST_RISE_DB, NEAR_PEAK, STEP, STEP_S, SoundLevels
from avir_prep.quality.signals import middle, runs
from avir_prep.quality.thresholds import Thresholds

_SPEECH_WITHIN_DB, _VOWEL_WITHIN_DB = 25, 12
_EDGE_S = 0.16
_LOUD_DBFS = -45
_AUDIBLE_PEAK, _LOUD_PEAK = 30, 1000
_LONG_LOSS_S = 0.08


class Edge(NamedTuple):
    """The sound at the start or the end of a take."""

    name: str
    span: tuple[float, float]
    level_db: float


def edges(levels: SoundLevels, recorded_s: tuple[float, float]) -> list[Edge]:
    """Measure both ends of what was recorded, unless it is too brief to have two."""
    (first, stop), length = _steps(levels, recorded_s), round(_EDGE_S / STEP_S)
    starts = {"start": first, "end": stop - length} if stop - first >= 2 * length else {}
    return [
        # The median, so that a click does not count.
        Edge(
            name,
            (start * STEP_S, start * STEP_S + _EDGE_S),
            middle(levels.levels_db[start : start + length]),
        )
        for name, start in starts.items()
    ]


def sound_quality(
    levels: SoundLevels, recorded_s: tuple[float, float], is_studio: bool, limits: Thresholds
) -> Iterator[Finding]:
    """Judge a take's sound. `recorded_s` is the span that the source has sound for."""
    whole = 0, len(levels.peaks) * STEP_S
    if levels.speech_db < limits.least_level_dbfs:
        is_silent = not levels.peaks.any()
        fact = "its sound is pure silence" if is_silent else f"its sound is only {levels.speech_db:.0f} dBFS"
        yield found("silence", whole, levels.speech_db, fact)
        return
    if not (ends := edges(levels, recorded_s)):
        return
    yield from _losses(levels, *_steps(levels, recorded_s), limits)
    yield from _clipping(levels, limits)
    snr = levels.speech_db - levels.floor_db
    if not levels.has_speech and snr < limits.least_snr_db:
        code = "noise" if levels.floor_db > _LOUD_DBFS else "silence"
        yield found(code, whole, snr, "no speech stands out of its sound")
    elif is_studio and snr < limits.least_snr_db:
        yield found("noise", whole, snr, f"the speech is only {snr:.0f} dB above the noise")
    elif is_studio:
        for name, span, level_db in ends:
            drop = levels.speech_db - level_db
            if drop < limits.least_edge_drop_db and level_db > levels.floor_db + 2 * LEAST_RISE_DB:
                yield found("speech_cut", span, drop, f"the speech runs into the {name} of the take")


def _steps(levels: SoundLevels, span_s: tuple[float, float]) -> tuple[int, int]:
    first, stop = (min(max(round(time_s / STEP_S), 0), len(levels.peaks)) for time_s in span_s)
    return first, stop


def _losses(levels: SoundLevels, first: int, stop: int, limits: Thresholds) -> Iterator[Finding]:
    peaks, holes = levels.peaks, []
    silences = [(first + start, first + end) for start, end in runs(peaks[first:stop] <= 1)]
    inner = [(start, end) for start, end in silences if start > first and end < stop]
    is_pause = levels.levels_db[first:stop] < levels.speech_db - _SPEECH_WITHIN_DB
    is_gated = np.count_nonzero(peaks[first:stop][is_pause] <= 1) > np.count_nonzero(is_pause) / 2
    for start, end in inner:
        seconds = (end - start) * STEP_S
        # A pause in a quiet or noise-gated recording fades to nothing, where a loss cuts off a sound.
        quieter, louder = sorted([peaks[max(start - 8, first) : start].max(), peaks[end : end + 8].max()])
        is_cut_off = quieter > _AUDIBLE_PEAK or (
            louder > _LOUD_PEAK and seconds > _LONG_LOSS_S and not is_gated
        )
        if is_cut_off and seconds > limits.longest_audio_gap_s:
            holes.append((start, end))
    if holes:
        seconds = sum(end - start for start, end in holes) * STEP_S
        span = holes[0][0] * STEP_S, holes[-1][1] * STEP_S
        yield found("audio_gap", span, seconds, f"{seconds:.2f} s of its sound are missing")


def _clipping(levels: SoundLevels, limits: Thresholds) -> Iterator[Finding]:
    # A breath on the microphone also dwells near the top, but is not loud in the band of speech.
    is_vowel = levels.levels_db > levels.speech_db - _VOWEL_WITHIN_DB
    top = is_vowel & (levels.peaks > NEAR_PEAK * middle(levels.peaks, 0.995))
    speech = levels.levels_db > levels.speech_db - _SPEECH_WITHIN_DB
    clipped = levels.at_top[top].sum() / (STEP * speech.sum())
    if clipped > limits.most_clipped:
        times_s = np.flatnonzero(top) * STEP_S
        span = times_s[0], times_s[-1] + STEP_S
        yield found("clipping", span, clipped, f"{clipped:.1%} of the speech is clipped")
