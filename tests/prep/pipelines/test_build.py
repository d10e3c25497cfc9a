import shutil

import numpy as np
import pytest

from avir_prep import FrameFlag, open_dataset
from helpers import assert_same_clips, build, clips_of, prep, rows_of, talking, write_video


def test_every_input_is_built_or_rejected_with_a_reason(tmp_path):
    folder = tmp_path / "my vidéos" / "Zoë K"
    faces, wall = talking(30), np.full((240, 320, 3), 128, np.uint8)
    good = write_video(folder / "good one.MP4", faces, tone_s=1.2)
    (folder / "good one.txt").write_text("=1+1")
    write_video(folder / "silent.mkv", faces[:15], fps=15)
    write_video(folder / "blink.mp4", [*faces[:10], wall, wall, wall, *faces[13:]])
    write_video(folder / "wall.mp4", [wall] * 30)
    write_video(folder / "leaves.mp4", faces[:15] + [wall] * 15)
    shutil.copy(good, folder / "overrun.mp4")
    (folder / "overrun.align").write_text("0 70000 long")
    (folder / "empty.avi").touch()
    (folder / "text.mov").write_text("not a video")
    (folder / "half.mp4").write_bytes(good.read_bytes()[:5000])

    output = build(folder.parent, tmp_path / "öut")
    rows = {source.removeprefix("Zoë K/"): row for source, row in rows_of(tmp_path / "öut").items()}
    reasons = {
        "wall.mp4": "no face",
        "leaves.mp4": "lost for more than 0.4 s, from 0.60 s",
        "overrun.mp4": "words run to 2.80 s",
        "empty.avi": "empty",
        "text.mov": "not a video",
        "half.mp4": "cut short",
    }
    assert {name for name, row in rows.items() if row["status"] == "rejected"} == set(reasons)
    for name, reason in reasons.items():
        assert reason in rows[name]["reason"]
        assert rows[name]["reason"] in output
    assert "9 clips: 3 built, 0 reused, 6 rejected" in output
    assert "Too few speakers" in output

    clips = clips_of(tmp_path / "öut")
    assert (clips["Zoë K/good one"].text, rows["good one.MP4"]["text"]) == ("=1+1", "'=1+1")
    assert (clips["Zoë K/silent"].audio, clips["Zoë K/silent"].text) == (None, "")
    assert (clips["Zoë K/silent"].rgb_flags == FrameFlag.REPEATED).sum() == 10
    assert list(np.flatnonzero(clips["Zoë K/blink"].rgb_flags == FrameFlag.FILLED)) == [10, 11, 12]
    assert rows["blink.mp4"]["filled_frames"] == "3"


def test_a_rerun_builds_only_what_changed(small_corpus, small_dataset, tmp_path):
    source, out = (
        shutil.copytree(small_corpus, tmp_path / "in"),
        shutil.copytree(small_dataset, tmp_path / "out"),
    )
    shards = {path: path.stat().st_mtime_ns for path in (out / "shards").iterdir()}
    (source / "p0/c0.align").write_text("0 9000 other")
    assert "0 built, 8 reused" in build(source, out)
    assert clips_of(out)["p0/c0"].text == "other"
    assert shards == {path: path.stat().st_mtime_ns for path in (out / "shards").iterdir()}

    write_video(source / "p1/c0.mp4", talking(22, look=1))
    write_video(source / "p9/new.mp4", talking(12))
    (source / "p2/c1.mp4").unlink()
    assert "2 built, 6 reused" in build(source, out, "--replace")
    assert {f"shards/{path.name}" for path in (out / "shards").iterdir()} == set(
        open_dataset(out).shard_names
    )
    before, after = rows_of(small_dataset), rows_of(out)
    assert all(after[name]["split"] == before[name]["split"] for name in before.keys() & after.keys())
    build(source, tmp_path / "fresh", "--no-cache", "--jobs", "1")
    assert_same_clips(out, tmp_path / "fresh")


def test_another_crop_repeats_no_tracking_and_a_torn_entry_is_recomputed(
    small_corpus, small_dataset, tmp_path
):
    cache = "--cache", tmp_path / "cache"
    assert "from the cache" not in build(small_corpus, tmp_path / "a", "--crop", "lipnet", *cache)
    next((tmp_path / "cache").rglob("*.npz")).write_bytes(b"PK\3\4")
    assert "Landmarks for 7 came from the cache" in build(small_corpus, tmp_path / "b", *cache)
    assert_same_clips(small_dataset, tmp_path / "b")


def test_audio_is_as_long_as_video_at_a_fractional_rate(small_corpus, tmp_path):
    build(small_corpus, tmp_path, "--fps", "29.97", "--split-by", "clip")
    for clip in clips_of(tmp_path).values():
        assert (len(clip.rgb), len(clip.audio)) == (30, round(30 / 29.97 * 16000))
    assert {clip.speaker for clip in open_dataset(tmp_path)["train"]} == {"p0", "p1", "p2", "p3"}


@pytest.mark.parametrize("name", ["thesis.tex", "index.h5"])
def test_out_never_touches_a_foreign_folder(small_corpus, tmp_path, name):
    (tmp_path / name).write_text("mine")
    assert "left alone" in build(small_corpus, tmp_path, status=1)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "mine")]


def test_a_run_that_builds_nothing_keeps_the_dataset(small_dataset, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.mp4").touch()
    out = shutil.copytree(small_dataset, tmp_path / "out")
    assert "a.mp4: the file is empty" in build(tmp_path / "in", out, "--replace", status=1)
    assert_same_clips(small_dataset, out)


def test_an_old_deal_cannot_put_a_protocols_test_speaker_in_training(small_corpus, small_dataset, tmp_path):
    out = shutil.copytree(small_dataset, tmp_path / "out")
    (tmp_path / "mine.toml").write_text(f'[speakers]\ntest = ["{open_dataset(out)["train"][0].speaker}"]')
    assert "Delete it to follow" in build(small_corpus, out, "--protocol", tmp_path / "mine.toml", status=1)


@pytest.mark.parametrize(
    "arguments", [["--protocol", "lrs"], ["--crop", "x"], ["--fps", "nan"], ["--jobs", "0"]]
)
def test_a_wrong_call_exits_with_2(small_corpus, tmp_path, arguments):
    assert arguments[0] in build(small_corpus, tmp_path, *arguments, status=2)


def test_dlib_gives_about_the_same_crops(small_corpus, small_dataset, tmp_path):
    build(small_corpus, tmp_path, "--landmarks", "dlib")
    assert open_dataset(tmp_path).provenance["landmarks"] == "dlib"
    for name, clip in clips_of(small_dataset).items():
        assert 0 < np.abs(clips_of(tmp_path)[name].rgb_landmarks - clip.rgb_landmarks)[:, 48:].mean() < 3


def test_a_wrong_model_stops_the_build(small_corpus, tmp_path):
    (tmp_path / "model.dat").write_text("nonsense")
    output = build(small_corpus, tmp_path / "out", "--landmark-model", tmp_path / "model.dat", status=1)
    assert "is not a dlib landmark model" in output


@pytest.mark.slow
def test_the_demo_ends_by_naming_its_report_and_has_no_warning_or_label(small_dataset, tmp_path):
    output = prep("demo", "--out", tmp_path)
    assert "0 rejected" in output and "warnings" not in output and "Labels" not in output
    summary = [line for line in output.splitlines() if not line.endswith(" left")]  # On a slow machine.
    assert summary[-1].endswith(str(tmp_path / "report.html"))
    assert (tmp_path / "contact-sheet.jpg").stat().st_size > 10_000
    assert "left alone" in prep("demo", "--out", small_dataset, status=1)


def test_real_grid_builds_whole(data, tmp_path):
    assert "28 built, 0 reused, 0 rejected" in build(data / "grid", tmp_path, "--protocol", "grid")
    assert {clip.speaker for clip in open_dataset(tmp_path)["test"]} == {"s1", "s2", "s20", "s22"}
    assert not any(row["warnings"] for row in rows_of(tmp_path).values())
    clip = clips_of(tmp_path)["s2/swwp2s"]
    assert (clip.text, len(clip.rgb), len(clip.audio)) == ("set white with p two soon", 75, 48000)
    assert clip.words[0] == ("set", 0.49, 0.77)


def test_real_damage_is_rejected_or_marked(data, tmp_path):
    build(data / "grid-damaged", tmp_path, "--protocol", "grid", "--max-gap", "0.5")
    clips = clips_of(tmp_path)
    assert "no face" in rows_of(tmp_path)["s1/pbio7a.mpg"]["reason"]
    assert len(clips) == 6
    flags = clips.pop("s4/bbaf2a").rgb_flags
    assert (len(flags), np.count_nonzero(flags & FrameFlag.REPEATED)) == (75, 4)
    assert flags[63] & FrameFlag.DAMAGED
    for clip in clips.values():
        assert list(np.flatnonzero(clip.rgb_flags & FrameFlag.FILLED)) == list(range(12))


def test_real_awkward_files_are_accounted_for(data, tmp_path):
    assert "it has 2 faces, and no speech to tell the speaker by" in build(data / "awkward", tmp_path)
    spans = {name: clip.span for name, clip in clips_of(tmp_path).items()}
    assert spans == {"eat": None, "face_noface@part-0000.00": (0, 2.2), "single_face": None}


def test_a_new_splits_file_starts_from_the_datasets_own_deal(small_corpus, small_dataset, tmp_path):
    out = shutil.copytree(small_dataset, tmp_path / "out")
    (out / "splits-by-speaker.csv").write_text("speaker,split\np0,test\np1,test\np2,test\np3,train\n")
    assert "so it was made" in build(small_corpus, out, "--splits", tmp_path / "typo.csv")
    assert len(open_dataset(out)["test"]) == 6


def test_a_long_freeze_is_a_warning(tmp_path):
    write_video(tmp_path / "in/p/a.mkv", talking(10), times=[*np.arange(5) / 25, *(1 + np.arange(5) / 25)])
    assert "stands still for 0.80 s" in build(tmp_path / "in", tmp_path / "out")


def test_a_near_command_and_a_wrong_header_are_named(tmp_path):
    assert "Did you mean build-splits?" in prep("build", "videos", status=2)
    (tmp_path / "prompts.csv").write_text("\nSatz;Thema\nGuten Tag;Gruss\n")
    output = prep("check-script", tmp_path / "prompts.csv", status=1)
    assert "names the column text. It starts with 'Satz;Thema'" in output
