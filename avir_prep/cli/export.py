"""The command line of avir-prep export."""

from typing import Any

import click

from avir_prep.cli import options
from avir_prep.cli.program import progress
from avir_prep.exporters import FORMATS


@click.command()
@click.argument("dataset", type=options.EXISTING_FOLDER)
@click.option("--format", required=True, type=click.Choice(list(FORMATS), case_sensitive=False))
@click.option(
    "--out", required=True, type=options.FOLDER, help="A new folder, or an earlier export to replace."
)
@click.option(
    "--split",
    multiple=True,
    metavar="LABEL",
    help="May be repeated.  [default: train, val and test]",
)
@click.option(
    "--stream", type=click.Choice(["rgb", "ir"], case_sensitive=False), help="[default: the label's, or rgb]"
)
@click.option(
    "--verdict",
    type=click.Choice(["pass", "warn"], case_sensitive=False),
    help="Only clips with this verdict.",
)
@click.option("--speaker", multiple=True, metavar="NAME", help="Only this speaker's clips. May be repeated.")
@click.option(
    "--where",
    multiple=True,
    metavar="NAME=VALUE",
    help="Only clips with this attribute, such as accent=north. May be repeated.",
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
def export(where: tuple[str, ...], **settings: Any) -> None:
    """Write a dataset in the layout that another tool expects.

    \b
    Examples:
      avir-prep export dataset --format kaldi --out kaldi-data
      avir-prep export xm2vts --format clips --split XMTe6 --out six-digits
    """
    from avir_prep.pipelines.export.run import run_export
    from avir_prep.pipelines.options import ExportOptions, parse

    wanted: dict[str, list[str]] = {}
    for condition in where:
        name, equals, value = condition.partition("=")
        if not equals:
            raise click.BadParameter(f"write {condition!r} as NAME=VALUE.", param_hint="--where")
        wanted.setdefault(name.strip().lower(), []).append(value.strip())
    with progress() as on_progress:
        report = run_export(parse(ExportOptions, where=wanted, **settings), on_progress)
    click.echo(report.summary)
