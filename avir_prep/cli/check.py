"""The command line of avir-prep check."""

from typing import Any

import click

from avir_prep.cli import options
from avir_prep.cli.program import progress


@click.command()
@click.argument("source", type=options.SOURCE)
@click.option("--out", required=True, type=options.FOLDER, help="Where to write checks.csv and report.html.")
@options.protocol
@options.pattern
@options.language
@options.source_fps
@options.mouths
@options.thresholds
@options.decisions
@click.option("--splits", type=options.EXISTING_FILE, help="Count the partitions by this file.")
@options.calibration
@options.dictionary
@click.option("--no-misread", is_flag=True, help="Do not compare the words with the text.")
@options.jobs
@options.cache
@options.no_cache
@options.face_model
def check(**settings: Any) -> None:
    """Give every take a verdict, and write a report.

    It checks the picture, the timing, the sound and the words. SOURCE is anything that build-splits
    reads, and a later build repeats none of the tracking.

    \b
    Example:
      avir-prep check corpus --out checks
    """
    from avir_prep.pipelines.check.run import run_check
    from avir_prep.pipelines.options import CheckOptions, parse

    with progress() as on_progress:
        report = run_check(parse(CheckOptions, **settings), on_progress)
    click.echo(report.summary)
