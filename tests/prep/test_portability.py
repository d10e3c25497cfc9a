"""What goes wrong on Windows: odd and long paths, reserved names, open files, and the console's encoding."""

import os
import shutil
import subprocess
import sys

import pytest

from avir_prep import open_dataset
from helpers import assert_same_clips, build, prep, talking, write_video


@pytest.mark.slow
def test_long_paths_in_any_script_work_throughout(small_corpus, model_paths, tmp_path):
    # The files pass Windows's usual 260 characters. Wine cannot resolve a folder's name that does.
    root = tmp_path / "Zoë 唇読" / "long".ljust(215 - len(str(tmp_path)), "g")
    shutil.copytree(small_corpus / "p0", root / "videos/話者")
    os.link(shutil.copy(model_paths["dlib"], root / "copy"), root / "modèle 唇.dat")
    shutil.copytree(model_paths["mesh"], root / "modèles 唇")
    own = os.environ | {"AVIR_CACHE": str(root / "cache"), "AVIR_HOME": str(root / "home")}
    for name in "modèle 唇.dat", "modèles 唇":
        assert "2 built" in build(root / "videos", root / "dataset", "--landmark-model", root / name, env=own)
    assert len(str(min((root / "dataset/shards").iterdir()))) > 260
    assert open_dataset(root / "dataset")["train"][0].speaker == "話者"
    prep("export", root / "dataset", "--format", "clips", "--out", root / "clips", env=own)
    assert "match" in prep("verify", root / "dataset", env=own)


def test_a_speaker_or_word_with_a_reserved_name_is_exported(tmp_path):
    write_video(tmp_path / "in/p/a.mp4", talking(12)).with_suffix(".align").write_text("0 5000 nul")
    (tmp_path / "in/transcripts.csv").write_text("file,text,speaker\na,,Con")
    build(tmp_path / "in", tmp_path / "dataset", "--crop", "lipnet")
    for name, folder in ("lipnet", "train/Con_"), ("mosaic", "train/nul_"):
        prep("export", tmp_path / "dataset", "--format", name, "--out", tmp_path / name)
        assert (tmp_path / name / folder).is_dir()


def test_a_rebuild_works_while_a_reader_has_the_dataset_open(small_corpus, small_dataset, tmp_path):
    out = shutil.copytree(small_dataset, tmp_path / "out")
    reader = open_dataset(out)
    assert reader["train"][0].rgb.any()
    build(small_corpus, out, "--grey")
    assert open_dataset(out)["train"][0].rgb.ndim == 3
    reader.close()
    build(small_corpus, out)
    assert len(list((out / "shards").iterdir())) == len(open_dataset(out).shard_names)
    assert_same_clips(small_dataset, out)


def test_a_console_that_cannot_spell_a_name_still_gets_the_message(tmp_path):
    (tmp_path / "in/p").mkdir(parents=True)
    (tmp_path / "in/p/唇.mp4").touch()
    command = [sys.executable, "-m", "avir_prep", "build-splits", tmp_path / "in", "--out", tmp_path / "out"]
    result = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert b"p/\\u5507.mp4: the file is empty" in result.stdout
