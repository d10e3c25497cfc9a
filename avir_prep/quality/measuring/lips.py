"""Measure how the lips go with the sound."""

import numpy as np

from avir_landmarks.shape import Points
from avir_prep.quality.measurements import LAG_STEP_S, LONGEST_LAG_STEPS, LipMeasurements
from avir_prep.quality.measuring.audio_meter import STEP_S, SoundLevels
from avir_prep.quality.measuring.face import upright
from avir_prep.quality.signals import Series

_LEAST_FPS, _SHORTEST_S = 14, 0.5
_LIPS_LEAD_S = 0.015
_SYLLABLE_S = 0.4
_OUTER_LIPS = slice(48, 60)
_UPPER_LIP, _LOWER_LIP = slice(2, 5), slice(8, 11)  # Within the outer lips.


def measure_lips(
    times_s: Series, points: Points, sound: SoundLevels | None, fps: float
) -> LipMeasurements | None:
    """Score each lag of the sound against a face's (frames, 68) points, unless they are too few or too slow.

    Lips are busy during speech, and open as each syllable sounds. With no speech, every score is 0.
    """
    if fps < _LEAST_FPS or len(times_s) < _SHORTEST_S * fps:
        return None
    lips, instants = upright(points, _OUTER_LIPS), np.arange(times_s[0], times_s[-1], LAG_STEP_S)
    opening = np.interp(instants, times_s, (lips[:, _LOWER_LIP] - lips[:, _UPPER_LIP]).imag.mean(1))
    opening -= _smoothed(opening)
    by_syllable = by_activity = np.zeros(2 * LONGEST_LAG_STEPS + 1, np.float32)
    if sound and sound.has_speech:
        levels = sound.levels_db.clip(sound.speech_db - 30, sound.speech_db)
        loudness = np.interp(instants + _LIPS_LEAD_S, np.arange(len(levels)) * STEP_S, levels)
        usual_loudness = _smoothed(loudness)
        speed = np.interp(instants, times_s, np.abs(np.gradient(lips, axis=0)).mean(1))
        by_syllable = _correlations(opening, loudness - usual_loudness)
        by_activity = _correlations(_smoothed(speed) ** 0.5, usual_loudness)
    return LipMeasurements(times_s[0], times_s[-1] + 1 / fps, float(opening.std()), by_syllable, by_activity)


def _smoothed(values: Series) -> Series:
    reach = round(_SYLLABLE_S / LAG_STEP_S / 2) + 1
    window, padded = (
        np.hanning(2 * reach + 1),
        values[np.arange(-reach, len(values) + reach).clip(0, len(values) - 1)],
    )
    return np.convolve(padded, window / window.sum(), "valid")


def _correlations(lips: Series, sound: Series) -> Series:
    lips, sound = ((series - series.mean()) / (series.std() + 1e-9) for series in (lips, sound))
    beyond = np.zeros(LONGEST_LAG_STEPS)
    return (np.correlate(np.concatenate([beyond, sound, beyond]), lips) / len(lips)).astype(np.float32)
