"""The word classifiers, pix2pix and the comparison, on drawn faces."""

import csv
import shutil

import numpy as np
import pytest

from avir_prep import AvirError, open_dataset, predict
from avir_prep.runtime.progress import no_progress
from avir_prep.simulate.face import Pose, portrait
from helpers import SIZE, build, prep, write_video

torch = pytest.importorskip("torch")
torch.set_num_threads(1)

from avir_prep.models.catalogue import load_model  # noqa: E402
from avir_prep.pipelines.baseline.score import Scoring  # noqa: E402
from avir_prep.pipelines.baseline.train import Training  # noqa: E402

OPENINGS = {"wide": [0, 0.5, 1, 1, 1, 1, 0.5, 0], "twice": [0, 0.4, 0.4, 0, 0, 0.4, 0.4, 0]}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """Its IR is flatter than colour, and lit from one side. There is no val."""
    root = tmp_path_factory.mktemp("words")
    shade = np.linspace(0.5, 1.2, SIZE[0])[:, None]
    for word, gaps in OPENINGS.items():
        for number in range(7):
            take = root / f"in/{'test' if number < 2 else 'train'}/p{number}/{word}"
            frames = [portrait(SIZE, Pose(150 + 3 * number + 115j, 84, gap)) for gap in gaps]
            write_video(take / "rgb.mp4", frames)
            write_video(
                take / "ir.mp4", [np.uint8(np.clip(own[..., [0, 0, 0]] * shade, 0, 255)) for own in frames]
            )
            take.with_suffix(".txt").write_text(word)
    build(root / "in", root / "dataset")
    return root


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def train(root, out, **settings):
    said = []
    Training(open_dataset(root / "dataset"), out, **settings).run(said.append, no_progress)
    return "\n".join(said)


@pytest.mark.parametrize(("model", "kind"), [(None, "word-cnn"), ("vgg-m", "vgg-m")])
@pytest.mark.slow
def test_a_classifier_learns_and_checks_a_passcode(root, tmp_path, model, kind):
    path = tmp_path / "model"
    assert "stand in for it" in train(root, path, model=model, epochs=40)
    assert load_model(path).config.model == kind
    Scoring(path, root / "dataset", "test", None, None, 5, None, None).evaluate(
        tmp_path / "out.csv", no_progress
    )
    assert rows(tmp_path / "out-confusions.csv") == [
        {"said": "twice", "twice": "2", "wide": "0"},
        {"said": "wide", "twice": "0", "wide": "2"},
    ]
    videos = [root / f"in/test/p0/{word}/rgb.mp4" for word in ("wide", "twice")]
    assert [predict(path, videos, challenge=own).accepted for own in ("wide twice", "wide wide")] == [
        True,
        False,
    ]


def test_a_video_that_the_model_cannot_read_is_refused(root, tmp_path):
    train(root, tmp_path / "ir", model="hmm-gmm", stream="ir", epochs=1)
    with pytest.raises(AvirError, match="is in colour"):
        predict(tmp_path / "ir", shutil.copy(root / "in/test/p0/wide/rgb.mp4", tmp_path / "a.mp4"))
    assert predict(tmp_path / "ir", root / "in/test/p0/wide/ir.mp4").text in OPENINGS
    train(root, tmp_path / "rgb", model="hmm-gmm", epochs=1)
    photograph = write_video(tmp_path / "b.mp4", [portrait(SIZE, Pose(150 + 115j, 84, 0))] * 8)
    with pytest.raises(AvirError, match="Nothing moves"):
        predict(tmp_path / "rgb", photograph, challenge="wide")


@pytest.mark.slow
def test_pix2pix_learns_the_grey_picture_and_resumes(root, tmp_path):
    train(root, tmp_path / "model", model="pix2pix", epochs=10)
    losses = [float(row["val_loss"]) for row in rows(tmp_path / "model-curve.csv")]
    assert losses[-1] < losses[0] / 2
    clip = open_dataset(root / "dataset")["test"][0]
    seen = clip.visible("ir"), load_model(tmp_path / "model").translate(clip.visible("ir"))
    before, after = (np.corrcoef(own.ravel(), (clip.rgb @ [0.3, 0.59, 0.11]).ravel())[0, 1] for own in seen)
    assert 1 - after < (1 - before) / 2
    assert (tmp_path / "model-sheet.jpg").stat().st_size > 5000
    assert "Resuming after epoch 10" in train(root, tmp_path / "model", model="pix2pix", epochs=10)


@pytest.mark.slow
def test_the_comparison_has_every_model_and_strategy_and_resumes(root, tmp_path):
    command = "baseline", "compare", root / "dataset", "--out", tmp_path, "--epochs", 1
    prep(*command)
    models, strategies = (rows(tmp_path / f"{name}.csv") for name in ("models", "ir-strategies"))
    assert {(row["model"], row["stream"]) for row in models} == {
        (model, stream)
        for model in ("hmm-gmm", "hmm-dnn", "ctc", "vgg-m", "word-cnn")
        for stream in ("rgb", "ir")
    }
    assert [row["model"] for row in strategies] == ["colour model", "IR alone", "transfer", "translation"]
    assert all(float(row["low"]) <= float(row["word_error"]) <= float(row["high"]) for row in models)
    (tmp_path / "vgg-m-ir").unlink()
    assert prep(*command).count("Epoch 1:") == 1
    assert rows(tmp_path / "models.csv") == models
