import errno
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from avir_prep import open_dataset
from avir_prep.corpus.records import Consent, Speaker
from avir_prep.corpus.store import Store
from avir_prep.errors import AvirError
from avir_prep.runtime.checksums import DATASET_LIST, read_checksums
from avir_prep.runtime.files import file_digest
from helpers import build, clips_of, prep
from withdrawing import assert_gone, build_in, copy_lab, export_in, traces, unfinished, withdraw


@pytest.fixture
def lab(recorded_corpus, tmp_path, monkeypatch):
    return copy_lab(recorded_corpus, tmp_path, monkeypatch)


def assert_sound(dataset):
    for name, digest in read_checksums(dataset / DATASET_LIST).items():
        assert file_digest(dataset / name) == digest


def test_nothing_is_left_but_the_tombstone(lab):
    corpus = lab / "corpus"
    cache = shutil.copytree(lab / "cache", lab / "other-cache")
    build_in(lab, "corpus", "by-clip", split_by="clip", crop="lipnet", cache=cache)
    export_in(lab, "dataset")
    before = {name: (clip.rgb, clip.ir, clip.text) for name, clip in clips_of(lab / "dataset").items()}
    digest = file_digest(corpus / "takes/birch/even/digits-01/1/rgb.mkv")

    output = prep("withdraw", corpus, "birch", input="n\n", status=1)
    assert "3 takes" in output and str(lab / "by-clip") in output and "Nothing was deleted" in output
    assert (corpus / "takes/birch").exists()
    output = prep("withdraw", corpus, "BIRCH", input="y\n")
    assert "birch is withdrawn" in output and f"the export {lab / 'export'}" in output
    assert f"the overlay {lab / 'kinect-overlay.jpg'}" in output
    assert [path.name for path in lab.glob("kinect*")] == ["kinect.json"]
    assert list((lab / "checks").iterdir()) == []
    shutil.rmtree(lab / "export")
    assert traces(lab, "birch", digest) == ["corpus/speakers/birch.json"]
    assert "form of" not in (corpus / "speakers/birch.json").read_text()
    assert "cedar" in (corpus / "decisions.csv").read_text()

    after = clips_of(lab / "dataset")
    assert after.keys() == {name for name in before if "birch" not in name}
    for name, clip in after.items():
        np.testing.assert_equal((clip.rgb, clip.ir, clip.text), before[name])
    assert "match their checksums" in prep("verify", corpus)
    for folder in "dataset", "by-clip", "converted":
        assert_sound(lab / folder)
    assert "0 built, 5 reused" in build_in(lab, "corpus", "dataset").summary
    with pytest.raises(AvirError, match="has withdrawn"):
        Store(corpus).enrol(Speaker("Birch", Consent(True)))


@pytest.mark.parametrize(
    "step",
    [
        "withdraw.run.remove",
        "withdraw.clearing.remove_clips",
        "withdraw.clearing.describe_dataset",
        "description.write_checksums",
    ],
)
def test_an_interrupted_withdrawal_finishes_when_run_again(lab, monkeypatch, step):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    corpus = (lab / "corpus").rename(lab / "moved")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(f"avir_prep.pipelines.{step}", interrupt)
        withdraw(lab, corpus="moved")
    assert not Store(corpus).speaker("birch").consent.given
    withdraw(lab, corpus="moved")
    assert_gone(lab, corpus="moved")
    assert_sound(lab / "dataset")


def test_everybody_can_withdraw_in_turn_and_twice(lab):
    for name in "birch", "birch", "cedar", "amber", "cedar":
        assert f"{name} is withdrawn" in withdraw(lab, name)
    assert_gone(lab, "birch")
    assert_gone(lab, "cedar")  # The third name is also a colour in every report.
    assert clips_of(lab / "dataset") == clips_of(lab / "converted") == {}


def test_a_bad_decision_holds_up_nothing(lab):
    path = lab / "corpus/decisions.csv"
    path.write_text(
        "source,decision,speaker\ntakes/cedar/even/digits-01/1,maybe,\n"
        "birch/even/digits-01,perhaps,\ndigits-02,reject,Birch\n"
    )
    assert "birch is withdrawn" in withdraw(lab)
    assert path.read_text().split() == ["source,decision,speaker", "takes/cedar/even/digits-01/1,maybe,"]
    assert_gone(lab)


def test_decisions_that_cannot_be_read_are_all_that_remains(lab):
    path = lab / "corpus/decisions.csv"
    path.write_text('source,decision\n"takes/birch/even/digits-01/1,accept\n')
    assert f"decisions about them could not be deleted: {path}, line 2" in unfinished(lab)
    assert sorted(traces(lab, "birch")) == ["corpus/decisions.csv", "corpus/speakers/birch.json"]
    path.write_text(path.read_text().replace('"', ""))
    withdraw(lab)
    assert_gone(lab)


@pytest.mark.parametrize("deleting_helps", [True, False])
def test_a_full_disk_stops_no_deleting(lab, monkeypatch, deleting_helps):
    def needing_space(function):
        def call(*arguments):
            if not deleting_helps or (lab / "corpus/takes/birch").exists():
                raise OSError(errno.ENOSPC, "No space left on device")
            return function(*arguments)

        return call

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", needing_space(Path.replace))  # Every write ends with it.
        patch.setattr(Store, "lock", needing_space(Store.lock))
        if not deleting_helps:
            assert f"the dataset {lab / 'dataset'} could not be cleared: The disk is full" in unfinished(lab)
            assert not [
                path for path in lab.rglob("*birch*") if path.name not in ("birch.json", "birch.lock")
            ]
            assert not [*lab.glob("checks/*"), *lab.glob("*.jpg"), *lab.glob("dataset/*.jpg")]
            patch.undo()
        # The ledger could not note that the check and the overlay had been deleted.
        assert "birch is withdrawn" in withdraw(lab, rest_deleted=not deleting_helps)
    assert_gone(lab)
    assert_sound(lab / "dataset")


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
    assert build_in(lab, "corpus", "dataset").speakers == ["amber", "birch"]
    withdraw(lab, "cedar")
    assert_gone(lab, "cedar")


def test_a_dataset_and_its_export_hold_no_path_or_form(lab):
    build_in(lab, "corpus", "dataset")
    prep("export", lab / "dataset", "--format", "clips", "--out", lab / "export")
    for folder in "dataset", "export":
        assert traces(lab / folder, lab.name, "form of") == []


def test_a_part_of_a_corpus_or_its_parent_is_no_way_round_consent(recorded_corpus, tmp_path):
    (tmp_path / "all").mkdir()
    corpus = shutil.copytree(recorded_corpus, tmp_path / "all/corpus")
    for source in corpus / "takes", corpus / "takes/amber", corpus.parent:
        assert "whose consent and reviews must hold" in build(source, tmp_path / "out", status=1)


def test_what_cannot_be_cleared_is_named_and_holds_up_nothing(lab):
    copy = shutil.copytree(lab / "dataset", lab / "copy")
    export_in(lab, "copy")
    (lab / "dataset/index.h5").write_text("damaged")
    output = prep("withdraw", lab / "corpus", "birch", "--yes", "--dataset", copy, status=1)
    assert "The withdrawal of birch is not finished" in output and "is withdrawn" not in output
    assert f"the dataset {lab / 'dataset'} could not be cleared" in output
    assert f"the export {lab / 'export'}" in output
    for folder in "copy", "videos", "converted", "corpus/takes", "cache":
        assert traces(lab / folder, "birch") == []
    assert not list((lab / "dataset").rglob("*birch*"))


def test_wrong_calls_delete_nothing(recorded_corpus, small_corpus, small_dataset):
    assert "It has: amber, birch, cedar" in prep("withdraw", recorded_corpus, "*", "--yes", status=1)
    assert "never writes to an outside corpus" in prep("withdraw", small_corpus, "p0", "--yes", status=1)
    assert "not a dataset that was built from" in prep(
        "withdraw", recorded_corpus, "amber", "--yes", "--dataset", small_dataset, status=1
    )
