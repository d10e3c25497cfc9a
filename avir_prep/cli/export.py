"""avir-prep export"""

from pathlib import Path

import click

from avir_prep.cli import options
from avir_prep.errors import AvirError
from avir_prep.exporters import FORMATS


@click.command()
@click.argument("dataset", type=options.EXISTING_FOLDER)
@click.option(
    "--format", "format_name", required=True, type=click.Choice(list(FORMATS), case_sensitive=False)
)
@click.option(
    "--out", required=True, type=options.FOLDER, help="A new folder, or an earlier export to replace."
)
@click.option(
    "--split",
    "labels",
    multiple=True,
    metavar="LABEL",
    help="May be repeated.  [default: train, val and test]",
)
@click.option(
    "--stream", type=click.Choice(["rgb", "ir"], case_sensitive=False), help="[default: the label's, or rgb]"
)
@click.option(
    "--ignore-limits", is_flag=True, help="Keep clips that are too long for the trainer's stock settings."
)
@click.option(
    "--tokenizer",
    type=options.EXISTING_FILE,
    help="auto_avsr's unigram5000.model, for its pretrained models.",
)
@click.option(
    "--root", metavar="PATH", help="Where the export will be moved to, for formats that hold absolute paths."
)
@options.jobs
def export(
    dataset: Path,
    format_name: str,
    out: Path,
    labels: tuple[str, ...],
    stream: str | None,
    ignore_limits: bool,
    tokenizer: Path | None,
    root: str | None,
    jobs: int | None,
) -> None:
    """Write a dataset in the layout that another tool expects.

    \b
    Examples:
      avir-prep export dataset --format kaldi --out kaldi-data
      avir-prep export xm2vts --format clips --split XMTe6 --out six-digits
    """
    from contextlib import closing

    from avir_prep.corpus import ledger
    from avir_prep.dataset.reader import open_dataset
    from avir_prep.pipelines.build_splits.summary import listed
    from avir_prep.pipelines.export.run import Export
    from avir_prep.runtime.progress import progress_bar
    from avir_prep.runtime.workers import Workers

    if tokenizer and format_name != "auto-avsr":
        raise click.UsageError("--tokenizer is for --format auto-avsr.")
    opened = open_dataset(dataset)
    job = Export(opened, format_name, out, root, tokenizer)
    job.choose(labels, stream, ignore_limits)
    for line in listed("Leaving out", [f"{item.clip.id}: {reason}" for item, reason in job.left_out]):
        click.echo(line)
    if not job.items:
        raise AvirError("No clip is left to export." if job.left_out else "That label is empty.")
    speakers = {item.clip.speaker for item in job.items}
    origins = ledger.origins_of_dataset(dataset, opened.provenance)
    ledger.refuse_without_consent(dataset, origins, speakers)
    with closing(Workers(jobs)) as workers, progress_bar("Starting", "Exporting") as advance:
        lines = job.write(workers, advance)
    ledger.remember("export", out, origins, speakers)
    for line in lines:
        click.echo(line)
