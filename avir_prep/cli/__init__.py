"""avir-prep. Commands import what they need only when they run, so that --help is quick."""

import click

from avir_prep import __version__
from avir_prep.cli.baseline import baseline
from avir_prep.cli.build_splits import build_splits
from avir_prep.cli.calibrate import calibrate
from avir_prep.cli.check import check
from avir_prep.cli.check_script import check_script
from avir_prep.cli.convert import convert, xef_info
from avir_prep.cli.demo import demo
from avir_prep.cli.export import export
from avir_prep.cli.merge import merge
from avir_prep.cli.program import SETTINGS, Program
from avir_prep.cli.train_ir import train_ir
from avir_prep.cli.verify import verify
from avir_prep.cli.withdraw import withdraw


@click.group(cls=Program, context_settings=SETTINGS)
@click.version_option(__version__)
def main() -> None:
    """Turn talking-face videos into lip-reading datasets.

    \b
    Examples:
      avir-prep demo
      avir-prep build-splits videos --out dataset
    """


for command in (
    demo,
    check,
    build_splits,
    export,
    verify,
    merge,
    withdraw,
    baseline,
    convert,
    xef_info,
    calibrate,
    train_ir,
    check_script,
):
    main.add_command(command)
