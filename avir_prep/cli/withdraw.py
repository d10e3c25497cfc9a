"""The command line of avir-prep withdraw."""

from pathlib import Path

import click

from avir_prep.cli import options
from avir_prep.errors import AvirError


@click.command()
@click.argument("corpus", type=options.EXISTING_FOLDER)
@click.argument("speaker")
@click.option(
    "--moved",
    "--dataset",
    type=click.Path(path_type=Path),
    multiple=True,
    help="A dataset, check, conversion, overlay or merged corpus that is elsewhere now. May be repeated.",
)
@click.option("--deleted", is_flag=True, help="Whatever cannot be found has been deleted, and not moved.")
@options.cache
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
def withdraw(
    corpus: Path, speaker: str, moved: tuple[Path, ...], deleted: bool, cache: Path | None, yes: bool
) -> None:
    """Delete a speaker who has taken back their consent.

    It shows what it will delete, and asks. It then clears the corpus, the cache, and the datasets,
    checks and conversions made from it, and does the same in any corpus that it was merged with. It names the
    exports and models that still hold the speaker. If it cannot be sure that it has found everything, it says
    why, and exits with status 1.

    \b
    Example:
      avir-prep withdraw corpus s07
    """
    from avir_prep.pipelines.withdraw.merged import Withdrawals

    withdrawal = Withdrawals(corpus, speaker, [cache] if cache else [], moved, deleted)
    click.echo(withdrawal.plan())
    if not (yes or click.confirm("Delete them?")):
        raise AvirError("Nothing was deleted.")
    click.echo(withdrawal.run())
