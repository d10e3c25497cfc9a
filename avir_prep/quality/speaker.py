"""Tell which of several faces is the speaker's, by whose lips go with the sound. Size plays no part."""

from collections import defaultdict
from math import sqrt
from typing import NamedTuple

import numpy as np

from avir_landmarks.shape import MOUTH, Points
from avir_landmarks.track import Scene
from avir_prep.corpus import Take, to_samples
from avir_prep.errors import Rejected
from avir_prep.media.take_reader import TakeReader
from avir_prep.quality.measurements import LAGS_S, LipMeasurements
from avir_prep.quality.measuring.audio_meter import AudioMeter, SoundLevels
from avir_prep.quality.measuring.lips import measure_lips
from avir_prep.quality.signals import Series
from avir_prep.runtime.wording import count
from avir_prep.vision.pairing import scenes_of
from avir_prep.vision.settings import TrackingSettings
from avir_prep.vision.tracking import Cast, tracker_for

_STAYS_SHARE, _STAYS_S = 1 / 3, 3  # A face that is seen for less than both is passing by.
_IN_STEP = (LAGS_S >= -0.065) & (LAGS_S <= 0.085)
_STILL_LIPS, MOVING_LIPS, _BUSY_LIPS = 0.003, 0.006, 0.009  # Outer eye distances.
# On GRID a speaker scores 0.4 to 0.8, and a listener up to 0.3. Chance differences shrink with the length.
_LEAST_SCORE, _LEAD_IN_A_SECOND, _LEAST_LEAD = 0.25, 0.45, 0.15
_TURN_S, _SHORTEST_TURN_S, _SCORE_OF_A_TURN = 3, 1.8, 0.45


class _Track(NamedTuple):
    times_s: Series
    points: Points


def find_cast(take: Take, tracking: TrackingSettings, threads: int) -> Cast:
    """Track every face of a take, and choose the reviewer's, or else the speaker's."""
    reader, fps = TakeReader(take, threads), tracking.fps
    scenes: list[Scene] = []
    start_s = 0.0
    for frame_set, scene in scenes_of(
        reader.frame_sets(fps), reader, tracker_for(reader.streams[-1], tracking, closely=True)
    ):
        start_s = start_s if scenes else frame_set.time_s
        scenes.append(scene)
    tracks = _tracks(scenes, fps)
    order = sorted(tracks, key=lambda number: float(tracks[number].points[:, MOUTH].real.mean()))
    if take.face > len(order):
        raise Rejected(f"a reviewer chose face {take.face}, and it has {count(len(order), 'face')}")
    if take.face or len(order) < 2:
        return Cast(scenes, order, order[max(take.face - 1, 0)] if order else 0, "")
    meter = AudioMeter()
    for samples, _ in reader.audio(start_s, to_samples(len(scenes) / fps)):
        meter.hear(samples)
    sound = SoundLevels(meter.steps()) if meter.steps().size else None
    speaker, doubt = _choose(tracks, sound, fps, len(scenes) / fps)
    if doubt:
        speaker = max(order, key=lambda number: len(tracks[number].times_s))
    mend = "choose one in review, or by its place from the left in the face column of the decisions"
    return Cast(scenes, order, speaker, doubt and f"it has {len(order)} faces, and {doubt}; {mend}")


def seems_to_speak(lips: LipMeasurements) -> bool:
    """Tell whether those lips are busy, or go with the sound, so that no other face need be looked for."""
    return lips.motion > _BUSY_LIPS or _score(lips) >= _LEAST_SCORE


def seems_to_listen(lips: LipMeasurements) -> bool:
    """Tell whether those lips are quiet, and do not go with the sound. The quieter, the more they must."""
    return lips.motion <= _BUSY_LIPS and _score(lips) < (
        _LEAST_LEAD if lips.motion > MOVING_LIPS else _LEAST_SCORE
    )


def _tracks(scenes: list[Scene], fps: float) -> dict[int, _Track]:
    """Give the faces that are seen for long enough to say anything."""
    frames = defaultdict(list)
    for frame, scene in enumerate(scenes):
        for number in scene:
            frames[number].append(frame)
    fewest = min(
        _STAYS_SHARE * len(scenes), _SHORTEST_TURN_S * fps, max(map(len, frames.values()), default=0)
    )
    return {
        number: _Track(np.array(own) / fps, np.array([scenes[frame][number].points for frame in own]))
        for number, own in frames.items()
        if len(own) >= fewest
    }


def _choose(
    tracks: dict[int, _Track], sound: SoundLevels | None, fps: float, seconds: float
) -> tuple[int, str]:
    """Give the likeliest face, and the reason for any doubt."""
    lengths_s = {number: len(track.times_s) / fps for number, track in tracks.items()}
    stays_s = min(_STAYS_SHARE * seconds, _STAYS_S, max(lengths_s.values()))
    lips = {
        number: measure_lips(*tracks[number], sound, fps) for number in tracks if lengths_s[number] >= stays_s
    }
    moving = [number for number, own in lips.items() if not own or own.motion > _STILL_LIPS]
    scores = {number: _score(own) for number, own in lips.items()}
    best, *others = sorted(lips, key=lambda number: (scores[number], number in moving), reverse=True)
    # Beside photographs, it is enough that the lips move, and do not go against any speech.
    is_alone = moving == [best] and (own := lips[best]) is not None and own.motion > MOVING_LIPS
    if not (sound and sound.has_speech):
        return best, "" if is_alone or not others else "no speech to tell the speaker by"
    if not others:
        is_clear = True
    elif is_alone:
        is_clear = scores[best] >= _LEAST_LEAD
    else:
        shorter_s = min(lengths_s[best], lengths_s[others[0]])
        is_clear = _leads(scores[best], scores[others[0]], shorter_s, _LEAST_SCORE)
    if not is_clear:
        return best, "it is unclear whose lips go with the sound"
    for start_s in np.arange(0, seconds - _TURN_S, _TURN_S / 3).tolist():
        turns = {number: _score_during(track, start_s, sound, fps) for number, track in tracks.items()}
        if _leads(max(turns.values()), turns[best], _TURN_S, _SCORE_OF_A_TURN):
            return best, f"they seem to take turns, as at {start_s:.0f} s"
    return best, ""


def _leads(score: float, other: float, seconds: float, least: float) -> bool:
    return score >= least and score - other >= max(_LEAD_IN_A_SECOND / sqrt(seconds), _LEAST_LEAD)


def _score_during(track: _Track, start_s: float, sound: SoundLevels, fps: float) -> float:
    within = (track.times_s >= start_s) & (track.times_s < start_s + _TURN_S)
    if within.sum() < _SHORTEST_TURN_S * fps:
        return 0
    return _score(measure_lips(track.times_s[within], track.points[within], sound, fps))


def _score(lips: LipMeasurements | None) -> float:
    """Say how well the lips go with the sound, up to 1."""
    if not lips or lips.motion <= _STILL_LIPS:
        return 0
    return float((lips.by_syllable + lips.by_activity)[_IN_STEP].max() / 2)
