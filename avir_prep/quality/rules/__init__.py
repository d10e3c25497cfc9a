"""The rules, which compare a take's measurements with the thresholds and yield findings."""

from collections.abc import Iterator

from avir_prep.quality.findings import CheckResult, Finding, found
from avir_prep.quality.measurements import Measurements
from avir_prep.quality.measuring.audio_meter import SoundLevels
from avir_prep.quality.rules import face, picture, sound, timing
from avir_prep.quality.signals import middle
from avir_prep.quality.thresholds import Thresholds

_USUAL_FRAME_S = 0.04


def judge(take: Measurements, lighting: str, limits: Thresholds) -> CheckResult:
    """Put a take through every rule but that of its words. `lighting` is the name of its condition."""
    levels = SoundLevels(take.sound.steps) if take.sound else None
    is_dim = limits.is_dim(lighting)
    findings = [*_of_pictures(take, is_dim, limits), *_of_time_and_sound(take, levels, is_dim, limits)]
    names = [stream.name for stream in take.streams]
    return CheckResult([], names, _measures(take, levels)).plus(findings, limits.ignore)


def _of_pictures(take: Measurements, is_dim: bool, limits: Thresholds) -> Iterator[Finding]:
    yield from face.missing_mouth(take, limits)
    yield from face.other_faces(take)
    for stream in take.streams:
        yield from picture.integrity(take, stream, is_dim, limits)
        yield from picture.exposure(stream, is_dim, limits)
    if take.face:
        yield from face.pose(take.face, take.fps, limits)
        yield from face.partly_covered(take.face, limits)
        yield from picture.focus(take.face, limits)


def _of_time_and_sound(
    take: Measurements, levels: SoundLevels | None, is_dim: bool, limits: Thresholds
) -> Iterator[Finding]:
    for stream in take.streams:
        yield from timing.cadence(stream.name, stream.source_times_s, is_dim and stream.name == "rgb", limits)
    if take.lips:
        yield from timing.lip_sync(take.lips, take.fps, limits)
    if not (levels and take.sound and take.sound.recorded_s):
        yield found("no_sound", (0, take.seconds), 0, "it has no sound")
        return
    start_s = min(stream.source_times_s[0] for stream in take.streams)
    end_s = max(stream.source_times_s[-1] for stream in take.streams) + _USUAL_FRAME_S
    yield from timing.overlap(take.sound.recorded_s, (start_s, end_s), limits)
    yield from sound.sound_quality(levels, take.sound.recorded_s, limits)


def _measures(take: Measurements, levels: SoundLevels | None) -> dict[str, float]:
    values = {}
    if take.face:
        values["eye_distance_px"] = middle(take.face.eye_distances_px)
    if take.streams[0].name == "rgb":
        values["brightness"] = middle(take.streams[0].exposures[:, 1])
    if levels:
        values |= {"speech_dbfs": levels.speech_db, "snr_db": levels.speech_db - levels.floor_db}
    return {"seconds": round(take.seconds, 2)} | {
        name: round(float(value), 1) for name, value in values.items()
    }
