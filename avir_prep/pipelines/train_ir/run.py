"""Run train-ir, from a corpus to a predictor. What it finds goes to the log."""

from pathlib import Path

from avir_prep.corpus import ledger
from avir_prep.corpus.consent import confirm_consent
from avir_prep.corpus.splits import Splits
from avir_prep.errors import AvirError
from avir_prep.pipelines.resources import find_predictor, find_protocol
from avir_prep.pipelines.train_ir.trainer import PredictorTrainer
from avir_prep.runtime.progress import OnProgress, Stage, log
from avir_prep.runtime.workers import Workers
from avir_prep.sources import read_corpus
from avir_prep.vision.model_card import card_path
from avir_prep.vision.settings import TrackingSettings
from avir_prep.vision.survey import by_rig, calibrated, calibration_for_takes


def run_train_ir(
    source: Path,
    out: Path,
    *,
    splits: Path | None,
    protocol: str | None,
    calibration: Path | None,
    frames: int,
    jobs: int | None,
    landmark_model: Path | None,
    on_progress: OnProgress,
) -> None:
    """Train a dlib predictor on IR frames of the train split's speakers, and write it to `out`."""
    if out.exists() and not card_path(out).exists():
        raise AvirError(f"{out} was not made by train-ir, so it was left alone. Choose another --out.")
    found, model = find_protocol(protocol, source), find_predictor(landmark_model)
    corpus = read_corpus(source, found)
    takes = [take for take in corpus.takes if not take.rejection]
    splits_file = splits or out.with_name(f"{out.stem}-splits.csv")
    assigned = Splits(splits_file, "speaker", found)
    assigned.assign(takes)
    with Workers(jobs) as workers:
        rigs = by_rig(takes, bool(calibration)).items()
        fits = {rig: calibration_for_takes(calibration, own, model, workers) for rig, own in rigs}
        mappings = {rig: fit for rig, fit in fits.items() if fit}
        if not (mappings or any(take.may_be_paired and not take.needs_calibrating for take in takes)):
            raise AvirError(
                f"No take in {source} shows a face in both colour and IR, so nothing can be labelled."
            )
        corpus.takes = calibrated(corpus.takes, mappings, bool(calibration))
        trainer = PredictorTrainer(corpus, assigned, TrackingSettings(model), out, frames, workers)
        origins = ledger.origins_of(source, takes)
        with ledger.making("training", trainer.folder, origins, ledger.people_in(takes)) as pictures:
            confirm_consent(takes)
            for line in trainer.label(Stage("Labelling frames", on_progress)):
                log.info(line)
            used = ledger.people_in(take for take in takes if take.speaker in trainer.speakers)
            with ledger.making("model", out, origins, used) as predictor:
                assigned.save(splits_file)
                for line in trainer.train():
                    log.info(line)
                predictor.finish()
            pictures.finish()
