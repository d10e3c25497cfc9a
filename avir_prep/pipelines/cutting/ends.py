"""Choose the ends of a video's cues, so that each keeps all of its own words and none of its neighbours'."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from avir_prep.pipelines.cutting.listening import CueToHear, HeardCue
from avir_prep.speech.recogniser import FRAMES_A_SECOND

Span = tuple[float, float]

_LEAST_PAUSE_S, _MOST_PAUSE_S = 0.3, 0.5  # The lips move before a word is heard, and after.
_USUAL_ERROR_S = 0.3
_UNALIGNED_MARGIN_S = _USUAL_ERROR_S + 0.15
_FAINT_END_S = 0.05  # A cut may fall this far within a word's aligned span, and still lose nothing of it.
_PAUSE_STEPS = 16  # Longer than the closure of a plosive.
_SPEECH_WITHIN_DB, _AS_QUIET_DB = 22, 2


def choose_ends(cues: Sequence[CueToHear], heard: Sequence[HeardCue]) -> list[tuple[Span, Span]]:
    """Give each cue's span, and the span of its speech within that. The cues are in time order."""
    starts_s, ends_s = [], []
    for cue, (words, *_) in zip(cues, heard, strict=True):
        if words:
            starts_s.append(words[0].start_s - _pause_s(words[0].start_s - cue.start_s))
            ends_s.append(words[-1].end_s + _pause_s(cue.end_s - words[-1].end_s))
        else:
            starts_s.append(cue.start_s - _UNALIGNED_MARGIN_S)
            ends_s.append(cue.end_s + _UNALIGNED_MARGIN_S)
    for one, two in pairwise(range(len(cues))):
        if ends_s[one] > starts_s[two] and cues[one].end_s < cues[two].end_s:
            between_s = _boundary(cues[one], heard[one], cues[two], heard[two])
            ends_s[one], starts_s[two] = min(ends_s[one], between_s), max(starts_s[two], between_s)
    spans = zip(starts_s, ends_s, strict=True)
    return [(span, _speech(cue, own, span)) for cue, own, span in zip(cues, heard, spans, strict=True)]


def _pause_s(claimed_s: float) -> float:
    """Say how much to keep beyond the words, where the cue claims that much."""
    return min(max(claimed_s, _LEAST_PAUSE_S), _MOST_PAUSE_S)


def _boundary(first: CueToHear, of_first: HeardCue, second: CueToHear, of_second: HeardCue) -> float:
    if of_first.words and of_second.words:
        return (of_first.words[-1].end_s + of_second.words[0].start_s) / 2
    if of_first.words:
        return max(
            of_first.words[-1].end_s, min(second.start_s - _USUAL_ERROR_S, of_first.words[-1].end_s + 0.1)
        )
    if of_second.words:
        return min(
            of_second.words[0].start_s, max(first.end_s + _USUAL_ERROR_S, of_second.words[0].start_s - 0.1)
        )
    # The quietest moment that the cues' errors allow, and of several the most central.
    middle_s = (first.end_s + second.start_s) / 2
    reach_s = _USUAL_ERROR_S + abs(first.end_s - second.start_s) / 2
    times_s, levels = _levels(of_first, _PAUSE_STEPS)
    is_near = np.abs(times_s - middle_s) <= reach_s
    if not is_near.any():
        return middle_s
    quiet_s = times_s[is_near & (levels <= levels[is_near].min() + _AS_QUIET_DB)]
    return float(quiet_s[np.abs(quiet_s - middle_s).argmin()])


def _speech(cue: CueToHear, heard: HeardCue, span: Span) -> Span:
    """Without word times this goes by loudness. Where that never pauses, the cue's own times must do."""
    if heard.words:
        return heard.words[0].start_s + _FAINT_END_S, heard.words[-1].end_s - _FAINT_END_S
    times_s, levels = _levels(heard, _PAUSE_STEPS // 2)
    is_within = (times_s >= span[0]) & (times_s <= span[1])
    if not levels[is_within].any():
        margin_s = min(_USUAL_ERROR_S, (cue.end_s - cue.start_s) / 4)
        return cue.start_s + margin_s, cue.end_s - margin_s
    loud_s = times_s[is_within & (levels > levels[is_within].max() - _SPEECH_WITHIN_DB)]
    start_s, end_s = float(loud_s[0]), float(loud_s[-1])
    return (
        start_s if start_s > span[0] + _FAINT_END_S else max(cue.start_s, span[0]),
        end_s if end_s < span[1] - _FAINT_END_S else min(cue.end_s, span[1]),
    )


def _levels(heard: HeardCue, steps: int) -> tuple[np.ndarray, np.ndarray]:
    """Give the times and levels of the sound, smoothed over that many steps."""
    if len(heard.levels) < steps:
        return np.zeros(0), np.zeros(0)
    levels = np.convolve(np.frombuffer(heard.levels, np.uint8), np.ones(steps) / steps, "valid")
    return heard.start_s + (np.arange(len(levels)) + steps / 2) / FRAMES_A_SECOND, levels
