import pickle
import shutil

import cv2
import h5py
import numpy as np
import pytest

import avir_prep
from avir_prep import AvirError
from helpers import talking, write_video


def size_of(dataset):
    return sum(path.stat().st_size for path in dataset.path.rglob("*") if path.is_file())


@pytest.mark.slow
def test_grid_is_a_fifteenth_of_the_size_at_38_db(data, tmp_path):
    options = {"protocol": "grid", "windows": 2}
    raw = avir_prep.build_splits(data / "grid", tmp_path / "raw", **options)
    video = avir_prep.build_splits(data / "grid", tmp_path / "video", store="video", **options)
    assert size_of(raw) > 15 * size_of(video)
    for label in "train", "test-w2":
        for one, other in zip(raw[label], video[label], strict=True):
            assert cv2.PSNR(one.rgb.reshape(len(one.rgb), -1), other.rgb.reshape(len(one.rgb), -1)) > 38
            np.testing.assert_array_equal(one.rgb_landmarks, other.rgb_landmarks)


@pytest.mark.parametrize("grey", [False, True])
def test_any_run_of_frames_reads_alike_and_outlives_a_repacking(tmp_path, grey):
    for number, name in enumerate("abcdefgh"):
        pictures = [
            picture[120:181, 120:201] for picture in talking(170 if name == "b" else 5, number % 4, number)
        ]
        write_video(tmp_path / f"in/p/{name}.mkv", pictures, codec="ffv1", pix_fmt="yuv444p")
    options = {"crop": "none", "store": "video", "grey": grey, "jobs": 1}
    dataset = avir_prep.build_splits(tmp_path / "in", tmp_path / "out", **options)
    clip = dataset.clip("p/b")
    whole = clip.read("rgb", "frames")
    assert whole.shape[:3] == (170, 61, 81)
    assert (
        np.abs(
            whole - avir_prep.crop_video(tmp_path / "in/p/b.mkv", crop="none", grey=grey).rgb.astype(int)
        ).mean()
        < 2.5
    )
    for frames in slice(0, 1), slice(79, 81), slice(100, 170), slice(5, 5):
        np.testing.assert_array_equal(
            pickle.loads(pickle.dumps(clip)).read("rgb", "frames", frames), whole[frames]
        )
    assert avir_prep.export(dataset, tmp_path / "clips", "clips").counts == {"train": 8}

    dataset.close()
    (tmp_path / "in/p/a.mkv").unlink()
    again = avir_prep.build_splits(tmp_path / "in", tmp_path / "out", replace=True, **options)
    assert "0 built, 7 reused" in again.summary
    assert set(again.shard_names) - set(dataset.shard_names)
    np.testing.assert_array_equal(again.clip("p/b").rgb, whole)


def test_ir_is_lossless_and_damage_is_an_error(recorded_corpus, tmp_path):
    corpus = shutil.copytree(recorded_corpus, tmp_path / "corpus")
    raw, video = (
        avir_prep.build_splits(corpus, tmp_path / store, store=store, no_align=True)
        for store in ("raw", "video")
    )
    np.testing.assert_array_equal(raw.clips[0].ir, video.clips[0].ir)
    for dataset, version in (raw, 1), (video, 2):
        with h5py.File(dataset.path / "index.h5") as index:
            assert index.attrs["format_version"] == version
    video.close()
    for name in video.shard_names:
        with h5py.File(video.path / name, "r+") as shard:
            shard["rgb/video"][:] = 0
    with pytest.raises(AvirError, match="is damaged"):
        video.clips[0].read("rgb", "frames")
