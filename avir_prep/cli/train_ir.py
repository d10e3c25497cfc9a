"""The command line of avir-prep train-ir."""

from typing import Any

import click

from avir_prep.cli import options
from avir_prep.cli.program import progress


@click.command()
@click.argument("source", type=options.EXISTING_FOLDER)
@click.option("--out", required=True, type=options.FILE, metavar="MODEL.dat")
@options.splits
@options.protocol
@options.calibration
@click.option(
    "--frames", type=click.IntRange(20, 50_000), default=2000, show_default=True, help="To train on."
)
@options.jobs
@click.option(
    "--landmark-model", type=options.EXISTING_FILE, help="dlib's stock 68-point model.  [default: a download]"
)
def train_ir(**settings: Any) -> None:
    """Train a dlib landmark predictor for IR.

    Its labels are carried over from well-lit colour frames.
    Only the train split's speakers are used. Without --splits they are assigned as a first build would
    assign them, and the splits are saved beside the model.

    \b
    Example:
      avir-prep train-ir corpus --splits dataset/splits-by-speaker.csv --out ir.dat
    """
    from avir_prep.pipelines.train_ir.run import run_train_ir

    with progress() as on_progress:
        run_train_ir(on_progress=on_progress, **settings)
