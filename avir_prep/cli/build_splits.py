"""avir-prep build-splits"""

from pathlib import Path
from typing import Literal

import click

from avir_prep.cli import options
from avir_prep.errors import AvirError
from avir_prep.vision.presets import CROP_SIZES


@click.command()
@click.argument("source", type=options.EXISTING_FOLDER)
@click.option("--out", required=True, type=options.FOLDER, metavar="DATASET", help="The folder to write.")
@options.protocol
@click.option(
    "--crop",
    type=click.Choice(list(CROP_SIZES), case_sensitive=False),
    default="thesis",
    show_default=True,
    help="thesis is 176x144, auto-avsr and av-hubert 96x96, and lipnet 100x50.",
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
@options.splits_file
@options.calibration
@click.option(
    "--ir-predictor",
    type=options.EXISTING_FILE,
    metavar="MODEL.dat",
    help="From train-ir.  [default: the stock one]",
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
@options.pattern
@options.thresholds
@options.decisions
@options.jobs
@click.option("--scheduler", metavar="ADDRESS", help="Run the tasks on this Dask scheduler's workers.")
@options.cache
@options.no_cache
@options.landmark_model
def build_splits(
    source: Path,
    out: Path,
    protocol_name: str | None,
    crop: str,
    grey: bool,
    compress: bool,
    fps: float | None,
    split_by: Literal["speaker", "clip"],
    splits_file: Path | None,
    calibration: Path | None,
    ir_predictor: Path | None,
    max_gap: float | None,
    windows: tuple[int, ...],
    dictionary: Path | None,
    no_align: bool,
    pattern: str | None,
    thresholds_file: Path | None,
    decisions_file: Path | None,
    jobs: int | None,
    scheduler: str | None,
    cache: Path | None,
    no_cache: bool,
    landmark_model: Path | None,
) -> None:
    """Build train, val and test splits of mouth crops.

    SOURCE is a corpus from avir-collect, or holds one folder a speaker with videos or XEF files.
    Their text comes from NAME.align or NAME.txt beside a video, or from a transcripts.csv at the top
    with the columns file and text. A second run builds only what has changed.

    \b
    Examples:
      avir-prep build-splits videos --out dataset
      avir-prep build-splits GRID --protocol grid --crop auto-avsr --grey --out grid96
    """
    from functools import partial

    from msgspec.structs import replace

    from avir_prep.corpus.ledger import as_arguments
    from avir_prep.pipelines.build_splits.run import Build
    from avir_prep.pipelines.build_splits.summary import summarise
    from avir_prep.pipelines.settings import Settings
    from avir_prep.quality.thresholds import load_thresholds
    from avir_prep.runtime.progress import progress_bar
    from avir_prep.runtime.workers import Workers
    from avir_prep.speech.dictionary import read_dictionary
    from avir_prep.vision.settings import TrackingSettings
    from avir_protocols.protocol import SPLITS, Label

    if scheduler:
        options.require_extra("cluster", "distributed")
        # A worker has its own working folder.
        source, out = source.absolute(), out.absolute()
        cache, ir_predictor, landmark_model = (
            path and path.absolute() for path in (cache, ir_predictor, landmark_model)
        )
    protocol = options.find_protocol(protocol_name, source, pattern)
    if split_by == "clip" and protocol.speakers and protocol.labels:
        click.echo(
            f"The {protocol.name} protocol's labels stand for its own speakers, "
            "so splits by clip go without them."
        )
        protocol = replace(protocol, labels={})
    labels = {f"{split}-w{size}": Label([split], window=size) for size in windows for split in SPLITS}
    protocol = replace(protocol, labels=protocol.labels | labels)
    crop = protocol.crops.get(crop, crop)
    if crop not in CROP_SIZES:
        raise click.BadParameter(
            f"its crop {crop!r} is none of {', '.join(CROP_SIZES)}.", param_hint="--protocol"
        )
    limits = load_thresholds(source, thresholds_file)
    limits = limits if max_gap is None else replace(limits, longest_gap_s=max_gap)
    tracking = TrackingSettings(
        options.find_model(landmark_model), fps or protocol.fps, limits.longest_gap_s, ir_predictor
    )
    settings = Settings(crop, grey, compress, tracking, options.open_cache(cache, no_cache), limits)
    words = None if no_align else read_dictionary(dictionary)
    own_protocol = Path(protocol_name) if protocol_name and Path(protocol_name).is_file() else protocol_name
    shared = {
        "--protocol": own_protocol,
        "--pattern": pattern,
        "--windows": windows,
        "--grey": grey,
        "--cache": cache,
    }
    shared |= {"--calibration": calibration, "--ir-predictor": ir_predictor, "--dictionary": dictionary}
    shared |= {"--no-align": no_align, "--thresholds": thresholds_file, "--decisions": decisions_file}
    arguments = list(as_arguments(shared | {"--max-gap": max_gap}))
    build = Build(
        source, out, protocol, settings, split_by, splits_file, calibration, decisions_file, words, arguments
    )
    if scheduler:
        from avir_prep.runtime.cluster import Cluster

        shared_paths = filter(None, (source, out, tracking.model, ir_predictor))
        workers: Workers = (cluster := Cluster(scheduler, list(shared_paths)))
        if not cluster.has_workers:
            click.echo("The scheduler has no workers yet, so this will wait for them.", err=True)
    else:
        workers = Workers(jobs)
    with progress_bar("Reading the source", "Building clips") as advance:
        report = build.run(workers, advance, partial(advance, doing="Aligning words"))
    for line in summarise(report, out, settings.fps):
        click.echo(line)
    if not report.published:
        raise AvirError("No clip could be built, so no dataset was written or replaced.")
