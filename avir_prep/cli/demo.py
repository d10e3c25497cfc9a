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
    """Build a small dataset from simulated takes.

    Drawn faces are recorded on a simulated Kinect, and give paired colour and IR splits.

    \b
    Example:
      avir-prep demo --out my-demo
    """
    from contextlib import closing

    from avir_prep.corpus.store import Store
    from avir_prep.dataset.format import INDEX
    from avir_prep.dataset.reader import open_dataset
    from avir_prep.runtime.workers import Workers
    from avir_prep.simulate.demo import SPEAKER_PREFIX
    from avir_prep.simulate.face import APPEARANCES

    if (out / INDEX).exists():
        dataset = open_dataset(out)
        if not all(clip.speaker.startswith(SPEAKER_PREFIX) for split in dataset for clip in dataset[split]):
            raise AvirError(f"{out} holds a real dataset, so it was left alone. Give --out a new folder.")
    model = options.find_model(landmark_model)
    with TemporaryDirectory() as scratch:
        click.echo("Recording drawn faces on a simulated Kinect, with a hum for speech.")
        source = Store.for_recording(Path(scratch), simulated=True).root
        with closing(Workers()) as workers:
            tasks = [(source, number) for number in range(len(APPEARANCES))]
            for failure in filter(None, workers.map("avir_prep.simulate.demo:write_demo_speaker", tasks)):
                raise AvirError(f"The demo's takes could not be made: {failure}.")
        context.invoke(
            build_splits, source=source, out=out, landmark_model=model, no_cache=True, no_align=True
        )
