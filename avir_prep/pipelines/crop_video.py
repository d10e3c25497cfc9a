"""The crop_video job, which builds one video's clip in this process and keeps it in memory."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from avir_landmarks.calibration import Calibration
from avir_prep.corpus.store import refuse_part_of_corpus
from avir_prep.dataset.clip import Clip
from avir_prep.dataset.format import INDEX, SHARDS
from avir_prep.dataset.index import write_index
from avir_prep.dataset.reader import open_dataset
from avir_prep.dataset.segments import Segments
from avir_prep.dataset.shard import read_measurements
from avir_prep.errors import Rejected
from avir_prep.pipelines.build_splits.outcome import ClipOutcome, records_of
from avir_prep.pipelines.build_splits.task import ShardTask, build_shard
from avir_prep.pipelines.mouths import format_of
from avir_prep.pipelines.options import CropOptions
from avir_prep.pipelines.resources import model_for
from avir_prep.pipelines.settings import Job, Settings
from avir_prep.quality.rules import judge
from avir_prep.quality.thresholds import load_thresholds
from avir_prep.runtime.cache import Cache
from avir_prep.runtime.workers import available_cores
from avir_prep.sources import read_video
from avir_prep.vision.settings import TrackingSettings
from avir_prep.vision.survey import calibration_of_take

_USUAL_FPS = 25


def run_crop(options: CropOptions) -> Clip:
    """Crop one video as a build would. Raises Rejected, with the reason."""
    refuse_part_of_corpus(options.video)
    take = replace(read_video(options.video), face=options.face or 0)
    limits = load_thresholds(None, options.thresholds, options.max_gap)
    tracking = TrackingSettings(
        model_for(options.crop, options.landmarks, options.landmark_model),
        options.fps or _USUAL_FPS,
        options.ir_predictor,
    )
    settings = Settings(options.crop, options.grey, False, tracking, Cache(None), limits)
    try:
        if take.rejection:
            raise Rejected(take.rejection)
        if not tracking.model:
            size, own_fps = format_of(take)
            settings = settings.sized(size, None if options.fps else own_fps)
        given = Calibration.load(options.calibration) if options.calibration else None
        take = replace(take, calibration=given or calibration_of_take(take, tracking.model))
        with TemporaryDirectory() as scratch:
            return _built_in(Path(scratch), Job(take, video_digest="", tracking_key="", key="clip"), settings)
    except Rejected as rejection:
        raise Rejected(f"{options.video} cannot be cropped: {rejection}.") from None


def _built_in(folder: Path, job: Job, settings: Settings) -> Clip:
    """Write a dataset of this one clip and read it back, so that it cannot differ from a build's."""
    shard = folder / SHARDS / "clip.h5"
    (result,) = build_shard(ShardTask(shard, [job], {}), settings, available_cores(), durable=False).results
    if isinstance(result, Rejected):
        raise result
    clip = result.clip
    if reason := job.take.overrun(clip.frame_count / settings.fps):
        raise Rejected(reason)
    (measurements,) = read_measurements(shard, [clip])
    checked = judge(measurements, job.take.lighting, False, settings.limits)
    outcome = ClipOutcome(job.take, stored=clip, shard=shard, checked=checked)
    entries, records = [outcome.index_entry()], records_of([outcome], settings.limits)
    write_index(
        folder / INDEX,
        entries,
        records,
        Segments(entries, {}, settings.fps),
        settings.fps,
        settings.pixels,
        {},
    )
    with closing(open_dataset(folder)) as dataset:
        return dataset.clips[0].load()
