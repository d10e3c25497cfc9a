"""The command line of avir-prep demo."""

from pathlib import Path

import click

from avir_prep.cli import options
from avir_prep.cli.program import progress


@click.command()
@click.option(
    "--out", type=options.FOLDER, default="avir-demo", show_default=True, help="The folder to write."
)
@options.face_model
def demo(out: Path, landmarks: str | None, landmark_model: Path | None) -> None:
    """Build a small dataset from simulated takes.

    Drawn faces are recorded on a simulated Kinect, and give paired colour and IR splits.

    \b
    Example:
      avir-prep demo --out my-demo
    """
    from avir_prep.pipelines.demo import run_demo

    with progress() as on_progress:
        summary = run_demo(out, landmarks, landmark_model, on_progress)
    click.echo(summary)
