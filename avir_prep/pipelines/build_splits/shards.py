"""Fill one shard a speaker, from clips that the workers stage and clips that are stored already."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import groupby, islice
from pathlib import Path

from avir_prep.dataset.folder import DatasetFolder
from avir_prep.dataset.format import open_file
from avir_prep.dataset.shard import ShardWriter, StoredClip, write_shard
from avir_prep.errors import Rejected
from avir_prep.pipelines.build_splits.disk_space import check_disk_space
from avir_prep.pipelines.build_splits.outcome import ClipOutcome
from avir_prep.pipelines.build_splits.task import build_clip
from avir_prep.pipelines.settings import Job, Settings
from avir_prep.runtime.progress import Stage
from avir_prep.runtime.workers import Workers


class ShardBuilder:
    """Builds the shards of one dataset. `contents` lists the clips in the sound files that it has already."""

    def __init__(
        self, folder: DatasetFolder, contents: dict[Path, list[StoredClip]], settings: Settings
    ) -> None:
        self._folder, self._contents, self._settings = folder, contents, settings
        self._found = {clip.key: (clip, path) for path, clips in contents.items() for clip in clips}
        self._shards_by_keys = {
            frozenset(clip.key for clip in clips): path
            for path, clips in contents.items()
            if path in folder.digests
        }
        self._sealer = ThreadPoolExecutor(1)
        self._sealing: list[Future[None]] = []

    def build(self, jobs: list[Job], workers: Workers, progress: Stage) -> Iterator[ClipOutcome]:
        """Yield the outcome of each job, once its speaker's shard is whole."""
        by_speaker: dict[str, list[Job]] = defaultdict(list)
        kept_frames: Counter[str] = Counter()
        for job in jobs:
            by_speaker[job.take.speaker].append(job)
            if job.key in self._found:
                kept_frames[job.take.speaker] += self._found[job.key][0].frame_count
        to_do = [job for group in by_speaker.values() for job in group if job.key not in self._found]
        sizes = {job: job.take.video.stat().st_size for job in to_do}
        if sizes:
            check_disk_space(self._folder.path, sizes, kept_frames, self._settings, workers)
        staged = self._stage(sizes, workers, progress)
        for speaker, group in by_speaker.items():
            yield from self._build_shard(speaker, group, staged)

    def finish(self) -> None:
        """Wait until every new shard has its checksum."""
        for sealing in self._sealing:
            sealing.result()
        self._sealer.shutdown()

    def _stage(self, sizes: dict[Job, int], workers: Workers, progress: Stage) -> Iterator[ClipOutcome]:
        threads = workers.threads_for(len(sizes))
        task = partial(build_clip, settings=self._settings, staging=self._folder.staging, threads=threads)
        done_bytes, all_bytes = 0, sum(sizes.values()) or 1
        progress.report(0, len(sizes))
        for done, (job, result) in enumerate(zip(sizes, workers.map(task, sizes), strict=True), 1):
            done_bytes += sizes[job]
            progress.report(done, len(sizes), done_bytes / all_bytes)
            if isinstance(result, Rejected):
                yield ClipOutcome(job.take, reason=str(result))
            else:
                yield self._outcome(job, result.clip, result.path, tracked=result.was_tracked)

    def _outcome(
        self, job: Job, clip: StoredClip, path: Path, *, reused: bool = False, tracked: bool = False
    ) -> ClipOutcome:
        if reason := job.take.overrun(clip.frame_count / self._settings.fps):
            return ClipOutcome(job.take, reason)
        return ClipOutcome(job.take, "", clip, path, job.video_digest, job.sound_key, reused, tracked)

    def _build_shard(self, speaker: str, jobs: list[Job], staged: Iterator[ClipOutcome]) -> list[ClipOutcome]:
        old = [
            self._outcome(job, *self._found[job.key], reused=True) for job in jobs if job.key in self._found
        ]
        new, writer = [], None
        unnamed = self._folder.staging / "next-shard"
        with ExitStack() as stack:

            def start() -> ShardWriter:
                return stack.enter_context(write_shard(unnamed, self._settings.pixels, durable=True))

            # New clips are copied as they arrive, so that the workers never wait for the shard.
            for outcome in islice(staged, len(jobs) - len(old)):
                new.append(outcome)
                if outcome.stored:
                    writer = writer or start()
                    _copy(writer, [outcome])
            keys = frozenset(outcome.stored.key for outcome in old + new if outcome.stored)
            if not keys:
                return old + new
            if writer or keys not in self._shards_by_keys:
                writer = writer or start()
                _copy(writer, old)
        if writer:
            path = self._folder.new_shard_path(speaker, keys)
            path.parent.mkdir(exist_ok=True)
            unnamed.replace(path)
            self._sealing.append(self._sealer.submit(self._folder.seal, path, keys))
        else:
            path = self._shards_by_keys[keys]
        placed = {clip.key: clip for clip in (writer.clips if writer else self._contents[path])}
        for outcome in old + new:
            if outcome.stored:
                outcome.stored, outcome.shard = placed[outcome.stored.key], path
        return old + new


def _copy(writer: ShardWriter, outcomes: list[ClipOutcome]) -> None:
    clips = [(outcome.shard, outcome.stored) for outcome in outcomes if outcome.shard and outcome.stored]
    for path, group in groupby(clips, lambda pair: pair[0]):
        with open_file(path) as source:
            for _, clip in group:
                writer.copy_clip(source, clip)
