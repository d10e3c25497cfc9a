"""The baseline on drawn faces, which open their mouths wide for one word and a little, twice, for another."""

import csv
import shutil
import subprocess
import sys
from itertools import groupby, product

import numpy as np
import pytest

from avir_prep import open_dataset, predict
from avir_prep.errors import AvirError
from avir_prep.runtime.progress import no_progress
from avir_prep.simulate.face import Pose, portrait
from helpers import SIZE, build, prep, talking, write_video

torch = pytest.importorskip("torch")
torch.set_num_threads(1)

from avir_prep.models import scoring  # noqa: E402
from avir_prep.models.catalogue import load_model  # noqa: E402
from avir_prep.models.ctc.config import SIZES, CtcConfig  # noqa: E402
from avir_prep.models.ctc.decoding import Decoder  # noqa: E402
from avir_prep.models.ctc.network import LipReader  # noqa: E402
from avir_prep.pipelines.baseline.score import Scoring  # noqa: E402
from avir_prep.pipelines.baseline.train import Training  # noqa: E402

OPENINGS = {"wide": [0, 0.5, 1, 1, 1, 1, 0.5, 0], "twice": [0, 0.4, 0.4, 0, 0, 0.4, 0.4, 0]}


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    root = tmp_path_factory.mktemp("spoken")
    for shift, speaker in enumerate(["train", "val", "test"]):
        for number, words in enumerate(product(OPENINGS, repeat=2)):
            frames = [
                portrait(SIZE, Pose(155 + 5 * shift + 115j, 84, gap))
                for word in words
                for gap in OPENINGS[word]
            ]
            write_video(root / f"in/{speaker}/{number}.mp4", frames).with_suffix(".txt").write_text(
                " ".join(words)
            )
    (root / "splits.csv").write_text("speaker,split\ntrain,train\nval,val\ntest,test\n")
    build(root / "in", root / "dataset", "--splits", root / "splits.csv")
    return root / "dataset"


def train(dataset, out, say=lambda line: None, **settings):
    Training(open_dataset(dataset), out, **{"epochs": 2} | settings).run(say, no_progress)


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def config(*texts, units="words"):
    common = {"crop": "thesis", "fps": 25, "stream": "rgb", "speakers": [], "simulated": False}
    return CtcConfig(**common, texts=dict.fromkeys(texts, 1), size=SIZES["small"], units=units)


@pytest.mark.slow
def test_the_loss_falls_and_the_clips_are_learnt(dataset, tmp_path):
    model = tmp_path / "model"
    train(dataset, model, epochs=70)
    losses = [float(row["train_loss"]) for row in rows(tmp_path / "model-curve.csv")]
    assert losses[-1] < losses[0] / 5
    output = prep("baseline", "evaluate", model, dataset, "--out", tmp_path / "out.csv")
    assert "Word error rate: 0.0%" in output and "by memory" in output
    assert rows(tmp_path / "out.csv")[1] == {
        "id": "test/1",
        "reference": "wide twice",
        "hypothesis": "wide twice",
    }
    prep("baseline", "liveness", model, dataset, "--out", tmp_path, "--n-best", 1)
    exact = rows(tmp_path / "liveness.csv")[0]
    assert (float(exact["false_acceptance"]), exact["false_rejection"]) == (
        pytest.approx(1 / 4, abs=0.03),
        "0.0",
    )
    assert (tmp_path / "liveness.png").stat().st_size > 5000


@pytest.mark.parametrize("model", ["ctc", "hmm-gmm", "hmm-dnn"])
def test_a_resumed_run_ends_as_an_unbroken_one(dataset, tmp_path, model):
    options = {"epochs": 4, "model": model}
    if model == "hmm-dnn":
        train(dataset, tmp_path / "gmm", model="hmm-gmm")
        options["init"] = tmp_path / "gmm"

    def interrupt(line):
        if line.startswith("Epoch 2"):
            raise KeyboardInterrupt

    train(dataset, tmp_path / "whole", **options)
    with pytest.raises(KeyboardInterrupt):
        train(dataset, tmp_path / "broken", interrupt, **options)
    said = []
    train(dataset, tmp_path / "broken", said.append, **options)
    assert "Resuming after epoch 2." in said
    assert (tmp_path / "broken.checkpoint").read_bytes() == (tmp_path / "whole.checkpoint").read_bytes()
    with pytest.raises(AvirError, match="left alone"):
        train(dataset, tmp_path / "broken", seed=1, **options)


@pytest.mark.parametrize("network", [None, "feed-forward", "tdnn", "lstm", "blstm"])
@pytest.mark.slow
def test_each_hmm_learns_and_checks_liveness(dataset, tmp_path, network):
    model = tmp_path / "model"
    train(dataset, model, model=None if network else "hmm-gmm", network=network, epochs=40 if network else 4)
    job = Scoring(model, dataset, "test", None, None, 1, None, None)
    job.evaluate(tmp_path / "out.csv", no_progress)
    pairs = [(row["reference"], row["hypothesis"]) for row in rows(tmp_path / "out.csv")]
    assert scoring.word_error_rate(pairs) <= 1 / 8  # Guessing gets half wrong.
    job.liveness(tmp_path, 0, no_progress)
    assert float(rows(tmp_path / "liveness.csv")[0]["false_rejection"]) <= 1 / 4


def test_a_new_video_is_read_and_answers_only_its_own_challenge(dataset, tmp_path):
    model, video = tmp_path / "model", shutil.copy(dataset.parent / "in/train/1.mp4", tmp_path)
    train(dataset, model, model="hmm-gmm", epochs=4)
    assert predict(model, video)[::2] == ("wide twice", None)
    assert [predict(model, video, challenge=own).accepted for own in ("Wide, twice!", "twice wide")] == [
        True,
        False,
    ]
    with pytest.raises(AvirError, match="cannot read thrice"):
        predict(model, video, challenge="wide thrice")
    wall = write_video(tmp_path / "wall.mp4", [np.full((240, 320, 3), 120, np.uint8)] * 10)
    output = prep("baseline", "predict", model, wall, video, "--challenge", "wide twice", status=1)
    assert f"{video}\twide twice\taccepted" in output
    assert "wall.mp4 cannot be cropped" in output and "face" in output


def test_a_finished_run_is_not_resumed_once_the_pixels_have_changed(dataset, tmp_path):
    root = shutil.copytree(dataset.parent, tmp_path / "copy")
    train(root / "dataset", tmp_path / "model", epochs=1)
    write_video(root / "in/train/0.mp4", talking(16, look=2))
    build(root / "in", root / "dataset", "--splits", root / "splits.csv")
    with pytest.raises(AvirError, match="left alone"):
        train(root / "dataset", tmp_path / "model", epochs=1)


def test_transfer_keeps_the_features_and_the_shared_words():
    old, new = LipReader(config("blue red")), LipReader(config("green red white"))
    assert new.start_from(old) == 1
    assert torch.equal(new.recurrent.weight_ih_l0, old.recurrent.weight_ih_l0)
    assert torch.equal(new.output[1].weight[2], old.output[1].weight[2])
    assert LipReader(config("a b", units="characters")).start_from(LipReader(config("a b"))) == 0


def test_beam_search_ranks_texts_as_a_sum_over_every_path_does():
    chances, vocabulary = np.random.default_rng(0).dirichlet(np.ones(3), 5), ["", "a", "b"]
    totals = {}
    for path in product(range(3), repeat=5):
        text = " ".join(vocabulary[token] for token, _ in groupby(path) if token)
        totals[text] = totals.get(text, 0) + chances[range(5), path].prod()
    assert Decoder(config("a b"), 0).n_best(np.log(chances), 10) == sorted(totals, key=totals.get)[:-11:-1]
    assert Decoder(config("b b a"), 5).n_best(np.log(chances), 1) != [max(totals, key=totals.get)]


def test_word_errors_are_counted_and_placed():
    pairs = [("a b c", "a x c d"), ("a b", "a")]
    assert scoring.word_error_rate(pairs) == 3 / 5
    assert scoring.by_position(pairs) == [0, 1, 0]
    assert scoring.interval(pairs) == (1 / 2, 2 / 3)


@pytest.mark.slow
def test_bad_input_is_named_before_training(dataset, small_corpus, tmp_path):
    source, out = tmp_path / "in", tmp_path / "model"
    for name in "p0", "p1", "p2":
        (source / name).mkdir(parents=True)
        (source / name / "a.mp4").write_bytes((small_corpus / name / "c0.mp4").read_bytes())

    def refused(text, message, *arguments, **settings):
        (source / "transcripts.csv").write_text("file,text\n" + "".join(f"p{n}/a,{text}\n" for n in range(3)))
        build(source, tmp_path / "data", "--no-align", "--crop", "lipnet", *arguments)
        with pytest.raises(AvirError, match=message):
            train(tmp_path / "data", out, **settings)
        assert not out.exists()

    refused("", "has no text")
    refused("la " * 30, "too few frames for its text")
    refused("la", "no ir stream", stream="ir")
    train(dataset, tmp_path / "other", epochs=1)
    refused("la", "model for the thesis crop", init=tmp_path / "other")
    refused("la", "too few examples of 1 of 1 word", model="hmm-gmm")
    refused("la la", "no word times", model="vgg-m")
    refused("la", "no IR pairs", model="pix2pix")
    refused("la", "--network is not for ctc", model="ctc", network="tdnn")


def test_a_pickle_is_never_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").touch, ()

    torch.save(Trap(), tmp_path / "model")
    with pytest.raises(AvirError, match="is not a model"):
        load_model(tmp_path / "model")
    assert not (tmp_path / "sprung").exists()


def test_without_torch_the_command_says_what_to_install(dataset):
    code = "import sys; sys.modules['torch'] = None; import avir_prep.liveness, avir_prep.cli as c; c.main()"
    result = subprocess.run(
        [sys.executable, "-c", code, "baseline", "train", dataset, "--out", "x"],
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stderr.strip()) == (
        1,
        'Error: This needs torch. In AVIR\'s folder, run: pip install ".[baseline]"',
    )
