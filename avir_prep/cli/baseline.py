"""The command line of avir-prep baseline."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from avir_prep.cli import options
from avir_prep.cli.program import progress
from avir_prep.errors import AvirError, Rejected

_STREAMS = click.Choice(["rgb", "ir"], case_sensitive=False)

_dataset = click.argument("dataset", type=options.EXISTING_FOLDER)
_set = click.option("--set", "prompt_set", metavar="NAME", help="Use only this prompt set, such as digits.")
_seed = click.option("--seed", type=click.IntRange(0, 2**32), default=0, show_default=True)
_epochs = click.option(
    "--epochs", type=click.IntRange(1), metavar="N", help="[default: by the model and the data]"
)
_translate = click.option(
    "--translate", type=options.EXISTING_FILE, metavar="MODEL", help="Read IR through this pix2pix model."
)
_RECOGNISERS = ["ctc", "hmm-gmm", "hmm-dnn", "vgg-m", "word-cnn"]


def _reading_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in [
        click.option(
            "--lm-weight",
            type=options.Number(0, 5),
            help="Of the language model. At 0 an HMM uses the word loop.  [default: the model's]",
        ),
        _translate,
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
@click.option(
    "--model",
    type=click.Choice([*_RECOGNISERS, "pix2pix"], case_sensitive=False),
    help="[default: ctc, or word-cnn if every clip is one word]",
)
@click.option("--stream", type=_STREAMS, default="rgb", show_default=True)
@click.option("--init", type=options.EXISTING_FILE, metavar="MODEL", help="Start from this model's weights.")
@click.option(
    "--size",
    type=click.Choice(["small", "thesis"]),
    help="Of ctc, vgg-m or pix2pix. thesis wants a GPU.  [default: small]",
)
@click.option(
    "--units",
    type=click.Choice(["words", "characters"]),
    help="Of ctc.  [default: words, if there are few and they recur]",
)
@click.option(
    "--network",
    type=click.Choice(["feed-forward", "tdnn", "lstm", "blstm"], case_sensitive=False),
    help="Of hmm-dnn.  [default: blstm]",
)
@_epochs
@_set
@_seed
@click.option("--restart", is_flag=True, help="Replace the model at --out, and do not resume.")
def train(dataset: Path, **settings: Any) -> None:
    """Train a model on the train split.

    The epoch that is best on val is kept. If it is interrupted, the same command resumes.

    \b
    Examples:
      avir-prep baseline train dataset --out colour
      avir-prep baseline train dataset --stream ir --init colour --out infrared
      avir-prep baseline train dataset --model hmm-dnn --out hybrid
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


@baseline.command()
@click.argument("model", type=options.EXISTING_FILE)
@click.argument("videos", metavar="VIDEO...", nargs=-1, required=True, type=options.SOURCE)
@click.option("--challenge", metavar="TEXT", help="Also say whether this is what was said.")
@click.option(
    "--distance", type=click.IntRange(0), default=0, metavar="N", help="The word edits allowed.  [default: 0]"
)
@click.option(
    "--n-best",
    type=click.IntRange(1, 1000),
    metavar="N",
    help="The hypotheses that may answer the challenge.  [default: up to 100, as is safe]",
)
@click.option("--face", type=click.IntRange(1), metavar="N", help="Among several faces, from 1 at the left.")
@_translate
def predict(model: Path, videos: tuple[Path, ...], translate: Path | None, **settings: Any) -> None:
    """Read the lips in new videos, cropped as the model's data was.

    With a word classifier and a challenge, the videos are the words of one passcode, in order.

    \b
    Examples:
      avir-prep baseline predict model talk.mp4
      avir-prep baseline predict words 1.mp4 2.mp4 3.mp4 --challenge "four one nine"
    """
    _require_extra()
    from avir_prep.pipelines.baseline.predict import Reader

    reader, faults = Reader(model, translate), []
    is_passcode = reader.reads_single_words and settings["challenge"] is not None
    for group in [videos] if is_passcode else [(video,) for video in videos]:
        try:
            text, _, accepted = reader.predict(group, **settings)
        except Rejected as rejection:
            faults.append(str(rejection))
            continue
        decision = [] if accepted is None else ["accepted" if accepted else "refused"]
        click.echo("\t".join([" ".join(map(str, group)), text, *decision]))
    if faults:
        raise AvirError("\n".join(faults))


@baseline.command()
@_dataset
@click.option("--out", required=True, type=options.FOLDER, help="Where to keep the models and the tables.")
@click.option(
    "--model",
    "models",
    type=click.Choice(_RECOGNISERS, case_sensitive=False),
    multiple=True,
    help="Compare only this. May be repeated.  [default: all that suit the texts]",
)
@click.option(
    "--colour",
    type=options.EXISTING_FILE,
    metavar="MODEL",
    help="Adapt this to IR, as one from a larger corpus.",
)
@_epochs
@_set
@_seed
@click.option("--restart", is_flag=True, help="Train every model again.")
def compare(dataset: Path, **settings: Any) -> None:
    """Train each model, and tabulate them by label, stream and lighting.

    With IR, it also sets the three ways to read IR side by side. The same command resumes.

    \b
    Example:
      avir-prep baseline compare dataset --out comparison
    """
    _require_extra()
    from avir_prep.dataset.reader import open_dataset
    from avir_prep.pipelines.baseline.compare import Comparison

    with progress() as on_progress:
        summary = Comparison(open_dataset(dataset), say=print, on_progress=on_progress, **settings).run()
    click.echo(summary)


def _require_extra() -> None:
    from avir_prep.pipelines.resources import require_baseline

    require_baseline()
