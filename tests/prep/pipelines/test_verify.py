import shutil

from helpers import build, prep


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


def test_a_rebuild_does_not_vouch_for_a_damaged_shard(small_corpus, small_dataset, tmp_path):
    out = shutil.copytree(small_dataset, tmp_path / "out")
    assert "match their checksums" in prep("verify", out)
    flip_a_byte(shard := min((out / "shards").iterdir()))
    build(small_corpus, out)
    assert f"{shard.name} has changed" in prep("verify", out, status=1)
    shard.unlink()
    build(small_corpus, out)
    prep("verify", out)


def test_an_outside_corpus_is_checked_against_the_list_from_check(small_corpus, tmp_path):
    assert "source.sha256" in prep("verify", small_corpus, status=1)
    prep("check", small_corpus, "--out", tmp_path, "--no-misread")
    assert "All 8 files" in prep("verify", small_corpus, "--against", tmp_path / "source.sha256")
