"""The rules, which compare a take's measurements with the thresholds and yield findings."""

from collections.abc import Iterator

import numpy as np

from avir_prep.quality.findings import CheckResult, Finding, found
from avir_prep.quality.measurements import Measurements
from avir_prep.quality.measuring.audio_meter import SoundLevels
from avir_prep.quality.rules import face, picture, sound, sync, timing
from avir_prep.quality.signals import middle
from avir_prep.quality.thresholds import Thresholds

_USUAL_FRAME_S = 0.04


def judge(
    take: Measurements, lighting: str, is_recorded: bool, limits: Thresholds, is_unvetted: bool = False
) -> CheckResult:
    """Put a take through every rule but those of its words and of its sitting.

    `lighting` is the name of its condition. A studio's limits hold only if it `is_recorded` with AVIR. If it
    `is_unvetted`, its speaker may be out of view.
    """
    levels = SoundLevels(take.sound.steps) if take.sound else None
    is_dim, is_studio = limits.is_dim(lighting), is_recorded or limits.studio
    findings = [
        *_of_pictures(take, is_dim, is_studio, limits),
        *_of_time_and_sound(take, levels, is_dim, is_studio, limits),
    ]
    if is_unvetted and take.lips:
        findings += sync.off_screen(take.lips)
    names = [stream.name for stream in take.streams]
    scores = take.lips.packed_scores if take.lips else b""
    return CheckResult([], names, _measures(take, levels), lip_scores=scores).plus(findings, limits.ignore)


def _of_pictures(take: Measurements, is_dim: bool, is_studio: bool, limits: Thresholds) -> Iterator[Finding]:
    yield from face.missing_mouth(take, limits)
    yield from face.one_person(take)
    for stream in take.streams:
        yield from picture.integrity(take, stream, is_dim, limits)
        if not take.is_mouth_only:
            yield from picture.exposure(stream, is_dim, limits)
    if take.face:
        yield from face.partly_covered(take.face, limits)
        yield from picture.focus(take.face, is_studio, limits)
        if is_studio:
            yield from face.pose(take.face, take.fps, limits)


def _of_time_and_sound(
    take: Measurements, levels: SoundLevels | None, is_dim: bool, is_studio: bool, limits: Thresholds
) -> Iterator[Finding]:
    for stream in take.streams:
        may_be_slow = take.is_mouth_only or (is_dim and stream.name == "rgb")
        yield from timing.cadence(stream.name, stream.source_times_s, may_be_slow, limits)
    if take.lips:
        yield from sync.of_one_take(take.lips, is_studio, limits)
    if not (levels and take.sound and take.sound.recorded_s):
        yield found("no_sound", (0, take.seconds), 0, "it has no sound")
        return
    start_s = min(stream.source_times_s[0] for stream in take.streams)
    end_s = max(stream.source_times_s[-1] for stream in take.streams) + _USUAL_FRAME_S
    yield from timing.overlap(take.sound.recorded_s, (start_s, end_s), take.sound.delay_s, limits)
    yield from sound.sound_quality(levels, take.sound.recorded_s, is_studio, limits)


def _measures(take: Measurements, levels: SoundLevels | None) -> dict[str, float]:
    coarse, fine = {"faces": take.face_counts.max()}, {"seconds": take.seconds}
    if own := take.face:
        coarse["eye_distance_px"] = middle(own.eye_distances_px)
        coarse |= {
            "turn_degrees": middle(own.turn_degrees, 0.9),
            "tilt_degrees": middle(own.tilt_degrees, 0.9),
        }
        fine |= {"head_motion": own.motion.max(), "off_centre": middle(own.off_centre, 0.9)}
        if len(sharpness := own.sharpness[np.isfinite(own.sharpness)]):
            fine["sharpness"] = middle(sharpness)
    if take.streams[0].name == "rgb":
        coarse["brightness"] = middle(take.streams[0].exposures[:, 1])
    if levels and take.sound:
        coarse |= {"speech_dbfs": levels.speech_db, "snr_db": levels.speech_db - levels.floor_db}
        if take.sound.recorded_s and (edges := sound.edges(levels, take.sound.recorded_s)):
            coarse["edge_drop_db"] = levels.speech_db - max(edge.level_db for edge in edges)
    rounded = {name: round(float(value), 1) for name, value in coarse.items()}
    return rounded | {name: round(float(value), 2) for name, value in fine.items()}
