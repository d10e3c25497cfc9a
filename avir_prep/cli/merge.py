"""Define avir-prep merge, which joins corpora that were recorded on several PCs."""

from pathlib import Path

import click

from avir_prep.cli import options
from avir_prep.cli.program import progress
from avir_prep.errors import AvirError


@click.command()
@click.argument("corpora", metavar="CORPUS...", nargs=-1, required=True, type=options.EXISTING_FOLDER)
@click.option("--out", type=options.FOLDER, required=True, help="A new folder, or a corpus to add to.")
def merge(corpora: tuple[Path, ...], out: Path) -> None:
    """Join corpora that were recorded on several PCs.

    Two people with one id stay two. Consent, withdrawals, decisions and checksums carry over. The sources
    are only read, and merging them again adds only what is new.

    \b
    Example:
      avir-prep merge room-1 room-2 --out corpus
    """
    from avir_prep.pipelines.merge.run import merge as merge_corpora

    with progress() as on_progress:
        result = merge_corpora(corpora, out, on_progress)
    if result.faults:
        raise AvirError(str(result))
    click.echo(result)
