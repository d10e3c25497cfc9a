import json
import shutil

import numpy as np
import pytest

from avir_prep import open_dataset
from avir_prep.corpus.records import Consent, Speaker
from avir_prep.corpus.store import Store
from avir_prep.errors import AvirError
from avir_prep.pipelines.withdraw.run import Withdrawal
from avir_prep.runtime.files import file_digest
from helpers import build, clips_of, prep


@pytest.fixture
def lab(recorded_corpus, tmp_path, monkeypatch):
    monkeypatch.setenv("AVIR_HOME", str(tmp_path / "home"))
    shutil.copytree(recorded_corpus, tmp_path / "corpus")
    (tmp_path / "corpus/decisions.csv").write_text(
        "source,decision\ntakes/birch/even/digits-01/1,accept\ntakes/cedar/even/digits-01/1,accept\n"
    )
    build(tmp_path / "corpus", tmp_path / "dataset", "--cache", tmp_path / "cache")
    return tmp_path


def traces(root, *needles):
    """The files whose path or bytes hold any."""
    contents = {
        str(p.relative_to(root).as_posix()): p.read_bytes() if p.is_file() else b"" for p in root.rglob("*")
    }
    return [name for name, data in contents.items() if any(n in name or n.encode() in data for n in needles)]


def test_nothing_is_left_but_the_tombstone(lab):
    corpus, cache = lab / "corpus", ("--cache", lab / "cache")
    build(corpus, lab / "by-clip", "--split-by", "clip", "--crop", "lipnet", *cache)
    prep("check", corpus, "--out", lab / "checks", *cache)
    prep("export", lab / "dataset", "--format", "hdf5", "--out", lab / "export")
    before = {name: (clip.rgb, clip.ir, clip.text) for name, clip in clips_of(lab / "dataset").items()}
    digest = file_digest(corpus / "takes/birch/even/digits-01/1/rgb.mkv")

    output = prep("withdraw", corpus, "birch", input="n\n", status=1)
    assert "3 takes" in output and str(lab / "by-clip") in output and "Nothing was deleted" in output
    assert (corpus / "takes/birch").exists()
    output = prep("withdraw", corpus, "BIRCH", input="y\n")
    assert f"the export {lab / 'export'}" in output
    shutil.rmtree(lab / "export")
    assert traces(lab, "birch", digest) == ["corpus/speakers/birch.json"]
    assert "form of" not in (corpus / "speakers/birch.json").read_text()
    assert "cedar" in (corpus / "decisions.csv").read_text()

    after = clips_of(lab / "dataset")
    assert after.keys() == {name for name in before if "birch" not in name}
    for name, clip in after.items():
        np.testing.assert_equal((clip.rgb, clip.ir, clip.text), before[name])
    for folder in corpus, lab / "dataset", lab / "by-clip":
        assert "match their checksums" in prep("verify", folder)
    assert "0 built, 5 reused" in build(corpus, lab / "dataset", *cache)
    with pytest.raises(AvirError, match="has withdrawn"):
        Store(corpus).enrol(Speaker("Birch", Consent(True)))


@pytest.mark.parametrize("step", ["run.remove", "clearing.remove_clips", "clearing.describe_dataset"])
def test_an_interrupted_withdrawal_finishes_when_run_again(lab, monkeypatch, step):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    corpus = (lab / "corpus").rename(lab / "moved")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(f"avir_prep.pipelines.withdraw.{step}", interrupt)
        Withdrawal(corpus, "birch", [], []).run()
    assert not Store(corpus).speaker("birch").consent.given
    Withdrawal(corpus, "birch", [], []).run()
    assert traces(lab, "birch") == ["moved/speakers/birch.json"]
    for name in "amber", "cedar":
        Withdrawal(corpus, name, [], []).run()
    assert clips_of(lab / "dataset") == {}


def test_words_and_windows_stay_with_their_clips(small_corpus, tmp_path):
    from avir_prep.dataset.index import remove_clips

    def contents():
        dataset = open_dataset(tmp_path)
        return {
            label: [(c.id, c.words, c.rgb.sum()) for c in dataset[label] if c.speaker != "p1"]
            for label in dataset
        }

    build(small_corpus, tmp_path, "--windows", 1, "--split-by", "clip")
    before = contents()
    remove_clips(
        tmp_path / "index.h5", [own for own in open_dataset(tmp_path).records if own.speaker != "p1"]
    )
    assert contents() == before
    assert open_dataset(tmp_path).speakers == ["p0", "p2", "p3"]


def test_consent_that_is_taken_back_stops_exports_and_builds(lab):
    path = lab / "corpus/speakers/cedar.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"consent": {"given": False}}))
    assert "no longer on record" in prep(
        "export", lab / "dataset", "--format", "clips", "--out", lab / "x", status=1
    )
    build(lab / "corpus", lab / "dataset", "--cache", lab / "cache")
    assert open_dataset(lab / "dataset").speakers == ["amber", "birch"]


def test_a_dataset_and_its_export_hold_no_path_or_form(lab):
    prep("export", lab / "dataset", "--format", "clips", "--out", lab / "export")
    for folder in "dataset", "export":
        assert traces(lab / folder, lab.name, "form of") == []


def test_a_part_of_a_corpus_or_its_parent_is_no_way_round_consent(recorded_corpus, tmp_path):
    (tmp_path / "all").mkdir()
    corpus = shutil.copytree(recorded_corpus, tmp_path / "all/corpus")
    for source in corpus / "takes", corpus / "takes/amber", corpus.parent:
        assert "whose consent and reviews must hold" in build(source, tmp_path / "out", status=1)


def test_what_cannot_be_cleared_is_named_and_holds_up_nothing(lab):
    prep("convert", lab / "corpus/takes/birch/even/digits-01", "--out", lab / "videos")
    build(lab / "videos", lab / "converted", "--no-align", "--no-cache")
    moved = shutil.copytree(lab / "dataset", lab / "moved")
    prep("export", moved, "--format", "hdf5", "--out", lab / "export")
    (lab / "dataset/index.h5").write_text("damaged")
    output = prep("withdraw", lab / "corpus", "birch", "--yes", "--dataset", moved, status=1)
    for named in (
        f"conversion {lab / 'videos'}",
        f"{lab / 'converted'}, which",
        f"export {lab / 'export'}",
        "could not be cleared",
    ):
        assert named in output
    assert traces(moved, "birch") == traces(lab / "corpus/takes", "birch") == []


def test_wrong_calls_delete_nothing(recorded_corpus, small_corpus, small_dataset):
    assert "It has: amber, birch, cedar" in prep("withdraw", recorded_corpus, "*", "--yes", status=1)
    assert "never writes to an outside corpus" in prep("withdraw", small_corpus, "p0", "--yes", status=1)
    assert "not a dataset that was built from" in prep(
        "withdraw", recorded_corpus, "amber", "--yes", "--dataset", small_dataset, status=1
    )
