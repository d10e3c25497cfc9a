"""Reduce a take's sound to a few numbers for every 5 ms, and give the levels that follow from them."""

from functools import cached_property

import numpy as np

from avir_prep.corpus import SAMPLE_RATE
from avir_prep.media.audio import Samples
from avir_prep.quality.signals import Series, middle

STEP_S = 0.005
STEP = round(STEP_S * SAMPLE_RATE)
NEAR_PEAK = 0.9
LEAST_RISE_DB = 6

_STEPS_A_LEVEL = 8
_LAG = 4
_FULL_SCALE = 2**15


class AudioMeter:
    """Keeps three numbers for every 5 ms. Blocks before the last must be whole steps long."""

    def __init__(self) -> None:
        self._parts: list[Series] = [np.zeros((0, 3))]

    def hear(self, samples: Samples) -> None:
        """Take the next block of 16 kHz samples."""
        steps = samples[: len(samples) // STEP * STEP].reshape(-1, STEP).astype(np.float32)
        sizes = np.abs(steps)
        peaks = sizes.max(1, initial=0)
        # Only in a clipped wave do many samples lie at the very top.
        at_top = np.count_nonzero(sizes > NEAR_PEAK * peaks[:, None], axis=1)
        # The difference keeps the band of speech at about its own level, and takes out hum and rumble.
        band = steps[:, _LAG:] - steps[:, :-_LAG]
        self._parts.append(
            np.column_stack([peaks, at_top, np.einsum("ij,ij->i", band, band) / band.shape[1]])
        )

    def steps(self) -> Series:
        """Give all that was heard, as `SoundMeasurements.steps` holds it."""
        return np.concatenate(self._parts).T.astype(np.float32)


class SoundLevels:
    """The levels of a sound, from the steps that an `AudioMeter` kept of it."""

    def __init__(self, steps: Series) -> None:
        self.peaks, self.at_top, self._powers = steps.astype(float)

    @cached_property
    def levels_db(self) -> Series:
        """The level of the 40 ms around each step, in dB of full scale."""
        powers = self._powers
        smoothed = np.convolve(powers, np.ones(_STEPS_A_LEVEL) / _STEPS_A_LEVEL)[_STEPS_A_LEVEL // 2 :]
        return np.asarray(10 * np.log10((smoothed[: len(powers)] + 0.01) / _FULL_SCALE**2))

    @cached_property
    def speech_db(self) -> float:
        """The level of the loudest speech."""
        return float(middle(self.levels_db, 0.97))

    @cached_property
    def has_speech(self) -> bool:
        """Whether anything stands out of the noise."""
        return self.speech_db > self.floor_db + LEAST_RISE_DB

    @cached_property
    def floor_db(self) -> float:
        """The level of the pauses. Padding and lost sound are no part of it."""
        heard = self.levels_db[
            np.convolve(self.peaks == 0, np.ones(_STEPS_A_LEVEL), "same")[: len(self.levels_db)] == 0
        ]
        return float(middle(heard if len(heard) > 0.7 * len(self.levels_db) else self.levels_db, 0.05))
