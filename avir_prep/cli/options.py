"""Options that several commands take."""

from importlib.util import find_spec
from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from avir_prep.errors import AvirError
from avir_protocols.errors import ProtocolError

if TYPE_CHECKING:
    from avir_prep.runtime.cache import Cache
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
thresholds = click.option(
    "--thresholds",
    "thresholds_file",
    type=EXISTING_FILE,
    metavar="FILE.toml",
    help="The limits of the checks.  [default: the corpus's thresholds.toml, or AVIR's]",
)
_DECISIONS_HELP = "A CSV file of reviewers' decisions.  [default: where review keeps them]"
decisions = click.option("--decisions", "decisions_file", type=EXISTING_FILE, help=_DECISIONS_HELP)
new_decisions = click.option("--decisions", "decisions_file", type=FILE, help=_DECISIONS_HELP)
dictionary = click.option(
    "--dictionary", type=EXISTING_FILE, help="More words for the aligner: WORD and its phones on each line."
)
pattern = click.option(
    "--pattern", help="How XM2VTS files are named.  [default: <subject>_<session>_<shot>[_<sentence>]]"
)
cache = click.option("--cache", type=FOLDER, help="Where to keep landmarks.  [default: your cache folder]")
no_cache = click.option("--no-cache", is_flag=True, help="Neither read nor keep landmarks.")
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


def find_protocol(name: str | None, source: Path, pattern: str | None = None) -> "Protocol":
    from msgspec.structs import replace

    from avir_prep.corpus.store import is_recorded_corpus
    from avir_protocols.protocol import load_protocol

    try:
        found = load_protocol(name or ("avir" if is_recorded_corpus(source) else "folders"))
    except ProtocolError as error:
        raise click.BadParameter(str(error), param_hint="--protocol") from error
    if pattern and found.layout != "xm2vts":
        raise click.UsageError("--pattern is for --protocol xm2vts.")
    return replace(found, pattern=pattern or found.pattern)


def require_extra(extra: str, *modules: str) -> None:
    if missing := [name for name in modules if not find_spec(name)]:
        raise AvirError(f'This needs {missing[0]}. In AVIR\'s folder, run: pip install ".[{extra}]"')


def open_cache(folder: Path | None, off: bool = False) -> "Cache":
    from avir_landmarks.model_file import user_cache
    from avir_prep.runtime.cache import Cache

    return Cache(None if off else folder or user_cache())


def find_model(named: Path | None) -> Path:
    from avir_landmarks import model_file

    if path := named or model_file.installed_model():
        return path
    click.echo("Downloading the face landmark model (64 MB, once; for non-commercial use).", err=True)
    return model_file.download_model()
