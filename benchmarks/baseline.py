"""The baselines on one GRID speaker: word error, a control, liveness, and three ways to read simulated IR."""

import csv
import random
from pathlib import Path

from avir_prep import open_dataset
from avir_prep.liveness import challenge_from
from avir_prep.media.raw import Sample, VideoFormat
from avir_prep.media.recording import StreamFile
from avir_prep.models.scoring import word_error_rate
from avir_prep.simulate.kinect import Scene
from avir_protocols.words import GRID_SLOTS
from common import pictures, run_prep, session, timed_prep

IR_CLIPS = {"train": 80, "val": 20, "test": 80}
IR_EPOCHS = 100


def controls(hypotheses: Path) -> None:
    """A hypothesis depends on its video alone, so shuffling the one is shuffling the other."""
    with hypotheses.open() as file:
        rows, chance = list(csv.DictReader(file)), random.Random(0)
    shuffled = [(a["reference"], b["hypothesis"]) for a in rows for b in rows if a is not b]
    guessed = [(reference, challenge_from(GRID_SLOTS, chance.choice)) for reference, _ in shuffled]
    print(
        f"With other clips' videos: {word_error_rate(shuffled):.1%}. "
        f"Guessing from the grammar: {word_error_rate(guessed):.1%}."
    )


def scores(model: Path, dataset: Path, scratch: Path) -> None:
    run_prep("baseline", "evaluate", model, dataset, "--out", scratch / "hypotheses.csv")
    controls(scratch / "hypotheses.csv")
    run_prep("baseline", "liveness", model, dataset, "--out", scratch / "liveness")


def paired_dataset(source: Path, dataset: Path, scratch: Path) -> Path:
    """The clips keep their splits, so the colour model has not seen the test clips."""
    scene, chance = Scene((360, 288), 620), random.Random(0)
    for split, count in IR_CLIPS.items():
        for clip in chance.sample(list(open_dataset(dataset)[split]), count):
            folder, video = scratch / "ir" / clip.id, (source / clip.source).resolve()
            folder.mkdir(parents=True)
            folder.with_suffix(".align").symlink_to(video.with_suffix(".align"))
            (folder / "rgb.mp4").symlink_to(video)
            file = StreamFile(folder / "ir.nut", VideoFormat("gray16le", 256, 256, 25))
            for number, picture in enumerate(pictures(video)):
                middle = scene.infrared(picture)[84:340, 384:128:-1].copy()
                file.write(Sample("ir", 0, 1 / 25, middle), number / 25, 0, 0)
            file.close()
    paired, splits = scratch / "ir-dataset", dataset / "splits-by-clip.csv"
    timed_prep(
        "build-splits",
        scratch / "ir",
        "--out",
        paired,
        "--no-cache",
        "--split-by",
        "clip",
        "--splits",
        splits,
    )
    return paired


def strategies(colour: Path, paired: Path, scratch: Path) -> None:
    on_ir = "--stream", "ir", "--epochs", IR_EPOCHS
    for name, options in (
        ("alone", on_ir),
        ("transfer", (*on_ir, "--init", colour)),
        ("pix2pix", ("--model", "pix2pix")),
    ):
        timed_prep("baseline", "train", paired, "--out", scratch / name, *options)
    for model, *options in (
        [colour],
        [scratch / "alone"],
        [scratch / "transfer"],
        [colour, "--translate", scratch / "pix2pix"],
    ):
        print(f"Simulated IR, {model.name}{', translated' if options else ''}:", flush=True)
        run_prep(
            "baseline", "evaluate", model, paired, "--stream", "ir", "--out", scratch / "ir.csv", *options
        )


if __name__ == "__main__":
    with session(__doc__) as (data, scratch):
        source, dataset = data / "grid-s1-800", scratch / "dataset"
        timed_prep("build-splits", source, "--out", dataset, "--split-by", "clip", "--no-cache")
        for name in "hmm-gmm", "hmm-dnn", "ctc":
            seconds = timed_prep("baseline", "train", dataset, "--model", name, "--out", scratch / name)
            print(f"Training {name} took {seconds / 60:.1f} min.", flush=True)
            scores(scratch / name, dataset, scratch)
        strategies(scratch / "ctc", paired_dataset(source, dataset, scratch), scratch)
