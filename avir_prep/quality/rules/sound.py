"""Findings about the sound."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from avir_prep.corpus import SAMPLE_RATE
from avir_prep.media.audio import Samples
from avir_prep.quality.findings import Finding, found
from avir_prep.quality.signals import Series, middle, runs
from avir_prep.quality.thresholds import Thresholds

STEP_S = 0.005
_STEP = round(STEP_S * SAMPLE_RATE)
_STEPS_A_LEVEL = 8
_SPEECH_WITHIN_DB, _VOWEL_WITHIN_DB = 25, 12
_LEAST_RISE_DB = 6
_EDGE_S = 0.16
_LAG = 4
_LOUD_DBFS = -45
_NEAR_PEAK = 0.9
_FULL_SCALE = 2**15


class AudioMeter:
    """Keeps three numbers for every 5 ms. Blocks before the last must be whole steps long."""

    def __init__(self) -> None:
        self._parts: list[Series] = []

    def hear(self, samples: Samples) -> None:
        steps = samples[: len(samples) // _STEP * _STEP].reshape(-1, _STEP).astype(np.float32)
        sizes = np.abs(steps)
        peaks = sizes.max(1, initial=0)
        # Only in a clipped wave do many samples lie at the very top.
        at_top = np.count_nonzero(sizes > _NEAR_PEAK * peaks[:, None], axis=1)
        # The difference keeps the band of speech at about its own level, and takes out hum and rumble.
        band = steps[:, _LAG:] - steps[:, :-_LAG]
        self._parts.append(
            np.column_stack([peaks, at_top, np.einsum("ij,ij->i", band, band) / band.shape[1]])
        )

    @property
    def has_sound(self) -> bool:
        return any(map(len, self._parts))

    @cached_property
    def _steps(self) -> Series:
        return np.concatenate(self._parts).T

    @cached_property
    def levels_db(self) -> Series:
        """For each step, in dB of full scale, over the 40 ms around it."""
        powers = self._steps[2]
        smoothed = np.convolve(powers, np.ones(_STEPS_A_LEVEL) / _STEPS_A_LEVEL)[_STEPS_A_LEVEL // 2 :]
        return np.asarray(10 * np.log10((smoothed[: len(powers)] + 0.01) / _FULL_SCALE**2))

    @cached_property
    def speech_db(self) -> float:
        return float(middle(self.levels_db, 0.97))

    @cached_property
    def has_speech(self) -> bool:
        return self.has_sound and self.speech_db > self.floor_db + _LEAST_RISE_DB

    @cached_property
    def floor_db(self) -> float:
        """Padding and lost sound are no part of it."""
        heard = self.levels_db[
            np.convolve(self._steps[0] == 0, np.ones(_STEPS_A_LEVEL), "same")[: len(self.levels_db)] == 0
        ]
        return float(middle(heard if len(heard) > 0.7 * len(self.levels_db) else self.levels_db, 0.05))

    def findings(self, recorded_s: tuple[float, float], limits: Thresholds) -> Iterator[Finding]:
        """`recorded_s` is the span that the source has sound for. The rest was padded with silence."""
        peaks, at_top, _ = self._steps
        whole = 0, len(peaks) * STEP_S
        if self.speech_db < limits.least_level_dbfs:
            fact = (
                f"its sound is only {self.speech_db:.0f} dBFS" if peaks.any() else "its sound is pure silence"
            )
            yield found("silence", whole, self.speech_db, fact)
            return
        first, stop = (min(max(round(time_s / STEP_S), 0), len(peaks)) for time_s in recorded_s)
        if stop - first < 2 * _EDGE_S / STEP_S:
            return
        silent = peaks[first:stop] <= 1
        holes = [
            (a, b)
            for a, b in runs(silent)
            if a > 0 and b < len(silent) and (b - a) * STEP_S > limits.longest_audio_gap_s
        ]
        # A pause in a quiet or noise-gated recording fades to nothing, where a loss cuts off a sound.
        if holes := [
            (a, b)
            for a, b in holes
            if peaks[first + max(a - 8, 0) : first + a].max() > 30 < peaks[first + b :][:8].max()
        ]:
            seconds = sum(b - a for a, b in holes) * STEP_S
            span = (first + holes[0][0]) * STEP_S, (first + holes[-1][1]) * STEP_S
            yield found("audio_gap", span, seconds, f"{seconds:.2f} s of its sound are missing")

        # A breath on the microphone also dwells near the top, but is not loud in the band of speech.
        top = (peaks > _NEAR_PEAK * middle(peaks, 0.995)) & (
            self.levels_db > self.speech_db - _VOWEL_WITHIN_DB
        )
        speech = self.levels_db > self.speech_db - _SPEECH_WITHIN_DB
        if (clipped := at_top[top].sum() / (_STEP * speech.sum())) > limits.most_clipped:
            places = np.flatnonzero(top) * STEP_S
            yield found(
                "clipping",
                (places[0], places[-1] + STEP_S),
                clipped,
                f"{clipped:.1%} of the speech is clipped",
            )

        if (snr := self.speech_db - self.floor_db) < limits.least_snr_db:
            if self.has_speech:
                yield found("noise", whole, snr, f"the speech is only {snr:.0f} dB above the noise")
            else:
                code = "noise" if self.floor_db > _LOUD_DBFS else "silence"
                yield found(code, whole, snr, "no speech stands out of its sound")
            return
        edge = round(_EDGE_S / STEP_S)
        for name, start in ("start", first), ("end", stop - edge):
            level_db = middle(self.levels_db[start : start + edge], 0.6)  # A click is briefer than this.
            drop = self.speech_db - level_db
            if drop < limits.least_edge_drop_db and level_db > self.floor_db + 2 * _LEAST_RISE_DB:
                span = start * STEP_S, (start + edge) * STEP_S
                yield found("speech_cut", span, drop, f"the speech runs into the {name} of the take")
