"""Options that several commands take."""

from math import isnan
from pathlib import Path
from typing import Any

import click

FOLDER = click.Path(file_okay=False, path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)

jobs = click.option("--jobs", type=click.IntRange(1), metavar="N", help="Cores to use.  [default: all]")
landmark_model = click.option(
    "--landmark-model",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    envvar="AVIR_LANDMARK_MODEL",
    help="dlib's 68-point model.  [default: Debian's libdlib-data, or else a download]",
)


class Number(click.FloatRange):
    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        if isnan(number):
            self.fail(f"{value!r} is not a number.", param, ctx)
        return number


def find_model(named: Path | None) -> Path:
    from avir_landmarks import model_file

    if path := named or model_file.installed_model():
        return path
    click.echo("Downloading the face landmark model (64 MB, once; for non-commercial use).", err=True)
    return model_file.download_model()
