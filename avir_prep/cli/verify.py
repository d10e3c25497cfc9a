"""avir-prep verify"""

from pathlib import Path

import click

from avir_prep.cli import options
from avir_prep.errors import AvirError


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
    from avir_prep.pipelines import verify as verification
    from avir_prep.pipelines.build_splits.summary import listed
    from avir_prep.runtime.progress import progress_bar
    from avir_prep.runtime.wording import count

    if seal:
        click.echo(f"Recorded {count(verification.seal(folder), 'new checksum')}.")
    with progress_bar("Reading the checksums", "Verifying") as advance:
        expected = verification.expected_of(against or folder, is_original=bool(against))
        faults = list(verification.faults_in(folder, expected, advance))
    if others := verification.unlisted(folder, expected):
        mend = f"{against} lacks them." if against else "If they are sound, run this again with --seal."
        click.echo(f"No checksum covers {count(len(others), 'file')}, as {others[0]}. {mend}")
    for line in listed("Faults", faults, most=50):
        click.echo(line)
    if faults:
        raise AvirError(
            f"{count(len(faults), 'file')} of {len(expected)} failed. Restore them from a good copy."
        )
    if not expected:
        raise AvirError("There are no checksums to verify.")
    click.echo(f"All {count(len(expected), 'file')} match their checksums.")
