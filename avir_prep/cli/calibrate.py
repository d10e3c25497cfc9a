"""avir-prep calibrate"""

from pathlib import Path
from typing import Literal

import click

from avir_prep.cli import options
from avir_prep.errors import AvirError

_WORST_ERROR_PX = 3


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
    help="offset is the thesis's fixed scale and offset, for comparison.",
)
@options.jobs
@options.landmark_model
def calibrate(
    source: Path | None,
    points: Path | None,
    out: Path,
    method: Literal["depth", "offset"],
    jobs: int | None,
    landmark_model: Path | None,
) -> None:
    """Fit the mapping between the colour and IR cameras.

    SOURCE holds takes, whose faces are used, or un-mirrored checkerboard pictures named NAME_color.png,
    NAME_ir.png and NAME_depth.png. build-splits calibrates from faces by itself.

    \b
    Examples:
      avir-prep calibrate corpus --out kinect.json
      avir-prep calibrate --points measured.csv --out kinect.json
    """
    if bool(source) == bool(points):
        raise click.UsageError("Give either SOURCE or --points.")
    from contextlib import closing

    import numpy as np

    from avir_landmarks.calibration import Calibration
    from avir_landmarks.errors import LandmarkError
    from avir_landmarks.fitting import held_out_errors
    from avir_prep.corpus.records import write_record
    from avir_prep.pipelines.calibrate import targets
    from avir_prep.runtime.wording import count
    from avir_prep.runtime.workers import Workers
    from avir_prep.sources import read_corpus
    from avir_prep.vision import survey
    from avir_prep.vision.views import grouped, overlay

    if out.exists():
        try:
            Calibration.load(out)
        except LandmarkError as error:
            raise AvirError(
                f"{out} is not a calibration, so it was left alone. Choose another --out."
            ) from error
    notes: list[str] = []
    if points:
        views = targets.point_views(points, notes)
    elif source and (pictures := targets.board_pictures(source)):
        views = targets.board_views(pictures, notes)
    elif source:
        corpus, model = read_corpus(source, "folders"), options.find_model(landmark_model)
        with closing(Workers(jobs)) as workers:
            views = survey.survey(corpus.takes, model, workers)
        notes += ["These takes are simulated."] * corpus.simulated
        notes += ["Errors on faces include the predictor's own scatter in the two pictures."] * bool(views)
        if not all(view.matches.depth_measured for view in views):
            notes.append("Some faces had no depth, so their parallax was estimated from the pictures.")
    for note in notes:
        click.echo(note)
    if not views:
        raise AvirError(
            f"{source or points} has nothing that both cameras saw: no face, board or point with a depth."
        )

    calibration, groups = survey.fit_views(views, method), grouped(views)
    click.echo(
        f"Fitted to {count(sum(len(group.ir) for group in groups), 'point')} "
        f"in {count(len(groups), 'group')}."
    )
    for name in dict.fromkeys((method, "offset")):
        try:
            errors = held_out_errors(groups, name, views[0].colour_width)
        except LandmarkError:
            errors = np.zeros(0)
        if not len(errors):
            click.echo("There are too few to hold any out, so its error is unknown.")
            break
        median, high = np.percentile(errors, [50, 95])
        click.echo(f"Held-out error, {name} method: median {median:.2f} IR px, 95th percentile {high:.2f}.")
        if name == "depth" and median > _WORST_ERROR_PX:
            raise AvirError(
                "No one mapping fits. Check that it all comes from one sensor, "
                "and that the points correspond."
            )
    write_record(out, calibration)
    picture = out.with_name(f"{out.stem}-overlay.jpg")
    picture.write_bytes(overlay(calibration, views))
    click.echo(
        f"Wrote {out}. To see the IR points (red) and the mapped colour points (green), open {picture}"
    )
