"""Findings about time: lost frames, a slow camera, and sound that does not go with the lips."""

from collections.abc import Iterator

import numpy as np

from avir_landmarks.shape import Points
from avir_prep.corpus import STREAM_NAMES
from avir_prep.quality.findings import Finding, found
from avir_prep.quality.rules.sound import STEP_S, AudioMeter
from avir_prep.quality.signals import Series, beyond, running_median
from avir_prep.quality.thresholds import Thresholds
from avir_prep.runtime.wording import count

_LATE = 1.6  # Periods. A webcam's times jitter by less.
_LONGEST_LAG_S = 1.0
_LIPS_LEAD_S = 0.02
_CLEARLY_BETTER = 0.045  # Of a correlation.
_UPPER_LIP, _LOWER_LIP = slice(2, 5), slice(8, 11)


def cadence(stream: str, times_s: Series, may_be_slow: bool, limits: Thresholds) -> Iterator[Finding]:
    if len(times_s) < 3:
        return
    name, gaps = STREAM_NAMES[stream], np.diff(times_s).clip(1e-4)
    periods = running_median(gaps, 3)
    lost = np.where(gaps > _LATE * periods, np.rint(gaps / periods) - 1, 0)
    if (number := int(lost.sum())) > limits.most_dropped_frames:
        places = np.flatnonzero(lost)
        span = times_s[places[0]], times_s[places[-1] + 1]
        yield found("dropped_frames", span, number, f"it lacks {count(number, f'{name} frame')}")
    if not may_be_slow:
        fact = f"the {name} camera ran at {{:.0f}} fps"
        yield from beyond(
            "low_rate", times_s, 1 / periods, limits.lowest_fps - 0.5, fact, below=True, fewest=4
        )


def overlap(
    sound_s: tuple[float, float], video_s: tuple[float, float], limits: Thresholds
) -> Iterator[Finding]:
    """By the streams' own clocks."""
    for verb, sound, video in zip(("starts", "ends"), sound_s, video_s, strict=True):
        if abs(late_s := sound - video) > limits.most_length_difference_s:
            fact = f"its sound {verb} {abs(late_s):.2f} s {'after' if late_s > 0 else 'before'} its video"
            yield found("unequal_length", (min(sound, video), max(sound, video)), late_s, fact)


def lip_sync(
    times_s: Series, lips: Points, audio_meter: AudioMeter, fps: float, limits: Thresholds
) -> Iterator[Finding]:
    """Lips are busy during speech, and open as each syllable sounds. Find the lag at which both hold best."""
    instants = np.arange(times_s[0], times_s[-1], 1 / fps)
    if len(times_s) < 1.5 * _LONGEST_LAG_S * fps:
        return
    opening = np.interp(instants, times_s, (lips[:, _LOWER_LIP] - lips[:, _UPPER_LIP]).imag.mean(1))
    speed = np.interp(instants, times_s, np.abs(np.gradient(lips, axis=0)).mean(1))
    whole = times_s[0], times_s[-1] + 1 / fps
    if (motion := float(np.std(opening - _smoothed(opening, 0.5 * fps)))) < limits.least_lip_motion:
        yield found("covered_mouth", whole, motion, "there is speech, but the lips are hidden or do not move")
        return
    levels = audio_meter.levels_db.clip(audio_meter.speech_db - 30, audio_meter.speech_db)
    loudness = np.interp(instants + _LIPS_LEAD_S, np.arange(len(levels)) * STEP_S, levels)
    busy = _smoothed(speed, 0.4 * fps) ** 0.5, _smoothed(loudness, 0.4 * fps)
    syllables = opening - _smoothed(opening, 0.4 * fps), loudness - busy[1]
    reach = round(_LONGEST_LAG_S * fps) - 1
    scores = (_correlations(*busy, reach) + _correlations(*syllables, reach)) / 2
    lags_s = np.arange(-reach, reach + 1) / fps
    in_step = scores[np.abs(lags_s) <= max(limits.most_offset_s - 0.05, 0)].max()
    if (
        scores.max() > in_step + _CLEARLY_BETTER
        and abs(lag_s := lags_s[scores.argmax()]) > limits.most_offset_s
    ):
        fact = f"its sound seems to come {abs(lag_s):.2f} s {'after' if lag_s > 0 else 'before'} the lips"
        yield found("out_of_step", whole, lag_s, fact)


def _smoothed(values: Series, length: float) -> Series:
    window = np.hanning(2 * round(length / 2) + 3)
    padded = values[np.arange(-(len(window) // 2), len(values) + len(window) // 2).clip(0, len(values) - 1)]
    return np.convolve(padded, window / window.sum(), "valid")


def _correlations(lips: Series, sound: Series, reach: int) -> Series:
    """For each lag of the sound, from -reach to reach."""
    lips, sound = ((series - series.mean()) / (series.std() + 1e-9) for series in (lips, sound))
    return np.asarray(
        np.correlate(np.concatenate([np.zeros(reach), sound, np.zeros(reach)]), lips) / len(lips)
    )
