"""The baseline on one GRID speaker: word error, a control, liveness, and transfer to simulated IR."""

import csv
import os
import random
from concurrent.futures import ThreadPoolExecutor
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


def transfer(model: Path, source: Path, dataset: Path, scratch: Path) -> None:
    """The IR clips keep their splits, so the colour model has not seen the test clips."""
    scene, chance = Scene((360, 288), 620), random.Random(0)
    for split, count in IR_CLIPS.items():
        for clip in chance.sample(list(open_dataset(dataset)[split]), count):
            folder, video = scratch / "ir" / clip.id, (source / clip.source).resolve()
            folder.mkdir(parents=True)
            folder.with_suffix(".align").symlink_to(video.with_suffix(".align"))
            file = StreamFile(folder / "ir.nut", VideoFormat("gray16le", 256, 256, 25))
            for number, picture in enumerate(pictures(video)):
                middle = scene.infrared(picture)[84:340, 384:128:-1].copy()
                file.write(Sample("ir", 0, 1 / 25, middle), number / 25, 0, 0)
            file.close()
    infrared = scratch / "ir-dataset"
    splits = "--split-by", "clip", "--splits", dataset / "splits-by-clip.csv"
    timed_prep("build-splits", scratch / "ir", "--out", infrared, "--no-cache", *splits)
    print(open_dataset(infrared))

    os.environ["OMP_NUM_THREADS"] = "1"  # The two train side by side.
    starts = {"from-nothing": (), "from-colour": ("--init", model)}
    train = "baseline", "train", infrared, "--stream", "ir", "--epochs", IR_EPOCHS
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: timed_prep(*train, "--out", scratch / name, *starts[name]), starts))
    for path in *(scratch / name for name in starts), model:
        print(f"Simulated IR, {path.name}:", flush=True)
        run_prep("baseline", "evaluate", path, infrared, "--stream", "ir", "--out", scratch / "ir.csv")


if __name__ == "__main__":
    with session(__doc__) as (data, scratch):
        source, dataset, model = data / "grid-s1-800", scratch / "dataset", scratch / "colour"
        timed_prep("build-splits", source, "--out", dataset, "--split-by", "clip", "--no-cache")
        print(
            f"Training took {timed_prep('baseline', 'train', dataset, '--out', model) / 60:.1f} min.",
            flush=True,
        )
        scores(model, dataset, scratch)
        transfer(model, source, dataset, scratch)
