"""avir-prep train-ir"""

from pathlib import Path

import click

from avir_prep.cli import options
from avir_prep.errors import AvirError


@click.command()
@click.argument("source", type=options.EXISTING_FOLDER)
@click.option("--out", required=True, type=options.FILE, metavar="MODEL.dat")
@options.splits_file
@options.protocol
@options.calibration
@click.option(
    "--frames", type=click.IntRange(20, 50_000), default=2000, show_default=True, help="To train on."
)
@options.jobs
@options.landmark_model
def train_ir(
    source: Path,
    out: Path,
    splits_file: Path | None,
    protocol_name: str | None,
    calibration: Path | None,
    frames: int,
    jobs: int | None,
    landmark_model: Path | None,
) -> None:
    """Train a dlib landmark predictor for IR.

    Its labels are carried over from well-lit colour frames.
    Only the train split's speakers are used. Without --splits they are dealt as a first build would deal
    them, and the deal is saved beside the model.

    \b
    Example:
      avir-prep train-ir corpus --splits dataset/splits-by-speaker.csv --out ir.dat
    """
    from contextlib import closing

    from avir_prep.corpus import ledger
    from avir_prep.corpus.splits import Splits
    from avir_prep.pipelines.train_ir.trainer import PredictorTrainer
    from avir_prep.runtime.progress import progress_bar
    from avir_prep.runtime.workers import Workers
    from avir_prep.sources import read_corpus
    from avir_prep.vision.model_card import card_path
    from avir_prep.vision.settings import TrackingSettings
    from avir_prep.vision.survey import calibration_for_takes

    if out.exists() and not card_path(out).exists():
        raise AvirError(f"{out} was not made by train-ir, so it was left alone. Choose another --out.")
    protocol, model = options.find_protocol(protocol_name, source), options.find_model(landmark_model)
    corpus = read_corpus(source, protocol.layout, protocol.pattern)
    splits_file = splits_file or out.with_name(f"{out.stem}-splits.csv")
    splits = Splits(splits_file, "speaker", protocol)
    splits.assign(take for take in corpus.takes if not take.rejection)
    with closing(Workers(jobs)) as workers:
        with progress_bar("Calibrating", "Labelling frames") as advance:
            if not (mapping := calibration_for_takes(calibration, corpus.takes, model, workers)):
                raise AvirError(
                    f"No take in {source} shows a face in both colour and IR, so nothing can be labelled."
                )
            trainer = PredictorTrainer(
                corpus, splits, TrackingSettings(model, calibration=mapping), out, frames, workers
            )
            origins = ledger.origins_of_source(source)
            ledger.remember("model", trainer.folder, origins, (take.speaker for take in corpus.takes))
            for line in trainer.label(advance):
                click.echo(line)
        for path in out, trainer.folder:
            ledger.remember("model", path, origins, trainer.speakers, adding=path == out and out.exists())
        splits.save(splits_file)
        for line in trainer.train():
            click.echo(line)
