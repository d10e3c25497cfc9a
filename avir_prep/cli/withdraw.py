"""avir-prep withdraw"""

from pathlib import Path

import click

from avir_prep.cli import options
from avir_prep.errors import AvirError


@click.command()
@click.argument("corpus", type=options.EXISTING_FOLDER)
@click.argument("speaker")
@click.option(
    "--dataset",
    "datasets",
    type=options.EXISTING_FOLDER,
    multiple=True,
    help="One that was moved, or built by another user. May be repeated.",
)
@options.cache
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
def withdraw(corpus: Path, speaker: str, datasets: tuple[Path, ...], cache: Path | None, yes: bool) -> None:
    """Delete a speaker who has taken back their consent.

    It shows what it will delete, and asks. It then clears the corpus, the cache and the datasets built
    from it, and names the exports and models that still hold the speaker.

    \b
    Example:
      avir-prep withdraw corpus s07
    """
    from avir_landmarks.model_file import user_cache
    from avir_prep.pipelines.build_splits.summary import listed
    from avir_prep.pipelines.withdraw.run import Withdrawal

    withdrawal = Withdrawal(corpus, speaker, filter(None, (cache, user_cache())), datasets)
    click.echo(
        "\n".join(
            listed(f"Withdrawing {withdrawal.speaker} deletes, for good", list(withdrawal.plan()), most=None)
        ).lstrip()
    )
    if not (yes or click.confirm("Delete them?")):
        raise AvirError("Nothing was deleted.")
    withdrawal.run()
    click.echo(
        f"{withdrawal.speaker} is withdrawn. The corpus keeps only their id, so that it is not used again."
    )
    for line in listed(
        "These still hold them, so delete them or make them again", list(withdrawal.left_behind()), most=None
    ):
        click.echo(line)
    click.echo("\nAVIR cannot see backups, copies, or what was made on other machines.")
    if not withdrawal.is_complete:
        raise AvirError("A dataset could not be cleared. Mend or delete it, and run this again.")
