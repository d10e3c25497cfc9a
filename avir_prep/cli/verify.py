"""The command line of avir-prep verify."""

from pathlib import Path

import click

from avir_prep.cli import options
from avir_prep.cli.program import progress


@click.command()
@click.argument("folder", type=options.EXISTING_FOLDER)
@click.option(
    "--against",
    type=click.Path(exists=True, path_type=Path),
    metavar="ORIGINAL|LIST",
    help="The folder that this is a copy of, or a list of checksums.  [default: its own]",
)
@click.option("--seal", is_flag=True, help="First record checksums for a corpus's takes that have none.")
def verify(folder: Path, against: Path | None, seal: bool) -> None:
    """Check a corpus, a dataset or a backup against its checksums.

    \b
    Examples:
      avir-prep verify dataset
      avir-prep verify backup --against corpus
    """
    from avir_prep.pipelines.verify import run_verify

    with progress() as on_progress:
        summary = run_verify(folder, against, seal, on_progress)
    click.echo(summary)
