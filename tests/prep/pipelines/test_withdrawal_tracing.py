"""A withdrawal finds what was moved, converted, half made or being made, or says that it cannot."""

import json
import shutil
import subprocess
import sys

import pytest

from avir_prep.corpus.store import Store
from avir_prep.errors import AvirError
from avir_prep.pipelines.withdraw.run import Withdrawal
from helpers import prep, tree
from withdrawing import (
    assert_gone,
    build_in,
    check_in,
    copy_lab,
    export_in,
    move_away,
    traces,
    unfinished,
    withdraw,
)


@pytest.fixture
def lab(recorded_corpus, tmp_path, monkeypatch):
    return copy_lab(recorded_corpus, tmp_path, monkeypatch)


def drop_fields(paths, *names):
    for path in paths:
        record = json.loads(path.read_text())
        path.write_text(json.dumps({name: record[name] for name in record if name not in names}))


def assert_not_exported(lab, dataset="dataset"):
    with pytest.raises(AvirError, match="holds birch, whose consent is no longer on record"):
        export_in(lab, dataset)


@pytest.mark.parametrize("has_successor", [False, True])
def test_a_renamed_corpus_with_no_id_is_known_by_its_takes(lab, has_successor):
    for name in "home", "dataset", "checks", "videos", "converted":
        shutil.rmtree(lab / name)
    drop_fields([lab / "corpus/corpus.json"], "id")
    build_in(lab, "corpus", "dataset")
    (lab / "corpus").rename(lab / "renamed")
    if has_successor:
        Store.for_recording(lab / "corpus", simulated=True)
    for name in "birch", "birch", "cedar":
        assert f"the dataset {lab / 'dataset'}" in Withdrawal(lab / "renamed", name).plan()
        assert f"{name} is withdrawn" in withdraw(lab, name, "renamed")
        assert_gone(lab, name, "renamed")
    assert sum(export_in(lab, "dataset").counts.values()) == 3


def test_without_a_ledger_nothing_is_made_and_no_withdrawal_is_sure(lab):
    shutil.rmtree(lab / "home")
    (lab / "home").touch()
    with pytest.raises(AvirError, match=r"The ledger in .* cannot be written"):
        build_in(lab, "corpus", "other")
    assert traces(lab / "other", "birch") == []
    assert "the ledger could not be written" in prep("withdraw", lab / "corpus", "birch", "--yes", status=1)
    assert not (lab / "corpus/takes/birch").exists()
    with pytest.raises(AvirError, match="cannot be written"):
        export_in(lab, "dataset")
    (lab / "home").unlink()
    withdraw(lab, moved=[lab / name for name in ("dataset", "checks", "videos", "converted")])
    assert_gone(lab)


def test_empty_entries_are_named_and_what_is_named_in_their_place_is_remembered(lab):
    entries = list(lab.glob("home/ledger/*.json"))
    for entry in entries:
        entry.write_text("")
    output = unfinished(lab)
    assert all(f"{entry} cannot be read" in output for entry in entries)
    assert_not_exported(lab)
    named = [lab / name for name in ("dataset", "checks", "videos", "converted", "kinect-overlay.jpg")]
    withdraw(lab, moved=named, rest_deleted=True)
    assert_gone(lab)
    withdraw(lab, "cedar")
    assert_gone(lab, "cedar")


def test_converted_takes_obey_later_reviews_and_withdrawals(lab):
    shutil.copytree(lab / "videos", lab / "copy")
    decisions = lab / "corpus/decisions.csv"
    decisions.write_text("source,decision\ntakes/cedar/even/digits-01/1,reject\n")
    dataset = build_in(lab, "videos", "converted")
    assert dataset.speakers == ["birch"]
    assert {own.reason for own in dataset.records if own.speaker == "cedar"} == {"a reviewer rejected it"}
    dataset.close()
    decisions.unlink()
    withdraw(lab)
    assert traces(lab / "converted", "birch") == []
    assert [path.name for path in (lab / "videos").iterdir()] == ["cedar"]
    assert build_in(lab, "copy", "again").speakers == ["cedar"]


def test_converted_takes_are_found_under_another_name(lab):
    check_in(lab, "videos/birch", "part")
    assert list(lab.glob("cache/*/speaker-even"))
    withdraw(lab)
    assert not [*lab.glob("cache/*/speaker-even"), *lab.glob("part/*")]


def test_a_converted_take_that_has_lost_its_record_is_named(lab):
    folder = lab / "videos/birch/even/digits-01"
    next(folder.glob("*.json")).unlink()
    for _ in range(2):
        assert f"Whose take {folder} is cannot be told" in unfinished(lab)


def test_a_killed_export_leaves_nothing(lab):
    script = (
        "import os, sys, avir_prep; avir_prep.export(*sys.argv[1:], 'clips', jobs=1, "
        "progress=lambda *_: any(__import__('pathlib').Path().glob('.*/**/*birch*')) and os._exit(9))"
    )
    assert subprocess.run([sys.executable, "-c", script, "dataset", "export"], cwd=lab).returncode == 9
    assert any(name.startswith(".") for name in traces(lab, "birch"))
    withdraw(lab)
    assert_gone(lab)


def test_what_was_only_renamed_is_found(lab):
    for name in "checks", "dataset", "kinect-overlay.jpg":
        (lab / name).rename(lab / f"old-{name}")
    check_in(lab, "corpus", "checks")
    for _ in range(2):
        withdraw(lab)
    assert_gone(lab)
    assert not [*lab.glob("*.jpg"), *lab.glob("*checks/*")]


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("check", "checks"),
        ("overlay", "kinect-overlay.jpg"),
        ("dataset", "dataset"),
        ("conversion", "videos"),
    ],
)
def test_what_was_moved_away_is_asked_for_until_it_is_named(lab, kind, name):
    moved = move_away(lab / name)
    if kind == "check":  # As if only its files had been moved.
        (lab / name).mkdir()
    for _ in range(2):
        assert f"the {kind} {lab / name} was moved or deleted. Name its new place" in unfinished(lab)
    for _ in range(2):
        assert "birch is withdrawn" in withdraw(lab, moved=[moved])
    assert_gone(lab)
    assert not list(lab.rglob("*overlay.jpg"))
    withdraw(lab, "cedar")
    assert_gone(lab, "cedar")


def test_what_was_said_to_be_deleted_is_not_asked_for_again_but_can_still_be_named(lab):
    moved = move_away(lab / "checks")
    assert "birch is withdrawn" in prep("withdraw", lab / "corpus", "birch", "--yes", "--deleted")
    withdraw(lab)
    withdraw(lab, moved=[moved])
    assert_gone(lab)


def test_a_running_check_writes_nothing_back(lab):
    said = []

    def meanwhile(*_):
        if not said:
            said.append(unfinished(lab))

    shutil.rmtree(lab / "cache/checks")
    with pytest.raises(AvirError, match=r"birch withdrew while this was running.*withdraw once more"):
        check_in(lab, "corpus", "checks", progress=meanwhile)
    assert f"Another job is writing to {lab / 'checks'}" in said[0]
    withdraw(lab)
    assert_gone(lab)


def test_a_check_that_runs_while_the_plan_is_read_is_cleared(lab):
    withdrawal = Withdrawal(lab / "corpus", "birch")
    check_in(lab, "corpus", "late")
    withdrawal.run()
    assert_gone(lab)


def test_the_ledger_and_conversions_of_the_previous_release_still_serve(lab):
    next(lab.glob("home/ledger/overlay-*.json")).unlink()
    drop_fields(lab.glob("home/ledger/*.json"), "stamp", "displaced_as")
    drop_fields(lab.glob("videos/*/*/*/*.json"), "corpus_id", "speaker", "take", "attributes")
    moved = move_away(lab / "videos")
    killed = tree(lab / ".0123456789abcdef.partial", {"val.h5": "half"})
    output = unfinished(lab)
    assert "Delete any NAME-overlay.jpg that calibrate wrote in AVIR 0.2" in output
    assert f"{killed} may be what a killed export of AVIR 0.2 left" in output
    shutil.rmtree(killed)
    with pytest.raises(AvirError, match="is not a dataset that was built from"):
        withdraw(lab, moved=[moved.parent])
    withdraw(lab, moved=[moved])
    assert_gone(lab)
    withdraw(lab, "cedar")
    assert_gone(lab, "cedar")
