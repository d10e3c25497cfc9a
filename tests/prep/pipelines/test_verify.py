import shutil

import numpy as np
import pytest

from helpers import build, clips_of, prep, talking, write_video


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


def test_a_backup_is_checked_alone_and_against_its_original(recorded_corpus, tmp_path):
    backup = shutil.copytree(recorded_corpus, tmp_path / "backup")
    assert "match their checksums" in prep("verify", backup, "--against", recorded_corpus)
    flip_a_byte(backup / "takes/amber/even/digits-01/1/ir.nut")
    shutil.rmtree(backup / "takes/cedar/even/digits-02")
    (backup / "speakers/amber.json").unlink()
    (backup / "checksums/birch.sha256").unlink()
    output = prep("verify", backup, status=1)
    for fault in "digits-01/1/ir.nut has changed", "digits-02/1/rgb.mkv is missing", "amber.json is missing":
        assert fault in output
    assert "No checksum covers 27 files" in output
    assert "birch.sha256 is missing" in prep("verify", backup, "--against", recorded_corpus, status=1)
    assert "Recorded 27 new checksums" in prep("verify", backup, "--seal", status=1)


@pytest.mark.parametrize("with_a_new_clip", [False, True])
def test_a_rebuild_repairs_a_damaged_shard(small_corpus, small_dataset, tmp_path, with_a_new_clip):
    source = shutil.copytree(small_corpus, tmp_path / "in")
    out = shutil.copytree(small_dataset, tmp_path / "out")
    assert "match their checksums" in prep("verify", out)
    shard = min((out / "shards").iterdir())
    with shard.open("r+b") as file:
        file.seek(1_000_000)
        file.write(bytes(50_000))
    assert f"{shard.name} has changed" in prep("verify", out, status=1)
    if with_a_new_clip:
        write_video(source / "p0/new.mp4", talking(12))
    assert "Damage was found in 1 shard" in build(source, out)
    prep("verify", out)
    for name, clip in clips_of(small_dataset).items():
        np.testing.assert_array_equal(clips_of(out)[name].rgb, clip.rgb)


def test_an_outside_corpus_is_checked_against_the_list_from_check(small_corpus, tmp_path):
    assert "source.sha256" in prep("verify", small_corpus, status=1)
    prep("check", small_corpus, "--out", tmp_path, "--no-misread")
    assert "All 8 files" in prep("verify", small_corpus, "--against", tmp_path / "source.sha256")
