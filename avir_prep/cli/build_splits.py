"""avir-prep build-splits"""

from pathlib import Path
from typing import Literal

import click

from avir_prep.cli import options
from avir_prep.errors import AvirError
from avir_prep.stages.presets import CROP_SIZES

_MAX_GAP_S = 0.4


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
    default=_MAX_GAP_S,
    show_default=True,
    metavar="SECONDS",
    help="Fill in landmarks while the face is missing for this long. Longer gaps reject the clip.",
)
@click.option(
    "--windows",
    type=click.IntRange(1),
    multiple=True,
    metavar="N",
    help="Add the labels train-wN, val-wN and test-wN, with every run of N words.",
)
@click.option(
    "--dictionary",
    type=options.EXISTING_FILE,
    help="More words for the aligner: WORD and its phones on each line.",
)
@click.option("--no-align", is_flag=True, help="Do not find word times for clips that lack them.")
@click.option(
    "--pattern", help="How XM2VTS files are named.  [default: <subject>_<session>_<shot>[_<sentence>]]"
)
@options.jobs
@click.option("--cache", type=options.FOLDER, help="Where to keep landmarks.  [default: your cache folder]")
@click.option("--no-cache", is_flag=True, help="Neither read nor keep landmarks.")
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
    max_gap: float,
    windows: tuple[int, ...],
    dictionary: Path | None,
    no_align: bool,
    pattern: str | None,
    jobs: int | None,
    cache: Path | None,
    no_cache: bool,
    landmark_model: Path | None,
) -> None:
    """Build train, val and test splits of mouth crops, with audio and text.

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

    from avir_landmarks.model_file import user_cache
    from avir_prep.build.run import Build
    from avir_prep.build.settings import Settings
    from avir_prep.built_from import remember
    from avir_prep.cache import Cache
    from avir_prep.cli.progress import progress_bar
    from avir_prep.cli.summary import summarise
    from avir_prep.speech.dictionary import read_dictionary
    from avir_prep.stages.tracking_settings import Tracking
    from avir_prep.workers import Workers
    from avir_protocols.protocol import SPLITS, Label

    protocol = options.find_protocol(protocol_name, source)
    if pattern and protocol.layout != "xm2vts":
        raise click.UsageError("--pattern is for --protocol xm2vts.")
    if split_by == "clip" and protocol.speakers and protocol.labels:
        click.echo(
            f"The {protocol.name} protocol's labels stand for its own speakers, "
            "so splits by clip go without them."
        )
        protocol = replace(protocol, labels={})
    labels = {f"{split}-w{size}": Label([split], window=size) for size in windows for split in SPLITS}
    protocol = replace(protocol, pattern=pattern or protocol.pattern, labels=protocol.labels | labels)
    crop = protocol.crops.get(crop, crop)
    if crop not in CROP_SIZES:
        raise click.BadParameter(
            f"its crop {crop!r} is none of {', '.join(CROP_SIZES)}.", param_hint="--protocol"
        )
    tracking = Tracking(options.find_model(landmark_model), fps or protocol.fps, max_gap, ir_predictor)
    settings = Settings(crop, grey, compress, tracking, Cache(None if no_cache else cache or user_cache()))
    words = None if no_align else read_dictionary(dictionary) if dictionary else ()
    build = Build(source, out, protocol, settings, split_by, splits_file, calibration, words)
    workers = Workers(jobs)
    with progress_bar("Reading the source", "Building clips") as advance:
        report = build.run(workers, advance, partial(advance, doing="Aligning words"))
    for line in summarise(report, out, settings.fps):
        click.echo(line)
    if not report.published:
        raise AvirError("No clip could be built, so no dataset was written or replaced.")
    own_protocol = Path(protocol_name) if protocol_name and Path(protocol_name).is_file() else protocol_name
    shared = {
        "--protocol": own_protocol,
        "--pattern": pattern,
        "--windows": windows,
        "--grey": grey,
        "--cache": cache,
    }
    shared |= {"--calibration": calibration, "--ir-predictor": ir_predictor, "--dictionary": dictionary}
    remember(
        out,
        source,
        shared | {"--no-align": no_align, "--max-gap": None if max_gap == _MAX_GAP_S else max_gap},
    )
