"""Define the avir-collect program. Commands import what they need only when they run."""

import click

from avir_collect.cli.doctor import doctor
from avir_collect.cli.record import record, rehearse
from avir_collect.cli.review import review
from avir_prep import __version__
from avir_prep.cli.program import SETTINGS, Program


@click.group(cls=Program, context_settings=SETTINGS)
@click.version_option(__version__)
def main() -> None:
    """Record prompted colour, infrared and audio takes.

    \b
    Examples:
      avir-collect doctor
      avir-collect rehearse trial
      avir-collect record corpus
      avir-collect review corpus
    """


for command in doctor, rehearse, record, review:
    main.add_command(command)
