import csv
import gzip
import json
import os
import re
import shlex
import shutil
import wave
from importlib.util import find_spec

import av
import cv2
import h5py
import kaldiio
import numpy as np
import pytest
import sentencepiece

from avir_prep import open_dataset
from avir_prep.features import dct_features
from helpers import build, clips_of, prep, talking, tree, write_video
from literal_features import literal_features

NASTY = "Zoë, K: 1"


def export(dataset, kind, out, *arguments, **options):
    return prep("export", dataset, "--format", kind, "--out", out, *arguments, **options)


def frames_in(path):
    with av.open(path) as container:
        return np.array([frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)])


def names_in(out):
    with (out / "manifest.csv").open(encoding="utf-8", newline="") as file:
        return {row["id"]: row["name"] for row in csv.DictReader(file)}


@pytest.fixture(scope="module")
def source(small_corpus, tmp_path_factory):
    """With ids and text that could break a manifest, and speakers whose names start alike."""
    root = shutil.copytree(small_corpus, tmp_path_factory.mktemp("exports") / "in")
    folder = root / (NASTY if os.name == "posix" else NASTY.replace(":", ""))
    for name in "a b", "a,b":
        write_video(folder / f"{name}.mp4", talking(20), tone_s=1)
        (folder / f"{name}.align").write_text('2500 9000 Café,\n9000 18000 "#0"\n', "utf-8")
    shutil.copytree(root / "p1", root / "p1+")
    write_video(root / "p2/mute.mp4", talking(14))
    return root


@pytest.fixture(scope="module")
def dataset(source):
    build(source, source.with_name("out"), "--crop", "auto-avsr", "--windows", 1)
    return source.with_name("out")


@pytest.mark.parametrize("fps", [25, 30])
@pytest.mark.parametrize("colour", [False, True])
def test_features_match_a_literal_implementation(fps, colour):
    noise = np.random.default_rng(0).integers(0, 200, (20, 9, 11, 3), np.uint8)
    frames = np.array([cv2.resize(frame, (176, 144), interpolation=cv2.INTER_CUBIC) for frame in noise])
    frames = frames if colour else np.ascontiguousarray(frames[..., 0])
    features = dct_features(frames, fps)
    assert (features.shape, features.dtype) == ((round(2000 / fps), 42), np.float32)
    np.testing.assert_allclose(features, literal_features(frames, fps), atol=0.01 if colour else 1e-4)


@pytest.mark.parametrize("count", [1, 2, 3, 9])
def test_features_of_brief_or_still_clips_are_finite(count):
    assert not dct_features(np.full((count, 50, 100), 7, np.uint8), 25).any()


def test_clips_of_windows(dataset, tmp_path):
    export(dataset, "clips", tmp_path, "--split", "TEST-w1")
    window = open_dataset(dataset)["test-w1"][1]
    base = tmp_path / "test-w1" / names_in(tmp_path)[window.id]
    assert cv2.PSNR(frames_in(f"{base}.mp4"), window.rgb) > 33
    assert base.with_suffix(".txt").read_text("utf-8") == f"{window.text}\n"
    with wave.open(f"{base}.wav") as file:
        assert file.readframes(10**6) == window.audio.tobytes()


def test_hdf5_stands_alone(dataset, tmp_path):
    export(dataset, "hdf5", tmp_path)
    clips = clips_of(dataset)
    for split in "train", "val", "test":
        with h5py.File(tmp_path / f"{split}.h5") as file:
            for row, name in enumerate(file["clips/id"].asstr()):
                clip, table = clips.pop(name), {key: column[row] for key, column in file["clips"].items()}
                np.testing.assert_array_equal(
                    file["frames"][table["frame_start"] :][: table["frame_count"]], clip.rgb
                )
                assert list(file["audio"][table["sample_start"] :][: table["sample_count"]]) == list(
                    clip.audio if clip.has_audio else []
                )
    assert not clips


def test_kaldi_is_sorted_and_kaldiio_reads_it(dataset, tmp_path):
    export(dataset, "kaldi", tmp_path)
    names, features = names_in(tmp_path), {}
    for folder in filter(os.path.isdir, tmp_path.iterdir()):
        features |= dict(kaldiio.load_scp(str(folder / "feats.scp")))
        pairs = [line.split() for line in (folder / "utt2spk").read_text().splitlines()]
        assert pairs == sorted(pairs) == sorted(pairs, key=lambda pair: pair[::-1])
        rows = [line.split() for line in (folder / "spk2utt").read_text().splitlines()]
        assert [[utterance, row[0]] for row in rows for utterance in row[1:]] == pairs
        for table in "text", "utt2dur", "utt2num_frames":
            assert [line.split()[0] for line in (folder / table).read_text("utf-8").splitlines()] == [
                pair[0] for pair in pairs
            ]
        assert "#0" not in (folder / "text").read_text("utf-8")
    assert len(features) == len(names) == 12
    for name, clip in clips_of(dataset).items():
        if not clip.text:
            continue
        np.testing.assert_array_equal(features[names[name]], dct_features(clip.rgb, 25))


def test_auto_avsr_rows_decode_to_their_text(dataset, tmp_path):
    assert "p2/mute: the format needs text" in export(dataset, "auto-avsr", tmp_path)
    units = dict(
        line.split()[::-1]
        for line in (tmp_path / "spm/unigram5000_units.txt").read_text("utf-8").splitlines()
    )
    for row in (tmp_path / "labels/avir_train_transcript_lengths_seg16s.csv").read_text().splitlines():
        name, video, count, tokens = row.split(",")
        assert frames_in(tmp_path / name / video).shape == (int(count), 96, 96, 3)
        assert (tmp_path / name / video).with_suffix(".wav").exists()
        text = (tmp_path / name / video.replace("_video_", "_text_")).with_suffix(".txt").read_text("utf-8")
        assert (
            "".join(map(units.get, tokens.split())).replace("▁", " ").strip()
            == text.strip()
            == text.strip().upper()
        )


def test_av_hubert_manifests_agree(dataset, tmp_path):
    export(dataset, "av-hubert", tmp_path)
    subwords = sentencepiece.SentencePieceProcessor(model_proto=(tmp_path / "spm_unigram.model").read_bytes())
    assert len((tmp_path / "dict.wrd.txt").read_text("utf-8").splitlines()) == subwords.get_piece_size() - 4
    for split in "train", "valid", "test":
        root, *rows = (tmp_path / f"{split}.tsv").read_text().splitlines()
        assert (root, len((tmp_path / f"{split}.wrd").read_text("ascii").splitlines())) == ("/", len(rows))
        for _, video, audio, frames, samples in (row.split("\t") for row in rows):
            with wave.open(audio) as file:
                assert file.getnframes() == int(samples) == 640 * len(frames_in(video)) == 640 * int(frames)


def test_lhotse_validates_its_manifests(dataset, tmp_path):
    export(dataset, "lhotse", tmp_path, "--split", "train", "--split", "train-w1")
    with gzip.open(tmp_path / "train_recordings.jsonl.gz") as file:
        source = json.loads(file.readline())["sources"][0]
    assert len(frames_in(source["source"])) == source["video"]["num_frames"]
    is_required = os.environ.get("AVIR_REQUIRE_DATA") and find_spec("torch")
    lhotse = __import__("lhotse") if is_required else pytest.importorskip("lhotse")
    for label in "train", "train-w1":
        recordings, supervisions = (
            lhotse.load_manifest(tmp_path / f"{label}_{kind}.jsonl.gz")
            for kind in ("recordings", "supervisions")
        )
        lhotse.validate_recordings_and_supervisions(recordings, supervisions)
        assert all(
            0 <= word.start < word.end <= part.duration + 1e-3
            for part in supervisions
            for word in part.alignment["word"]
        )


@pytest.mark.skipif(os.name != "posix", reason="splits the command as a POSIX shell would")
def test_another_crop_gets_a_command_that_works_and_limits_come_first(source, tmp_path):
    source = shutil.copytree(source, tmp_path / "my videos")
    (source / "p0/c0.align").write_text("0 9000 supercalifragilistic\n9000 20000 expialidocious\n")
    (source / "p0/c1.align").write_text("5000 9000 Don't\n9000 20000 stop\n")
    build(source, tmp_path / "d", "--fps", 30)
    message = export(tmp_path / "d", "lipnet", tmp_path / "x", status=1)
    prep(*shlex.split(message.splitlines()[-1])[1:])
    assert {c.id: c.speaker for c in open_dataset(tmp_path / "d")["test"]} == {
        c.id: c.speaker for c in open_dataset(tmp_path / "d-lipnet")["test"]
    }

    output = export(tmp_path / "d-lipnet", "lipnet", tmp_path / "x")
    assert output.index("p0/c0: its text has 35 characters") < output.index("Exported")
    name = names_in(tmp_path / "x")["p0/c1"]
    assert (
        tmp_path / f"x/align/{name}.align"
    ).read_text() == "0 5000 sil\n5000 9000 dont\n9000 20000 stop\n20000 75000 sil\n"
    pictures = sorted((tmp_path / "x").glob(f"*/p0/{name}/*"))
    assert (len(pictures), pictures[-1].name) == (75, "mouth_074.png")
    np.testing.assert_array_equal(
        cv2.imread(pictures[3])[..., ::-1], clips_of(tmp_path / "d-lipnet")["p0/c1"].rgb[3]
    )
    export(tmp_path / "d-lipnet", "lipnet", tmp_path / "x", "--ignore-limits")
    assert "p0/c0" in names_in(tmp_path / "x")


def test_mosaics_lie_in_class_folders(dataset, tmp_path):
    export(dataset, "mosaic", tmp_path)
    (picture,) = tmp_path.glob("*/p3/p3-c0-01.png")
    mosaic, clip = cv2.imread(picture)[..., ::-1], clips_of(dataset)["p3/c0"]
    assert mosaic.shape == (224, 224, 3)
    for tile, frame in (mosaic[:32, :32], 12), (mosaic[-32:, -32:], 19):
        np.testing.assert_array_equal(
            tile, cv2.resize(clip.rgb[frame], (32, 32), interpolation=cv2.INTER_AREA)
        )


def test_refusals_write_nothing(dataset, tmp_path):
    assert "train, val, test, train-w1" in export(
        dataset, "clips", tmp_path / "x", "--split", "dev", status=1
    )
    assert "needs both streams" in export(dataset, "pix2pix", tmp_path / "x", status=1)
    assert "no ir stream" in export(dataset, "kaldi", tmp_path / "x", "--stream", "ir", status=1)
    assert not any(tmp_path.iterdir())
    export(dataset, "hdf5", tmp_path, "--split", "val")
    (tmp_path / "mine.txt").touch()
    assert "left alone" in export(dataset, "clips", tmp_path, status=1)


def test_a_failed_export_leaves_the_earlier_one(dataset, tmp_path):
    copy = shutil.copytree(dataset, tmp_path / "copy")
    export(copy, "clips", tmp_path / "x", "--split", "val")
    before = sorted((tmp_path / "x").rglob("*"))
    max((copy / "shards").iterdir()).write_bytes(b"damaged")
    assert "cannot be read" in export(copy, "clips", tmp_path / "x", status=1)
    assert (sorted((tmp_path / "x").rglob("*")), len(list(tmp_path.iterdir()))) == (before, 2)


def test_lrs_keeps_its_published_numerals_and_the_trainers_options_are_given(small_corpus, tmp_path):
    for name in "trainval/a/50001", "test/b/00001":
        tree(tmp_path / "lrs3", {f"{name}.mp4": (small_corpus / "p0/c0.mp4").read_bytes()})
        tree(tmp_path / "lrs3", {f"{name}.txt": "Text:  IT'S 12 {NS} NOW\nConf:  4\n"})
    tree(tmp_path / "lrs3", {"test/b/00002.mp4": ""})
    build(tmp_path / "lrs3", tmp_path / "dataset", "--crop", "auto-avsr", "--no-align")
    output = prep("export", tmp_path / "dataset", "--format", "auto-avsr", "--out", tmp_path / "out")
    assert {path.read_text() for path in tmp_path.glob("out/avir/*text*/*/*")} == {"IT'S 12 NOW\n"}
    assert "The test split lacks 1 clip" in output
    named = dict(re.findall(r"--(\w+)-file (\S+)", output))
    assert named["val"] == named["test"] != named["train"]
    assert all((tmp_path / "out/labels" / name).exists() for name in named.values())
