"""The command line of avir-prep calibrate."""

from typing import Any

import click

from avir_prep.cli import options


@click.command()
@click.argument("source", required=False, type=options.EXISTING_FOLDER)
@click.option(
    "--points",
    type=options.EXISTING_FILE,
    metavar="CSV",
    help="Columns rgb_x, rgb_y, ir_x, ir_y and depth_mm.",
)
@click.option("--out", required=True, type=options.FILE, metavar="FILE.json")
@click.option(
    "--method",
    type=click.Choice(["depth", "offset"]),
    default="depth",
    show_default=True,
    help="offset is a fixed scale and offset, for comparison.",
)
@options.jobs
@options.face_model
def calibrate(**settings: Any) -> None:
    """Fit the mapping between the colour and IR cameras.

    SOURCE holds takes, whose faces are used, or un-mirrored checkerboard pictures named NAME_color.png,
    NAME_ir.png and NAME_depth.png. build-splits calibrates from faces by itself.

    \b
    Examples:
      avir-prep calibrate corpus --out kinect.json
      avir-prep calibrate --points measured.csv --out kinect.json
    """
    from avir_prep.pipelines.calibrate.run import run_calibrate

    run_calibrate(**settings)
