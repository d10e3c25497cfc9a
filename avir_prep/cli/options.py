"""Options that several commands take."""

from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from avir_protocols.errors import ProtocolError

if TYPE_CHECKING:
    from avir_protocols.protocol import Protocol

FOLDER = click.Path(file_okay=False, path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)
EXISTING_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

protocol = click.option(
    "--protocol",
    "protocol_name",
    metavar="NAME|FILE.toml",
    help="How SOURCE is laid out and split: folders, grid, xm2vts, avir, or your own file.  "
    "[default: avir for a recorded corpus, else folders]",
)
splits_file = click.option(
    "--splits",
    "splits_file",
    type=FILE,
    help="A CSV file of who is in which split. It is read if it exists, and newcomers are added to it.",
)
calibration = click.option(
    "--calibration",
    type=EXISTING_FILE,
    metavar="FILE.json",
    help="From calibrate.  [default: fitted to the takes' faces]",
)
jobs = click.option("--jobs", type=click.IntRange(1), metavar="N", help="Cores to use.  [default: all]")
landmark_model = click.option(
    "--landmark-model",
    type=EXISTING_FILE,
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


def find_protocol(name: str | None, source: Path) -> "Protocol":
    from avir_prep.corpus.store import is_recorded_corpus
    from avir_protocols.protocol import load_protocol

    try:
        return load_protocol(name or ("avir" if is_recorded_corpus(source) else "folders"))
    except ProtocolError as error:
        raise click.BadParameter(str(error), param_hint="--protocol") from error


def find_model(named: Path | None) -> Path:
    from avir_landmarks import model_file

    if path := named or model_file.installed_model():
        return path
    click.echo("Downloading the face landmark model (64 MB, once; for non-commercial use).", err=True)
    return model_file.download_model()
