import multiprocessing
import pickle
import shutil

import h5py
import numpy as np
import pytest

from avir_prep import AvirError, open_dataset
from helpers import assert_same_clips, build, clips_of


def test_a_clip_has_the_documented_fields(small_dataset):
    dataset = open_dataset(small_dataset)
    assert dataset.splits == ("train", "val", "test")
    assert [len(dataset[split]) for split in dataset.splits] == [4, 2, 2]
    assert len({clip.speaker for split in dataset for clip in dataset[split][:1]}) == 3
    clip = dataset["test"][-1]
    assert (clip.id, clip.text, clip.fps) == (f"{clip.speaker}/c1", f"one {clip.speaker}", 25)
    assert clip.words == [("one", 0.2, 0.5), (clip.speaker, 0.5, 0.8)]
    assert (clip.rgb.shape, clip.rgb.dtype) == ((25, 144, 176, 3), np.uint8)
    assert clip.rgb[..., 0].mean() > clip.rgb[..., 2].mean() + 20  # Skin is red, so the order is RGB.
    assert (clip.rgb_landmarks.shape, clip.rgb_landmarks.dtype) == ((25, 68, 2), np.float32)
    assert (clip.audio.shape, clip.audio.dtype) == ((16000,), np.int16)
    assert np.argmax(np.abs(np.fft.rfft(clip.audio))) == 440
    assert clip.ir is clip.ir_landmarks is None
    with pytest.raises(KeyError, match="train, val, test"):
        dataset["dev"]


def checksum(split, index):
    return int(split[index].rgb.sum()) + int(split[index].audio.sum())


def _keep(split):
    global inherited
    inherited = split


def _checksum_of_inherited(index):
    return checksum(inherited, index)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("method", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods())))
def test_two_workers_read_what_the_parent_reads(small_dataset, method):
    split = open_dataset(small_dataset)["train"]
    expected = [checksum(split, index) for index in range(4)]  # Leaves files open for the fork.
    assert len(set(expected)) == 4
    with multiprocessing.get_context(method).Pool(2, _keep, [split]) as pool:
        assert pool.map(_checksum_of_inherited, [0, 1, 2, 3] * 10, 1) == expected * 10


def test_a_pickled_clip_still_loads_late(small_dataset):
    clip = open_dataset(small_dataset)["val"][0]
    packed = pickle.dumps(clip)
    assert len(packed) < 2000
    np.testing.assert_array_equal(pickle.loads(packed).rgb, clip.rgb)


def test_compression_is_lossless_and_plain_h5py_reads_it(small_corpus, small_dataset, tmp_path):
    build(small_corpus, tmp_path, "--compress")
    assert_same_clips(small_dataset, tmp_path)
    with h5py.File(tmp_path / "index.h5") as index:
        name, shard, start = (index[f"clips/{column}"][1] for column in ("id", "shard", "rgb_start"))
    with h5py.File(tmp_path / shard.decode()) as file:
        assert file["rgb/frames"].compression == "gzip"
        np.testing.assert_array_equal(
            file["rgb/frames"][start : start + 25], clips_of(tmp_path)[name.decode()].rgb
        )


def test_a_missing_or_truncated_shard_is_an_error_that_a_rebuild_mends(small_corpus, small_dataset, tmp_path):
    out = shutil.copytree(small_dataset, tmp_path / "copy")
    first, second = sorted((out / "shards").iterdir())[:2]
    first.write_bytes(first.read_bytes()[:100_000])
    with pytest.raises(AvirError, match="cannot be read"):
        _ = [clip.rgb for clip in clips_of(out).values()]
    second.unlink()
    with pytest.raises(AvirError, match="is missing"):
        open_dataset(out)
    assert "Damage was found in 1 shard" in build(small_corpus, out)
    assert_same_clips(small_dataset, out)


def test_a_newer_format_is_neither_read_nor_replaced(small_corpus, small_dataset, tmp_path):
    out = shutil.copytree(small_dataset, tmp_path / "copy")
    with h5py.File(out / "index.h5", "r+") as index:
        index.attrs["format_version"] = 99
    with pytest.raises(AvirError, match="Upgrade AVIR"):
        open_dataset(out)
    assert "Upgrade AVIR" in build(small_corpus, out, status=1)
