"""The command line of avir-prep build-splits."""

from typing import Any

import click

from avir_prep.cli import options
from avir_prep.cli.program import progress
from avir_prep.vision.presets import CROPS


@click.command()
@click.argument("source", type=options.SOURCE)
@click.option("--out", required=True, type=options.FOLDER, metavar="DATASET", help="The folder to write.")
@options.protocol
@options.pattern
@options.language
@options.source_fps
@click.option(
    "--crop",
    type=click.Choice(CROPS, case_sensitive=False),
    default="thesis",
    show_default=True,
    help="thesis is 176x144, auto-avsr and av-hubert 96x96, and lipnet 100x50. "
    "none is for videos that show only a mouth.",
)
@click.option(
    "--store",
    type=click.Choice(["raw", "video"], case_sensitive=False),
    default="raw",
    show_default=True,
    help="video keeps colour frames as H.264, in about a twentieth of the space. raw suits plain h5py.",
)
@click.option("--grey", is_flag=True, help="Store grey crops, a third of the size.")
@click.option(
    "--compress", is_flag=True, help="Store frames with gzip: smaller, and slower to write and read."
)
@click.option(
    "--fps", type=options.Number(1, 120), help="Frames a second.  [default: 30 under avir, else 25]"
)
@click.option(
    "--split-by",
    type=click.Choice(["speaker", "clip"], case_sensitive=False),
    default="speaker",
    show_default=True,
    help="By clip, the test speakers are seen in training.",
)
@options.splits
@options.calibration
@click.option(
    "--ir-predictor",
    type=options.EXISTING_FILE,
    metavar="MODEL.dat",
    help="From train-ir.  [default: the same model as for colour]",
)
@click.option(
    "--max-gap",
    type=options.Number(0, 2),
    metavar="SECONDS",
    help=(
        "Fill in landmarks while the face is missing for this long. "
        "Longer gaps reject the clip.  [default: 0.4]"
    ),
)
@click.option(
    "--windows",
    type=click.IntRange(1),
    multiple=True,
    metavar="N",
    help="Add the labels train-wN, val-wN and test-wN, with every run of N words.",
)
@options.dictionary
@click.option("--no-align", is_flag=True, help="Do not find word times for clips that lack them.")
@options.thresholds
@options.decisions
@click.option(
    "--forget-decisions", is_flag=True, help="Drop the --decisions file that the dataset remembers."
)
@click.option("--replace", is_flag=True, help="Drop the clips of an earlier build whose sources are gone.")
@options.jobs
@click.option("--scheduler", metavar="ADDRESS", help="Run the tasks on this Dask scheduler's workers.")
@options.cache
@options.no_cache
@options.face_model
def build_splits(**settings: Any) -> None:
    """Build train, val and test splits of mouth crops.

    SOURCE is a corpus from avir-collect, a public corpus, one video, or a folder that holds one folder a
    speaker. Text comes from NAME.txt, NAME.srt or the like beside a video, or from a transcripts.csv at the
    top. A video with subtitles gives a clip for each cue. A second run builds only what has changed.

    \b
    Examples:
      avir-prep build-splits videos --out dataset
      avir-prep build-splits lecture.mp4 --language de --store video --out lecture
      avir-prep build-splits GRID --protocol grid --crop auto-avsr --grey --out grid96
    """
    from avir_prep.pipelines.build_splits.run import NothingBuilt, run_build
    from avir_prep.pipelines.options import BuildOptions, parse

    try:
        with progress() as on_progress:
            summary = run_build(parse(BuildOptions, **settings), on_progress)
    except NothingBuilt as failure:
        click.echo(failure.summary)
        raise click.ClickException(failure.HEADLINE) from failure
    click.echo(summary)
