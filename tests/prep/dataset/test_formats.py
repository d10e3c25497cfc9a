"""Corpora and datasets that released versions stored. Never make these fixtures again: add new ones."""

import json
import re
import shutil
from contextlib import closing
from hashlib import sha256
from pathlib import Path

import h5py
import numpy as np
import pytest

from avir_prep import open_dataset
from helpers import build, prep

STORED = Path(__file__).parents[2] / "fixtures/format-1"
ARRAYS = "rgb", "ir", "audio", "rgb_landmarks", "ir_landmarks", "rgb_transforms", "rgb_flags", "ir_flags"


def contents(path):
    dataset = open_dataset(path)
    return {
        label: [
            [clip.id, clip.text, *map(list, clip.words)]
            + [sha256(getattr(clip, name).tobytes()).hexdigest()[:12] for name in ARRAYS]
            for clip in dataset[label]
        ]
        for label in dataset.splits
    }


def test_a_stored_dataset_reads_as_it_did(tmp_path):
    assert contents(STORED / "dataset") == json.loads((STORED / "contents.json").read_text())
    assert "Exported 2 clips" in prep("export", STORED / "dataset", "--format", "hdf5", "--out", tmp_path)


@pytest.mark.parametrize("name", ["video", "mouths"])
def test_a_stored_dataset_of_format_2_reads_as_it_did(name):
    folder = STORED.with_name("format-2")
    expected = np.load(folder / f"{name}.npz")
    (clip,) = open_dataset(folder / name).clips
    assert (clip.text, clip.spoken_text, clip.span) == ("Gleis 7", "gleis sieben", (0.2, 0.4))
    assert np.abs(clip.rgb.astype(int) - expected["rgb"]).mean() < 1  # Colour conversion may round otherwise.
    assert (clip.rgb_landmarks is None) == (name == "mouths")
    assert "match their checksums" in prep("verify", folder / name)


def test_a_stored_dataset_knows_its_verdicts_and_attributes_and_verifies():
    dataset = open_dataset(STORED / "dataset")
    clip = dataset.clips.where(sex="female")[0]
    assert (clip.speaker, clip.verdict, clip.findings[0].code) == ("s01", "warn", "misread")
    assert list(dataset.table()["status"]) == ["built", "built", "rejected"]
    for folder in "dataset", "corpus":
        assert "match their checksums" in prep("verify", STORED / folder)


def test_a_stored_corpus_builds_over_its_dataset_and_can_be_withdrawn_from(tmp_path, monkeypatch):
    monkeypatch.setenv("AVIR_HOME", str(tmp_path / "home"))  # Other tests export this corpus's speakers.
    corpus, dataset = (shutil.copytree(STORED / name, tmp_path / name) for name in ("corpus", "dataset"))
    assert "2 built, 0 reused, 1 rejected" in build(corpus, dataset, "--crop", "lipnet", "--no-align")
    with closing(open_dataset(dataset)) as new, closing(open_dataset(STORED / "dataset")) as stored:
        for split in "train", "test":
            clip, before = new[split][0], stored[split][0]
            assert (clip.id, clip.text, clip.ir.shape) == (before.id, before.text, before.ir.shape)
            assert abs(clip.rgb_landmarks - before.rgb_landmarks)[:, 48:].mean() < 1.5
        assert new.clip("s01/even/digits-01").decision == "accept"

    old = shutil.copytree(STORED / "dataset", tmp_path / "old")
    prep("withdraw", corpus, "s02", "--dataset", old, "--yes")
    assert open_dataset(old).speakers == open_dataset(dataset).speakers == ["s01"]


@pytest.mark.parametrize("command", ["export", "build-splits", "check"])
def test_a_newer_format_is_refused(tmp_path, command):
    root = shutil.copytree(STORED, tmp_path / "stored")
    with h5py.File(root / "dataset/index.h5", "r+") as index:
        index.attrs["format_version"] = 3
    (root / "corpus/corpus.json").write_text('{"format": "avir-corpus", "format_version": 3}')
    arguments = [root / "dataset", "--format", "clips"] if command == "export" else [root / "corpus"]
    output = prep(command, *arguments, "--out", tmp_path / "out", status=1)
    assert re.search(r"in format 3, and this AVIR reads up to \d\. Upgrade AVIR", output)
