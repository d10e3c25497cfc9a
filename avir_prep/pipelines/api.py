"""The jobs as Python calls them. They never print or exit, and they need no `__main__` guard."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from avir_prep.dataset.clip import Clip
from avir_prep.dataset.reader import Dataset, open_dataset
from avir_prep.pipelines.build_splits.run import run_build
from avir_prep.pipelines.check.run import CheckReport, run_check
from avir_prep.pipelines.crop_video import run_crop
from avir_prep.pipelines.export.run import ExportReport, run_export
from avir_prep.pipelines.options import BuildOptions, CheckOptions, CropOptions, ExportOptions, parse
from avir_prep.pipelines.resources import require_baseline
from avir_prep.runtime.progress import OnProgress, no_progress, progress_bar

if TYPE_CHECKING:
    from avir_prep.pipelines.baseline.predict import Prediction

AnyPath = str | PathLike[str]


def build_splits(
    source: AnyPath, out: AnyPath, *, progress: bool | OnProgress = True, **options: Any
) -> Dataset:
    """Build train, val and test splits of mouth crops from `source` in the folder `out`, and open them.

    The options are those of `avir-prep build-splits`, such as `crop="auto-avsr"`, `split_by="clip"` or
    `jobs=1`. The dataset's `summary` is what the command would print, and its `table()` lists every input
    with the reason for any rejection. `progress` is False for no bar, or a function to call in its place.
    Raises AvirError if no dataset could be written.
    """
    parsed = parse(BuildOptions, source=source, out=out, **options)
    with _reporting(progress) as on_progress:
        summary = run_build(parsed, on_progress)
    with closing(open_dataset(out)) as dataset:
        dataset.summary = summary
        return dataset


def check(
    source: AnyPath, out: AnyPath, *, progress: bool | OnProgress = True, **options: Any
) -> CheckReport:
    """Give every take in `source` a verdict, and write the report and tables in the folder `out`.

    The options are those of `avir-prep check`. The result has `records`, `table()` and `summary`.
    """
    parsed = parse(CheckOptions, source=source, out=out, **options)
    with _reporting(progress) as on_progress:
        return run_check(parsed, on_progress)


def export(
    dataset: Dataset | AnyPath,
    out: AnyPath,
    format: str,
    *,
    progress: bool | OnProgress = True,
    **options: Any,
) -> ExportReport:
    """Write a dataset in another tool's layout, such as "kaldi" or "auto-avsr", in the folder `out`.

    The options are those of `avir-prep export`, such as `split="test"`, `verdict="pass"`, `speaker=["s1"]`
    or `where={"accent": "north"}`. The result has `counts`, `left_out` and `summary`.
    """
    path = dataset.path if isinstance(dataset, Dataset) else dataset
    parsed = parse(ExportOptions, dataset=path, out=out, format=format, **options)
    with _reporting(progress) as on_progress:
        return run_export(parsed, on_progress)


def crop_video(video: AnyPath, **options: Any) -> Clip:
    """Give the clip that a build would store for one video, in memory. Nothing is left on the disk.

    The options are `crop`, `grey`, `fps`, `max_gap`, `thresholds`, `calibration`, `ir_predictor`,
    `landmarks` and `landmark_model`, as for a build. `face` chooses one of several, from 1 at the
    left. Text and word times come only from files beside the video. Raises
    AvirError, with the reason, if a build would reject its pictures.
    """
    return run_crop(parse(CropOptions, video=video, **options))


def predict(
    model: AnyPath, video: AnyPath | Sequence[AnyPath], *, translate: AnyPath | None = None, **options: Any
) -> "Prediction":
    """Read the lips in a video with a model from `avir-prep baseline train`, cropped as its data was.

    The options are `challenge`, `distance`, `n_best` and `face`, as for `avir-prep baseline predict`. A word
    classifier also takes a list of videos, with one word in each. The result has `text`, `hypotheses` and
    `accepted`. Raises AvirError, with the reason, if a video cannot be cropped.
    """
    require_baseline()
    from avir_prep.pipelines.baseline.predict import Reader

    videos = [video] if isinstance(video, str | PathLike) else video
    reader = Reader(Path(model), Path(translate) if translate else None)
    return reader.predict([Path(own) for own in videos], **options)


@contextmanager
def _reporting(progress: bool | OnProgress) -> Iterator[OnProgress]:
    if progress is True:
        with progress_bar() as on_progress:
            yield on_progress
    else:
        yield progress or no_progress
