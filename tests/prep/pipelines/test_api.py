"""The jobs and the dataset as a Python user meets them."""

import csv
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

import avir_prep
from avir_prep import AvirError
from helpers import prep, talking, write_video

EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.fixture(scope="module")
def dataset(small_corpus, tmp_path_factory):
    source = shutil.copytree(small_corpus, tmp_path_factory.mktemp("api") / "in")
    write_video(source / "p0/far.mp4", [picture[::2, ::2] for picture in talking(14)], tone_s=0.56)
    (source / "p0/empty.mp4").touch()
    (source / "transcripts.csv").write_text("file,text,Accent\np0/far,<b>hi</b>,north\np1/c0,,north\n")
    (source / "thresholds.toml").write_text(
        'studio = true\nleast_eye_distance_px = 60\nignore = ["clipping", "noise"]'
    )
    return avir_prep.build_splits(source, source.with_name("out"), crop="auto-avsr", jobs=1, no_align=True)


@pytest.mark.parametrize("method", ["default", "spawn"])
@pytest.mark.slow
def test_a_script_needs_no_main_guard_and_nothing_is_printed(small_corpus, tmp_path, method):
    setup = "multiprocessing.set_start_method('spawn'); threading.Timer(1, int).start()"
    (tmp_path / "script.py").write_text(
        f"import multiprocessing, sys, threading, avir_prep\n{setup if method == 'spawn' else ''}\n"
        "print('started')\n"
        "dataset = avir_prep.build_splits(sys.argv[1], 'dataset', jobs=2)\n"
        "checked = avir_prep.check(sys.argv[1], 'checks', no_misread=True, jobs=1)\n"
        "exported = avir_prep.export(dataset, 'kaldi', format='kaldi', jobs=1)\n"
        "print(len(dataset.clips), len(checked.table()), exported.counts['train'])\n"
    )
    result = subprocess.run(
        [sys.executable, "script.py", small_corpus], cwd=tmp_path, capture_output=True, text=True
    )
    assert (result.stdout, result.stderr) == ("started\n8 8 4\n", "")


def test_progress_is_reported(small_corpus, tmp_path):
    calls = []
    avir_prep.build_splits(small_corpus, tmp_path, jobs=1, progress=lambda *call: calls.append(call))
    assert ("Building clips", 8, 8, 1) in calls


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"gray": True}, "Did you mean 'grey'"),
        ({"crop": "x"}, "none of thesis"),
        ({"jobs": 0}, "jobs is wrong"),
    ],
)
def test_a_wrong_option_is_named(small_corpus, tmp_path, options, message):
    with pytest.raises(AvirError, match=message):
        avir_prep.build_splits(small_corpus, tmp_path, **options)


def test_crop_video_gives_what_a_build_stores(dataset, small_corpus, recorded_corpus):
    clip, built = avir_prep.crop_video(small_corpus / "p2/c1.mp4", crop="auto-avsr"), dataset.clip("p2/c1")
    for name in "rgb", "rgb_landmarks", "audio", "words":
        np.testing.assert_array_equal(getattr(clip, name), getattr(built, name))
    with pytest.raises(AvirError, match="the file is empty"):
        avir_prep.crop_video(dataset.path.with_name("in") / "p0/empty.mp4")
    with pytest.raises(AvirError, match="consent"):
        avir_prep.crop_video(recorded_corpus / "takes/amber/even/digits-01/1/rgb.mkv")


def test_verdicts_and_attributes_are_on_the_clip_in_where_and_in_the_table(dataset):
    clip = dataset.clip("p0/far")
    assert (clip.verdict, clip.findings[-1].code, clip.attributes) == (
        "warn",
        "face_small",
        {"accent": "north"},
    )
    assert [clip.id for clip in dataset.clips.where(verdict="pass", accent="north")] == ["p1/c0"]
    table = dataset.clips.table()
    assert [clip.id for clip in dataset.clips[table["accent"] == "north"]] == ["p0/far", "p1/c0"]
    assert len(dataset.table()) == len(table) + 1 == 10
    with pytest.raises(KeyError, match="There are: north"):
        dataset.clips.where(accent="nort")
    with pytest.raises(KeyError, match="the file is empty"):
        dataset.clip("p0/empty")


def test_splits_are_indexed_joined_and_collated(dataset):
    both = dataset["val"] + dataset["test"]
    assert [clip.id for clip in both[[0, -1]]] == [dataset["val"][0].id, dataset["test"][-1].id]
    batch = avir_prep.collate(dataset.clips[["p0/far", "p1/c0"]])
    assert (batch["rgb"].shape, list(batch["lengths"])) == ((2, 25, 96, 96, 3), [14, 25])
    assert batch["rgb"][0, 13].any() and not batch["rgb"][0, 14:].any()


def test_a_clip_shows_itself_with_its_text_as_text(dataset):
    page = dataset.clip("p0/far")._repr_html_()
    assert "data:video/mp4" in page and "&lt;b&gt;hi" in page


def test_an_export_filters_and_its_manifest_has_the_attributes(dataset, tmp_path):
    arguments = "--format", "hdf5", "--out", tmp_path, "--verdict", "pass", "--where", "Accent=north"
    prep("export", dataset.path, *arguments)
    with (tmp_path / "manifest.csv").open(newline="") as file:
        assert [(row["id"], row["verdict"], row["accent"]) for row in csv.DictReader(file)] == [
            ("p1/c0", "pass", "north")
        ]
    assert sum(avir_prep.export(dataset, tmp_path, "hdf5", speaker="p2", jobs=1).counts.values()) == 2


@pytest.mark.slow
def test_the_examples_run(small_corpus, tmp_path, monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        exec((EXAMPLES / name).read_text("utf-8"), {"__name__": "__main__"})
        return capsys.readouterr().out

    assert "8 built" in run("build_dataset.py", small_corpus, tmp_path / "dataset")
    assert "(25, 96, 96, 3)" in run("crop_one_video.py", small_corpus / "p0/c0.mp4", tmp_path / "mouth.npy")
    if find_spec("torch"):
        assert "Epoch 3: loss" in run("train_with_dataloader.py", tmp_path / "dataset")
