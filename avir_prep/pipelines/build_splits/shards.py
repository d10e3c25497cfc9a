"""Fill one shard a speaker, from clips that the workers stage and clips that are stored already."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path

from avir_prep.dataset.folder import DatasetFolder
from avir_prep.dataset.format import open_file
from avir_prep.dataset.shard import ShardWriter, StoredClip, write_shard
from avir_prep.errors import Rejected
from avir_prep.pipelines.build_splits.disk_space import check_disk_space
from avir_prep.pipelines.build_splits.outcome import ClipOutcome
from avir_prep.pipelines.settings import Job, Settings
from avir_prep.runtime.files import file_digest
from avir_prep.runtime.workers import OnProgress, Workers


class ShardBuilder:
    def __init__(
        self, folder: DatasetFolder, contents: dict[Path, list[StoredClip]], settings: Settings
    ) -> None:
        self._folder, self._settings = folder, settings
        self._contents = contents
        self.digests: dict[Path, Future[str]] = {}
        """Of the shards that were written."""
        self._hasher = ThreadPoolExecutor(1)
        self._found = {clip.key: (path, clip) for path, clips in self._contents.items() for clip in clips}

    def build(self, jobs: list[Job], workers: Workers, on_progress: OnProgress) -> Iterator[ClipOutcome]:
        by_speaker: dict[str, list[Job]] = defaultdict(list)
        kept_frames: Counter[str] = Counter()
        for job in jobs:
            by_speaker[job.take.speaker].append(job)
            if job.key in self._found:
                kept_frames[job.take.speaker] += self._found[job.key][1].frame_count
        to_do = [job for group in by_speaker.values() for job in group if job.key not in self._found]
        sizes = {job: job.take.video.stat().st_size for job in to_do}
        if sizes:
            check_disk_space(self._folder.path, sizes, kept_frames, self._settings, workers)
        staged = self._stage(sizes, workers, on_progress)
        for speaker, group in by_speaker.items():
            yield from self._build_shard(speaker, group, staged)

    def _stage(
        self, sizes: dict[Job, int], workers: Workers, on_progress: OnProgress
    ) -> Iterator[ClipOutcome]:
        threads = workers.threads_for(len(sizes))
        tasks = ((job, self._settings, self._folder.staged_path(job.key), threads) for job in sizes)
        results = workers.map("avir_prep.pipelines.build_splits.task:build_clip", tasks)
        done_bytes, all_bytes = 0, sum(sizes.values()) or 1
        on_progress(0, len(sizes), 0)
        for done, (job, result) in enumerate(zip(sizes, results, strict=True), 1):
            done_bytes += sizes[job]
            on_progress(done, len(sizes), done_bytes / all_bytes)
            if isinstance(result, Rejected):
                yield ClipOutcome(job.take, reason=str(result))
            else:
                yield self._judge(job, result[0], self._folder.staged_path(job.key), tracked=result[1])

    def _judge(
        self, job: Job, clip: StoredClip, path: Path, *, reused: bool = False, tracked: bool = False
    ) -> ClipOutcome:
        if reason := job.take.overrun(clip.frame_count / self._settings.fps):
            return ClipOutcome(job.take, reason)
        return ClipOutcome(
            job.take, "", clip, path, job.video_digest, job.sound_key, reused=reused, tracked=tracked
        )

    def _build_shard(self, speaker: str, jobs: list[Job], staged: Iterator[ClipOutcome]) -> list[ClipOutcome]:
        old = [
            self._judge(job, *self._found[job.key][::-1], reused=True)
            for job in jobs
            if job.key in self._found
        ]
        new, writer = [], None
        unnamed = self._folder.staging / "next-shard"
        with ExitStack() as stack:

            def start() -> ShardWriter:
                return stack.enter_context(write_shard(unnamed, self._settings.pixels, durable=True))

            # New clips are copied as they arrive, so that the workers never wait for the shard.
            for _, outcome in zip(range(len(jobs) - len(old)), staged, strict=False):
                new.append(outcome)
                if outcome.stored:
                    _copy(writer := writer or start(), [outcome])
            built = [outcome for outcome in old + new if outcome.stored]
            path = self._folder.shard_path(speaker, (o.stored.key for o in built if o.stored))
            if writer or (built and path not in self._contents):
                _copy(writer := writer or start(), old)
        if writer:
            path.parent.mkdir(exist_ok=True)
            unnamed.replace(path)
            self.digests[path] = self._hasher.submit(file_digest, path)
        placed = {clip.key: clip for clip in (writer.clips if writer else self._contents.get(path, []))}
        for outcome in built:
            assert outcome.stored
            self._folder.staged_path(outcome.stored.key).unlink(missing_ok=True)
            outcome.stored, outcome.shard = placed[outcome.stored.key], path
        return old + new


def _copy(writer: ShardWriter, outcomes: list[ClipOutcome]) -> None:
    clips = [(outcome.shard, outcome.stored) for outcome in outcomes if outcome.shard and outcome.stored]
    for path, group in groupby(clips, lambda pair: pair[0]):
        with open_file(path) as source:
            for _, clip in group:
                writer.copy_clip(source, clip)
