"""Share a build's takes out into shards, keeping those of the last build that still hold."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from math import ceil
from pathlib import Path

from avir_prep.corpus import Take
from avir_prep.dataset.folder import DatasetFolder
from avir_prep.dataset.shard import StoredClip
from avir_prep.errors import Rejected
from avir_prep.pipelines.build_splits.disk_space import check_disk_space
from avir_prep.pipelines.build_splits.outcome import ClipOutcome
from avir_prep.pipelines.build_splits.task import BuiltShard, ShardTask, build_shard
from avir_prep.pipelines.settings import Job, Settings
from avir_prep.runtime.progress import Stage
from avir_prep.runtime.workers import Workers
from avir_prep.sources.lrw import with_keyword_time
from avir_prep.vision.gaps import NoSpeaker, UnclearSpeaker

# An interruption loses the shards that are being written, and a reader is quicker with few.
_MOST_CLIPS, _MOST_SOURCE_BYTES = 128, 10**9
_TASKS_A_WORKER = 4


class ShardBuilder:
    """Builds the shards of one dataset. `contents` lists the clips in its sound, earlier shards."""

    def __init__(
        self, folder: DatasetFolder, contents: dict[Path, list[StoredClip]], settings: Settings
    ) -> None:
        self._folder, self._contents, self._settings = folder, contents, settings

    def build(self, jobs: list[Job], workers: Workers, progress: Stage) -> Iterator[ClipOutcome]:
        """Yield the outcome of each job. The workers write the shards, so no pixel passes through here."""
        to_do = {job.key: job for job in jobs}
        tasks, repacked_bytes = [], 0
        for path, clips in sorted(self._contents.items(), key=lambda shard: -len(shard[1])):
            wanted = {clip.key: (clip, path) for clip in clips if clip.key in to_do}
            own = [to_do.pop(key) for key in wanted]
            if len(own) == len(clips):
                yield from (self._outcome(job, *wanted[job.key], reused=True) for job in own)
            elif own:  # The other clips' pixels must not stay in the dataset.
                tasks.append(self._task(own, wanted))
                repacked_bytes += path.stat().st_size
        sizes = {job: _source_bytes(job.take) for job in to_do.values()}
        if sizes:
            check_disk_space(self._folder.path, sizes, repacked_bytes, self._settings, workers)
        tasks += [self._task(batch, {}) for batch in _batches(sizes, workers.count)]
        done, done_bytes, all_bytes = 0, 0, sum(sizes.values()) or 1
        progress.report(0, len(sizes))
        for task, shard in self._run(tasks, workers):
            for job, result in zip(task.jobs, shard.results, strict=True):
                if isinstance(result, Rejected):
                    is_unclear = job.take.part and isinstance(result, UnclearSpeaker)
                    lacks_face = isinstance(result, NoSpeaker) and not is_unclear
                    yield ClipOutcome(job.take, str(result), needs_recutting=lacks_face)
                else:
                    yield self._outcome(job, result.clip, task.path, job not in sizes, result.was_tracked)
                if job in sizes:
                    done, done_bytes = done + 1, done_bytes + sizes[job]
            progress.report(done, len(sizes), done_bytes / all_bytes)

    def _run(self, tasks: list[ShardTask], workers: Workers) -> Iterator[tuple[ShardTask, BuiltShard]]:
        build = partial(build_shard, settings=self._settings, threads=workers.threads_for(len(tasks)))
        singly = []
        for task, shard in zip(tasks, workers.map(build, tasks), strict=True):
            if not isinstance(shard, Rejected):
                self._folder.seal(task.path, shard.digest)
                yield task, shard
            elif task.jobs[1:]:  # Its worker died, and only one of its takes need be to blame.
                singly += [self._task([job], task.stored) for job in task.jobs]
            else:
                yield task, BuiltShard([shard], "")
        if singly:
            yield from self._run(singly, workers)

    def _task(self, jobs: list[Job], stored: dict[str, tuple[StoredClip, Path]]) -> ShardTask:
        return ShardTask(
            self._folder.new_shard_path(jobs[0].take.speaker, [job.key for job in jobs]), jobs, stored
        )

    def _outcome(
        self, job: Job, clip: StoredClip, path: Path, reused: bool, tracked: bool = False
    ) -> ClipOutcome:
        seconds = clip.frame_count / self._settings.fps
        take = with_keyword_time(job.take, seconds) if job.take.is_keyword else job.take
        return ClipOutcome(
            take, take.overrun(seconds), clip, path, job.video_digest, job.sound_key, reused, tracked
        )


def _source_bytes(take: Take) -> int:
    size = take.video.stat().st_size * max(len(take.pictures), 1)
    return ceil(size * (take.part.end_s - take.part.start_s) / take.part.video_s) if take.part else size


def _batches(sizes: dict[Job, int], worker_count: int) -> Iterator[list[Job]]:
    """Group the jobs by speaker. The groups shrink towards the end, so that the workers finish together."""
    by_speaker = defaultdict(list)
    for job in sizes:
        by_speaker[job.take.speaker].append(job)
    bytes_left = sum(sizes.values())
    for jobs in by_speaker.values():
        batch, batch_bytes = [], 0
        for job in jobs:
            batch.append(job)
            batch_bytes += sizes[job]
            enough_bytes = min(bytes_left / (_TASKS_A_WORKER * worker_count), _MOST_SOURCE_BYTES)
            if batch_bytes >= enough_bytes or len(batch) == _MOST_CLIPS or job is jobs[-1]:
                yield batch
                batch, batch_bytes, bytes_left = [], 0, bytes_left - batch_bytes
