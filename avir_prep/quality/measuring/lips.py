"""Measure how the lips go with the sound."""

import numpy as np

from avir_landmarks.shape import Points
from avir_prep.quality.measurements import LipMeasurements
from avir_prep.quality.measuring.audio_meter import STEP_S, SoundLevels
from avir_prep.quality.signals import Series

_LEAST_FPS = 14
_LONGEST_LAG_S = 1.0
_LIPS_LEAD_S = 0.02
_UPPER_LIP, _LOWER_LIP = slice(2, 5), slice(8, 11)


def measure_lips(times_s: Series, lips: Points, sound: SoundLevels, fps: float) -> LipMeasurements | None:
    """Score each lag of the sound, or give None if the take is too short, too slow or has no speech.

    Lips are busy during speech, and open as each syllable sounds. `lips` is (frames, 12): their outer points,
    upright and in outer eye distances.
    """
    if fps < _LEAST_FPS or len(times_s) < 1.5 * _LONGEST_LAG_S * fps or not sound.has_speech:
        return None
    instants = np.arange(times_s[0], times_s[-1], 1 / fps)
    opening = np.interp(instants, times_s, (lips[:, _LOWER_LIP] - lips[:, _UPPER_LIP]).imag.mean(1))
    speed = np.interp(instants, times_s, np.abs(np.gradient(lips, axis=0)).mean(1))
    motion = float(np.std(opening - _smoothed(opening, 0.5 * fps)))
    levels = sound.levels_db.clip(sound.speech_db - 30, sound.speech_db)
    loudness = np.interp(instants + _LIPS_LEAD_S, np.arange(len(levels)) * STEP_S, levels)
    usual_loudness = _smoothed(loudness, 0.4 * fps)
    reach = round(_LONGEST_LAG_S * fps) - 1
    by_activity = _correlations(_smoothed(speed, 0.4 * fps) ** 0.5, usual_loudness, reach)
    by_syllable = _correlations(opening - _smoothed(opening, 0.4 * fps), loudness - usual_loudness, reach)
    return LipMeasurements(times_s[0], times_s[-1] + 1 / fps, motion, (by_activity + by_syllable) / 2)


def _smoothed(values: Series, length: float) -> Series:
    window = np.hanning(2 * round(length / 2) + 3)
    padded = values[np.arange(-(len(window) // 2), len(values) + len(window) // 2).clip(0, len(values) - 1)]
    return np.convolve(padded, window / window.sum(), "valid")


def _correlations(lips: Series, sound: Series, reach: int) -> Series:
    """Give the correlation for each lag of the sound, from -reach to reach."""
    lips, sound = ((series - series.mean()) / (series.std() + 1e-9) for series in (lips, sound))
    return np.asarray(
        np.correlate(np.concatenate([np.zeros(reach), sound, np.zeros(reach)]), lips) / len(lips)
    )
