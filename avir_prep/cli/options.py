"""These are the options that several commands take."""

from collections.abc import Callable
from math import isnan
from pathlib import Path
from typing import Any

import click

from avir_prep.vision.presets import CROPS

SOURCE = click.Path(exists=True, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)
EXISTING_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

protocol = click.option(
    "--protocol",
    metavar="NAME|FILE.toml",
    help="How SOURCE is laid out and split: folders, grid, xm2vts, lrs2, lrs3, lrw, avir, or your own file.  "
    "[default: avir, lrs2, lrs3 or lrw where recognised, else folders]",
)
splits = click.option(
    "--splits",
    type=FILE,
    help="A table of who is in which split. It is read if it exists, and newcomers are added to it.",
)
calibration = click.option(
    "--calibration",
    type=EXISTING_FILE,
    metavar="FILE.json",
    help="From calibrate.  [default: fitted to the takes' faces]",
)
thresholds = click.option(
    "--thresholds",
    type=EXISTING_FILE,
    metavar="FILE.toml",
    help="The limits of the checks.  [default: the corpus's thresholds.toml, or AVIR's]",
)
_DECISIONS_HELP = "A CSV file of reviewers' decisions, on top of those that review keeps by itself."
decisions = click.option("--decisions", type=EXISTING_FILE, help=_DECISIONS_HELP)
new_decisions = click.option("--decisions", type=FILE, help=_DECISIONS_HELP)
dictionary = click.option(
    "--dictionary", type=EXISTING_FILE, help="More words for the aligner: WORD and its phones on each line."
)
pattern = click.option(
    "--pattern",
    help="How the videos are named, without their extension, such as '<speaker>_*' or '<split>/<text>/*'.",
)
language = click.option(
    "--language",
    metavar="CODE",
    help="The language of the text, such as de.  [default: en, if it looks English]",
)
mouths = click.option(
    "--crop",
    type=click.Choice(CROPS, case_sensitive=False),
    default="thesis",
    metavar="none",
    help="The videos show only a mouth, so look for no face.",
)
cache = click.option("--cache", type=FOLDER, help="Where to keep landmarks.  [default: your cache folder]")
no_cache = click.option("--no-cache", is_flag=True, help="Neither read nor keep landmarks.")
jobs = click.option("--jobs", type=click.IntRange(1), metavar="N", help="Cores to use.  [default: all]")
_landmarks = click.option(
    "--landmarks",
    type=click.Choice(["mesh", "dlib"], case_sensitive=False),
    help="The face model.  [default: mesh]",
)
_landmark_model = click.option(
    "--landmark-model",
    type=click.Path(exists=True, path_type=Path),
    help="A dlib 68-point model, or a folder with the mesh's two models.  [default: a download]",
)


def face_model(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options that choose the face model."""
    return _landmarks(_landmark_model(command))


class Number(click.FloatRange):
    """A number within a range, which is never NaN."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        """Check the value that was typed."""
        number = super().convert(value, param, ctx)
        if isnan(number):
            self.fail(f"{value!r} is not a number.", param, ctx)
        return number


source_fps = click.option(
    "--source-fps", type=Number(1, 1000), help="The rate of folders of pictures.  [default: the protocol's]"
)
