"""The work done for one shard, in a worker. It is safe to repeat, and writes each pixel once."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from avir_landmarks.shape import to_xy
from avir_prep.corpus import FrameFlag, Take
from avir_prep.dataset.format import open_file
from avir_prep.dataset.shard import AUDIO, MEASUREMENTS, ShardWriter, StoredClip, StoredStream, write_shard
from avir_prep.errors import Rejected
from avir_prep.media.picture import Geometry
from avir_prep.pipelines.cutting.by_faces import has_loose_margins
from avir_prep.pipelines.settings import Job, Settings
from avir_prep.quality.analysis import TakeAnalysis, analyse
from avir_prep.quality.clip_record import failure_of
from avir_prep.quality.findings import Finding
from avir_prep.quality.rules.face import cut_finding, one_person
from avir_prep.runtime.files import digest_of, file_digest
from avir_prep.runtime.workers import run_task
from avir_prep.vision.crop import Crop, crop_mouths, uncropped
from avir_prep.vision.gaps import NoSpeaker, UnclearSpeaker, fill_gaps

_FRAMES_A_WRITE = 80
_FRAMES_BETWEEN_CUT_CHECKS = 10 * _FRAMES_A_WRITE


class ShardTask(NamedTuple):
    """Some takes of one speaker, for one new shard."""

    path: Path
    jobs: list[Job]
    stored: dict[str, tuple[StoredClip, Path]]
    """By key, those of them that need only be copied from another shard."""

    def __str__(self) -> str:
        return str(self.jobs[0])


class BuiltClip(NamedTuple):
    """Where a clip lies in its new shard."""

    clip: StoredClip
    was_tracked: bool
    """This is false if its landmarks came from the cache."""


class BuiltShard(NamedTuple):
    """What became of each job of a task, and the shard's SHA-256. With no clip there is no shard."""

    results: list[BuiltClip | Rejected]
    digest: str


def build_shard(task: ShardTask, settings: Settings, threads: int, durable: bool = True) -> BuiltShard:
    """Crop and measure a task's takes into its shard."""
    results: list[BuiltClip | Rejected] = []
    with write_shard(task.path, settings.pixels, durable=durable) as shard:
        for job in task.jobs:
            if job.key in task.stored:
                clip, path = task.stored[job.key]
                with open_file(path) as source:
                    results.append(BuiltClip(shard.copy_clip(source, clip), False))
            else:
                build = partial(_build_clip, shard=shard, settings=settings, threads=threads)
                results.append(run_task(build, job, str(job)))
    if not shard.clips:
        task.path.unlink()
    return BuiltShard(results, file_digest(task.path) if shard.clips else "")


def _build_clip(job: Job, shard: ShardWriter, settings: Settings, threads: int) -> BuiltClip:
    take = job.take
    speech_s = take.part and take.part.speech_s
    key = digest_of(job.tracking_key, settings.key, settings.gap_rule(take), speech_s)
    if earlier := settings.cache.load("rejections", take.speaker, key, tuple[str, bool]):
        reason, is_unclear = earlier
        raise UnclearSpeaker(reason) if is_unclear else NoSpeaker(reason)

    def write(analysis: TakeAnalysis) -> BuiltClip:
        if analysis.speaker_doubt:
            raise UnclearSpeaker(analysis.speaker_doubt)
        with shard.new_clip():
            return BuiltClip(_write_clip(shard, job, analysis, settings), not analysis.is_cached)

    try:
        return analyse(take, settings.tracking, settings.cache, job.tracking_key, threads, write)
    except NoSpeaker as failure:
        settings.cache.store(
            "rejections", take.speaker, key, (str(failure), isinstance(failure, UnclearSpeaker))
        )
        raise


def _crops(take: Take, analysis: TakeAnalysis, settings: Settings) -> Iterator[dict[str, Crop]]:
    if settings.own_size:
        return uncropped((tracked.frame_set for tracked in analysis.frames), settings.own_size, settings.grey)
    marked = fill_gaps(analysis.frames, settings.fps, settings.gap_rule(take))
    return crop_mouths(marked, settings.crop, settings.grey, analysis.calibration)


def _refuse_failure(take: Take, findings: Iterable[Finding]) -> None:
    for finding in findings:
        if failure_of(take, [finding]):
            advice = finding.advice(take.is_recorded)
            raise NoSpeaker(f"{finding.fact}; {advice[:1].lower()}{advice[1:-1]}")


def _write_clip(shard: ShardWriter, job: Job, analysis: TakeAnalysis, settings: Settings) -> StoredClip:
    crops = _crops(job.take, analysis, settings)
    flag_rows: list[list[int]] = []
    while block := list(islice(crops, _FRAMES_A_WRITE)):
        for name, geometry in analysis.geometries.items():
            _write_crops(shard, name, [pair[name] for pair in block], geometry, analysis.start_s)
        flag_rows += [[crop.flags.value for crop in pair.values()] for pair in block]
        # So that a long video with an early cut is not read to its end.
        if len(flag_rows) % _FRAMES_BETWEEN_CUT_CHECKS == 0 and (cut_s := analysis.first_cut_s()):
            _refuse_failure(job.take, [cut_finding([cut_s], settings.fps)])
    sample_count = 0
    for samples in analysis.sound():
        shard.append(AUDIO, samples)
        sample_count += len(samples)
    measurements = analysis.measurements()
    _refuse_failure(job.take, one_person(measurements))
    if has_loose_margins(job.take, measurements):
        raise NoSpeaker("another shot lies just outside its speech")
    packed = measurements.encode()
    shard.append(MEASUREMENTS, np.frombuffer(packed, np.uint8))
    flags = np.array(flag_rows, np.uint8)  # (frames, streams)
    streams = zip(analysis.geometries.items(), flags.T, strict=True)
    return shard.end_clip(
        StoredClip(
            key=job.key,
            frame_count=len(flags),
            sample_count=sample_count,
            streams={name: _stored_stream(geometry, own) for (name, geometry), own in streams},
            ir_white=analysis.reader.white or 0,
            flag_counts={
                str(flag.name).lower(): int((flags & flag.value).any(1).sum()) for flag in FrameFlag
            },
            warnings=analysis.warnings,
            gaps=[(gap.start, gap.stop) for gap in measurements.gaps],
            content_digest=analysis.reader.content_digest,
            measurements_size=len(packed),
        )
    )


def _stored_stream(geometry: Geometry, flags: NDArray[np.uint8]) -> StoredStream:
    stretch = geometry.source_to_upright
    was_led = flags & (FrameFlag.TRANSFERRED | FrameFlag.FILLED).value == 0
    return StoredStream(*geometry.source_size, float(stretch[0, 0] / stretch[1, 1]), int(was_led.sum()))


def _write_crops(
    shard: ShardWriter, stream: str, crops: list[Crop], geometry: Geometry, start_s: float
) -> None:
    to_upright = geometry.source_to_upright
    shard.append_frames(stream, np.array([crop.pixels for crop in crops]))
    if crops[0].points is not None:
        upright = to_xy(np.array([crop.points for crop in crops]))
        shard.append(f"{stream}/landmarks", (upright - to_upright[:2, 2]) / to_upright.diagonal()[:2])
    shard.append(f"{stream}/transforms", np.array([crop.to_crop for crop in crops])[:, :2] @ to_upright)
    shard.append(f"{stream}/source_times", np.array([crop.time_s - start_s for crop in crops]))
    shard.append(f"{stream}/flags", np.array([crop.flags for crop in crops]))
