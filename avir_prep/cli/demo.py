"""avir-prep demo"""

from pathlib import Path
from tempfile import TemporaryDirectory

import click

from avir_prep.cli import options
from avir_prep.cli.build_splits import build_splits
from avir_prep.errors import AvirError


@click.command()
@click.option(
    "--out", type=options.FOLDER, default="avir-demo", show_default=True, help="The folder to write."
)
@options.landmark_model
@click.pass_context
def demo(context: click.Context, out: Path, landmark_model: Path | None) -> None:
    """Draw a few talking faces, and build a dataset from them.

    \b
    Example:
      avir-prep demo --out my-demo
    """
    from avir_prep.dataset.format import INDEX
    from avir_prep.dataset.reader import open_dataset
    from avir_prep.demo.clips import SPEAKER_PREFIX, write_demo_corpus

    if (out / INDEX).exists():
        dataset = open_dataset(out)
        if not all(clip.speaker.startswith(SPEAKER_PREFIX) for split in dataset for clip in dataset[split]):
            raise AvirError(f"{out} holds a real dataset, so it was left alone. Give --out a new folder.")
    model = options.find_model(landmark_model)
    with TemporaryDirectory() as scratch:
        source = Path(scratch)
        click.echo("Drawing talking faces, with tones for speech.")
        write_demo_corpus(source)
        context.invoke(build_splits, source=source, out=out, landmark_model=model, no_cache=True)
