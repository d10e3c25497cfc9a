"""The command line of avir-prep baseline train, evaluate and liveness."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from avir_prep.cli import options
from avir_prep.cli.program import progress

_STREAMS = click.Choice(["rgb", "ir"], case_sensitive=False)

_dataset = click.argument("dataset", type=options.EXISTING_FOLDER)
_set = click.option("--set", "prompt_set", metavar="NAME", help="Use only this prompt set, such as digits.")
_seed = click.option("--seed", type=click.IntRange(0, 2**32), default=0, show_default=True)


def _reading_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in [
        click.option(
            "--lm-weight",
            type=options.Number(0, 5),
            help="Of the language model.  [default: 1 for characters, 0 for words]",
        ),
        click.option("--n-best", type=click.IntRange(1, 1000), default=100, show_default=True, metavar="N"),
        _set,
        click.option("--stream", type=_STREAMS, help="[default: the model's]"),
        click.option("--split", "label", default="test", show_default=True, metavar="LABEL"),
        _dataset,
        click.argument("model", type=options.EXISTING_FILE),
    ]:
        command = option(command)
    return command


@click.group()
def baseline() -> None:
    """Train a small lip reader, to prove that a dataset trains.

    \b
    Example:
      avir-prep baseline train dataset --out model
      avir-prep baseline evaluate model dataset --out hypotheses.csv
    """


@baseline.command()
@_dataset
@click.option("--out", required=True, type=options.FILE, metavar="MODEL", help="The file to write.")
@click.option("--stream", type=_STREAMS, default="rgb", show_default=True)
@click.option("--init", type=options.EXISTING_FILE, metavar="MODEL", help="Start from this model's weights.")
@click.option("--size", type=click.Choice(["small", "thesis"]), help="thesis wants a GPU.  [default: small]")
@click.option(
    "--units",
    type=click.Choice(["words", "characters"]),
    help="[default: words, if there are few and they recur]",
)
@click.option("--epochs", type=click.IntRange(1), metavar="N", help="[default: by the size and the data]")
@_set
@_seed
@click.option("--restart", is_flag=True, help="Replace the model at --out, and do not resume.")
def train(dataset: Path, **settings: Any) -> None:
    """Train the thesis's network on the train split.

    The epoch that is best on val is kept. If it is interrupted, the same command resumes.

    \b
    Examples:
      avir-prep baseline train dataset --out colour
      avir-prep baseline train dataset --stream ir --init colour --out infrared
    """
    _require_extra()
    from avir_prep.dataset.reader import open_dataset
    from avir_prep.pipelines.baseline.train import Training

    with progress() as on_progress:
        Training(open_dataset(dataset), **settings).run(print, on_progress)


@baseline.command()
@_reading_options
@click.option("--out", required=True, type=options.FILE, metavar="FILE.csv")
def evaluate(out: Path, **settings: Any) -> None:
    """Report a model's word error rate, and write its hypotheses.

    \b
    Example:
      avir-prep baseline evaluate model dataset --out hypotheses.csv
    """
    _require_extra()
    from avir_prep.pipelines.baseline.score import Scoring

    with progress() as on_progress:
        summary = Scoring(**settings).evaluate(out, on_progress)
    click.echo(summary)


@baseline.command()
@_reading_options
@click.option(
    "--out", required=True, type=options.FOLDER, help="Where to write liveness.csv and liveness.png."
)
@_seed
def liveness(out: Path, seed: int, **settings: Any) -> None:
    """Score a model as a check that a speaker is live.

    Each clip answers its own text, and 1,000 random challenges as a replayed video would. A response passes
    if any of its N best hypotheses is within a number of word edits of the challenge.

    \b
    Example:
      avir-prep baseline liveness model dataset --out liveness
    """
    _require_extra()
    from avir_prep.pipelines.baseline.score import Scoring

    with progress() as on_progress:
        summary = Scoring(**settings).liveness(out, seed, on_progress)
    click.echo(summary)


def _require_extra() -> None:
    from avir_prep.pipelines.options import require_extra

    require_extra("baseline", "torch", "safetensors", "matplotlib")
