"""A rebuild loses no clip, and restores none that a reviewer rejected."""

import os
import shutil
import subprocess

import pytest

from helpers import (
    assert_same_clips,
    build,
    clips_of,
    prep_command,
    remux,
    rows_of,
    talking,
    write_video,
)


@pytest.fixture
def source(small_corpus, tmp_path):
    return shutil.copytree(small_corpus, tmp_path / "in")


@pytest.fixture
def out(small_dataset, tmp_path):
    return shutil.copytree(small_dataset, tmp_path / "out")


def test_clips_whose_sources_are_gone_are_dropped_only_with_replace(source, out, small_dataset):
    for speaker in "p1", "p2":
        shutil.rmtree(source / speaker)
    output = build(source, out, status=1)
    assert "4 clips of the 8" in output and "p2/c1.mp4" in output and "--replace" in output
    assert_same_clips(small_dataset, out)
    build(source, out, "--replace")
    assert len(clips_of(out)) == 4


def test_another_source_does_not_replace_a_dataset(out, small_dataset, tmp_path):
    write_video(tmp_path / "other/p0/c0.mp4", talking(12, look=3))
    assert "8 clips of the 8" in build(tmp_path / "other", out, status=1)
    assert_same_clips(small_dataset, out)


def test_a_source_that_was_emptied_does_not_cost_its_clip(source, out, small_dataset):
    (source / "p1/c0.mp4").write_bytes(b"")
    assert "p1/c0.mp4: the file is empty" in build(source, out, status=1)
    assert_same_clips(small_dataset, out)


def test_a_renamed_video_is_not_a_lost_one(source, out):
    (source / "p1/c0.mp4").rename(source / "p1/first.mp4")
    build(source, out)
    assert "p1/first" in clips_of(out)


def test_a_programming_error_keeps_the_dataset_and_shows_its_traceback(source, out, small_dataset, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import cv2\ncv2.warpAffine = None\n")
    path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    write_video(source / "p0/new.mp4", talking(13))
    result = subprocess.run(
        prep_command("build-splits", source, "--out", out),
        capture_output=True,
        text=True,
        env=os.environ | {"PYTHONPATH": path},
    )
    assert result.returncode == 1
    assert "Traceback" in result.stderr and "TypeError" in result.stderr and "p0/new.mp4" in result.stderr
    assert_same_clips(small_dataset, out)
    assert "p0/new.mp4" not in rows_of(out)


def test_a_file_that_crashes_its_worker_costs_no_other_clip_of_its_shard(small_corpus, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import av, os\nusual = av.open\n"
        "av.open = lambda path, **rest: os._exit(1) if path.stem == '01' else usual(path, **rest)\n"
    )
    (tmp_path / "in/p").mkdir(parents=True)
    for number in range(12):
        shutil.copy(small_corpus / "p0/c0.mp4", tmp_path / f"in/p/{number:02}.mp4")
    path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    output = build(tmp_path / "in", tmp_path / "out", "--jobs", 1, env=os.environ | {"PYTHONPATH": path})
    assert "11 built, 0 reused, 1 rejected" in output and "p/01.mp4: its worker process died" in output


def test_a_new_threshold_crops_nothing(source, out):
    shards = {path: path.stat().st_mtime_ns for path in (out / "shards").iterdir()}
    (source / "thresholds.toml").write_text("least_eye_distance_px = 200\nstudio = true")
    assert "0 built, 8 reused" in build(source, out, "--no-cache")
    assert all("face_small" in row["findings"] for row in rows_of(out).values())
    assert shards == {path: path.stat().st_mtime_ns for path in (out / "shards").iterdir()}


def test_typed_rejections_apply_however_they_name_the_clip_and_are_remembered(source, out, tmp_path):
    write_video(source / "p3/only.mp4", talking(12, look=3))
    typed = tmp_path / "mine.csv"
    typed.write_text("source,decision\np0/c0,reject\n./p1/c0.mp4,reject\nonly,reject\n")
    for arguments in ["--decisions", typed], []:
        build(source, out, *arguments)
        rejected = {name for name, row in rows_of(out).items() if row["status"] == "rejected"}
        assert rejected == {"p0/c0.mp4", "p1/c0.mp4", "p3/only.mp4"}
    typed.unlink()
    assert "--forget-decisions" in build(source, out, status=1)
    build(source, out, "--forget-decisions")
    assert len(clips_of(out)) == 9


@pytest.mark.parametrize(
    ("name", "message"), [("p9/x.mp4", "matches no take"), ("c0", "could be p0/c0.mp4 or")]
)
def test_a_typed_decision_must_mean_one_clip(small_corpus, out, tmp_path, name, message):
    (tmp_path / "mine.csv").write_text(f"source,decision\n{name},reject\n")
    output = build(small_corpus, out, "--decisions", tmp_path / "mine.csv", status=1)
    assert "line 2" in output and message in output


@pytest.mark.parametrize("unit", ["speaker", "clip"])
def test_copies_of_a_video_are_built_and_share_a_split(source, tmp_path, unit):
    for speaker in "p1", "p2", "p3":
        shutil.copy(source / "p0/c0.mp4", source / speaker / "same.mp4")
        remux(source / "p0/c0.mp4", source / speaker / "remuxed.mkv")
    build(source, tmp_path / "out", "--split-by", unit)
    rows = rows_of(tmp_path / "out")
    copies = [row for row in rows.values() if row["copy_of"]]
    assert [(row["status"], row["copy_of"], row["split"]) for row in copies] == [
        ("built", "p0/c0", rows["p0/c0.mp4"]["split"])
    ] * 6


def test_the_summary_names_a_file_that_is_not_unicode(source, out):
    (source / "p0/c0.align").write_bytes("0 9000 päivää".encode("cp1252"))
    (source / "p0/c1.align").write_bytes("0 9000 fünf".encode())
    output = build(source, out)
    assert "c0.align" in output and "c1.align" not in output and "UTF-8" in output
    assert [clips_of(out)[f"p0/c{number}"].text for number in (0, 1)] == ["päivää", "fünf"]
