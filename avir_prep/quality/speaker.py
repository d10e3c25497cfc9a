"""Tell which of several faces is the speaker's, by whose lips go with the sound. Size plays no part."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from avir_landmarks.shape import MOUTH, Points
from avir_landmarks.track import Scene
from avir_prep.corpus import Take, to_samples
from avir_prep.errors import Rejected
from avir_prep.media.take_reader import TakeReader
from avir_prep.quality.measurements import LAGS_S
from avir_prep.quality.measuring.audio_meter import AudioMeter, SoundLevels
from avir_prep.quality.measuring.lips import measure_lips
from avir_prep.quality.signals import Series
from avir_prep.runtime.wording import count
from avir_prep.vision.pairing import scenes_of
from avir_prep.vision.settings import TrackingSettings
from avir_prep.vision.tracking import Cast, tracker_for

_STAYS_SHARE, _STAYS_S = 1 / 3, 3  # A face that is seen for less than both is passing by.
_IN_STEP = (LAGS_S >= -0.065) & (LAGS_S <= 0.085)
_STILL_LIPS, _MOVING_LIPS = 0.003, 0.006  # Outer eye distances.
# On GRID a speaker scores 0.4 to 0.8, and a listener up to 0.3. Chance differences shrink with the length.
_LEAST_SCORE, _LEAD_IN_A_SECOND, _LEAST_LEAD = 0.25, 0.45, 0.15
_TURN_S, _SCORE_OF_A_TURN = 3, 0.5


class _Track(NamedTuple):
    times_s: Series
    points: Points


def find_cast(take: Take, tracking: TrackingSettings, threads: int) -> Cast:
    """Track every face of a take, and choose the reviewer's, or else the speaker's."""
    reader, fps = TakeReader(take, threads), tracking.fps
    scenes: list[Scene] = []
    start_s = 0.0
    for frame_set, scene in scenes_of(
        reader.frame_sets(fps), reader, tracker_for(reader.streams[-1], tracking)
    ):
        start_s = start_s if scenes else frame_set.time_s
        scenes.append(scene)
    tracks = _staying(scenes, fps)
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


def _staying(scenes: list[Scene], fps: float) -> dict[int, _Track]:
    frames = defaultdict(list)
    for frame, scene in enumerate(scenes):
        for number in scene:
            frames[number].append(frame)
    fewest = min(_STAYS_SHARE * len(scenes), _STAYS_S * fps, max(map(len, frames.values()), default=0))
    return {
        number: _Track(np.array(own) / fps, np.array([scenes[frame][number].points for frame in own]))
        for number, own in frames.items()
        if len(own) >= fewest
    }


def _choose(
    tracks: dict[int, _Track], sound: SoundLevels | None, fps: float, seconds: float
) -> tuple[int, str]:
    """Give the likeliest face, and the reason for any doubt."""
    rated = {number: _rate(track, sound, fps) for number, track in tracks.items()}
    moving = [number for number, (_, motion) in rated.items() if motion > _STILL_LIPS]
    if len(moving) == 1 and rated[moving[0]][1] > _MOVING_LIPS:
        return moving[0], ""
    best, second, *_ = sorted(rated, key=lambda number: rated[number], reverse=True)
    if not (sound and sound.has_speech):
        return best, "no speech to tell the speaker by"
    if not _leads(rated[best][0], rated[second][0], seconds, _LEAST_SCORE):
        return best, "it is unclear whose lips go with the sound"
    for start_s in np.arange(0, seconds - _TURN_S, _TURN_S / 2).tolist():
        scores = {number: _rate(_during(track, start_s), sound, fps)[0] for number, track in tracks.items()}
        if _leads(max(scores.values()), scores[best], _TURN_S, _SCORE_OF_A_TURN):
            return best, f"they seem to take turns, as at {start_s:.0f} s"
    return best, ""


def _leads(score: float, other: float, seconds: float, least: float) -> bool:
    return score >= least and score - other >= max(_LEAD_IN_A_SECOND / seconds**0.5, _LEAST_LEAD)


def _during(track: _Track, start_s: float) -> _Track:
    within = (track.times_s >= start_s) & (track.times_s < start_s + _TURN_S)
    return _Track(track.times_s[within], track.points[within])


def _rate(track: _Track, sound: SoundLevels | None, fps: float) -> tuple[float, float]:
    """Give how well the lips go with the sound, up to 1, and how much they move."""
    if not (lips := measure_lips(track.times_s, track.points, sound, fps)):
        return 0, _MOVING_LIPS
    score = float((lips.by_syllable + lips.by_activity)[_IN_STEP].max() / 2)
    return score if lips.motion > _STILL_LIPS else 0, lips.motion
