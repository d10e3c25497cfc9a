"""Corpora from several PCs become one."""

import shutil

import pytest

from avir_prep.corpus.records import Consent, Speaker
from avir_prep.corpus.store import Store
from avir_prep.runtime.files import file_digest
from avir_prep.simulate.face import APPEARANCES
from avir_prep.simulate.kinect import Scene, Sensor
from avir_prep.simulate.performance import drawn_performance
from avir_prep.simulate.takes import write_take
from helpers import build, clips_of, prep, rows_of
from lab import SCRIPT


def add_take(corpus, name, look, prompt=0, attempt=1):
    store, shown = Store.for_recording(corpus, simulated=True), drawn_performance(0.5, APPEARANCES[look])
    if name not in store.speaker_ids():
        consent = Consent(True, f"form {look}", f"2026-03-0{look + 1}T10:00:00+00:00")
        store.enrol(Speaker(name, consent, attributes={"glasses": str(look)}))
    scene = Scene(shown.size, 560, Sensor(Sensor().colour.scaled(1 / 3)), seed=look + prompt)
    write_take(store, name, "even", SCRIPT.prompts()[prompt], scene, shown, attempt)


def digests(root):
    return {path: file_digest(path) for path in root.rglob("*") if path.is_file()}


@pytest.fixture
def rooms(tmp_path, monkeypatch):
    """Two copies of one empty corpus, in which two people were both enrolled as s01."""
    monkeypatch.setenv("AVIR_HOME", str(tmp_path / "home"))
    one, two = tmp_path / "one", tmp_path / "two"
    Store.for_recording(one, simulated=True).keep_script(SCRIPT)
    shutil.copytree(one, two)
    add_take(one, "s01", 0)
    add_take(two, "s01", 1)
    add_take(two, "s02", 2)
    return one, two, tmp_path / "all"


def merge(rooms, **options):
    return prep("merge", *rooms[:-1], "--out", rooms[-1], **options)


def test_two_people_with_one_id_stay_two_and_a_second_merge_adds_what_is_new(rooms, tmp_path):
    one, two, out = rooms
    (two / "decisions.csv").write_text("source,decision,text\ns01/even/digits-01,,won\n")
    before = digests(one) | digests(two)
    assert f"s01 of {two} is s01-2" in merge(rooms)
    assert before == digests(one) | digests(two)
    merged = digests(out)
    assert "Added 0 takes" in prep("merge", two, one, "--out", out)
    assert merged == digests(out)

    add_take(two, "s01", 1, prompt=1)
    (two / "decisions.csv").write_text("source,decision\ntakes/s02/even/digits-01/1,reject\n")
    assert "Added 1 take " in merge(rooms)
    prep("verify", out)
    assert (Store(out).speaker("s01-2").consent.form, Store(out).script()) == ("form 1", SCRIPT)
    build(out, tmp_path / "dataset")
    assert {
        name: (clip.text, clip.attributes["glasses"]) for name, clip in clips_of(tmp_path / "dataset").items()
    } == {
        "s01/even/digits-01": ("one", "0"),
        "s01-2/even/digits-01": ("won", "1"),
        "s01-2/even/digits-02": ("two", "1"),
    }


def test_one_person_who_went_on_at_two_pcs_keeps_both_attempts(rooms, tmp_path):
    one, _, out = rooms
    copy = shutil.copytree(one, tmp_path / "copy")
    add_take(one, "s01", 0, prompt=1)
    add_take(copy, "s01", 1, prompt=1)
    for _ in range(2):
        merge((one, copy, out))
        assert [(take.prompt.id, take.attempt) for take in Store(out).takes("s01")] == [
            ("digits-01", 1),
            ("digits-02", 1),
            ("digits-02", 2),
        ]


@pytest.mark.parametrize(("place", "name"), [(1, "s01"), (2, "s01-2")])
def test_a_withdrawal_reaches_both_corpora_and_spares_the_namesake(rooms, tmp_path, place, name):
    one, two, out = rooms
    merge(rooms)
    build(out, tmp_path / "dataset")
    prep("withdraw", rooms[place], name, "--yes")
    assert [Store(own).consenting() for own in rooms] == [["s01"], ["s02"], ["s01", "s02"]]
    assert not [*two.glob("takes/s01"), *out.glob("takes/s01-2")]
    assert list(one.glob("takes/s01"))
    assert {row["speaker"] for row in rows_of(tmp_path / "dataset").values()} == {"s01", "s02"}


def test_a_withdrawal_on_another_pc_comes_with_the_next_merge_and_is_never_undone(
    rooms, tmp_path, monkeypatch
):
    _, two, out = rooms
    merge(rooms)
    build(out, tmp_path / "dataset")
    backup = shutil.copytree(two, tmp_path / "backup")
    with monkeypatch.context() as other_pc:
        other_pc.setenv("AVIR_HOME", str(tmp_path / "other home"))
        prep("withdraw", two, "s01", "--yes")
    assert "s01-2 is withdrawn" in merge(rooms)
    assert "withdraw them there too" in merge((backup, out))
    assert not list(out.glob("takes/s01-2"))
    assert len(clips_of(tmp_path / "dataset")) == 2


def test_a_withdrawal_is_not_finished_while_a_merged_corpus_is_lost(rooms, tmp_path):
    _, two, out = rooms
    merge(rooms)
    moved = out.rename(tmp_path / "moved")
    assert "--moved" in prep("withdraw", two, "s02", "--yes", status=1)
    prep("withdraw", two, "s02", "--yes", "--moved", moved)
    assert not list(moved.glob("takes/s02"))


def test_a_damaged_take_is_named_and_not_given_a_new_checksum(rooms):
    _, two, out = rooms
    video = two / "takes/s02/even/digits-01/1/rgb.mkv"
    whole = video.read_bytes()
    video.write_bytes(whole[:-9] + bytes(9 * [7]))
    assert "not as it was recorded" in merge(rooms, status=1)
    assert len(Store(out).take_folders()) == 2
    video.write_bytes(whole)
    assert "Added 1 take " in merge(rooms)
    prep("verify", out)


def test_a_withdrawal_that_a_merge_brings_goes_on_to_later_merges(rooms, tmp_path, monkeypatch):
    one, two, site = rooms
    merge(rooms)
    merge((site, tmp_path / "world"))
    with monkeypatch.context() as other_pc:
        other_pc.setenv("AVIR_HOME", str(tmp_path / "other home"))
        prep("withdraw", two, "s02", "--yes")
    merge((two, site))
    assert Store(tmp_path / "world").consenting() == ["s01", "s01-2"]
    (one / "speakers/s01.json").unlink()
    assert str(site) in prep("withdraw", one, "s01", "--yes", status=1)


def test_a_redo_replaces_an_attempt_that_was_accepted_before_it(rooms, tmp_path):
    one, _, out = rooms
    (one / "decisions.csv").write_text("source,decision\ntakes/s01/even/digits-01/1,accept\n")
    merge((one, out))
    (one / "decisions.csv").unlink()
    add_take(one, "s01", 0, attempt=2)
    merge((one, out))
    build(out, tmp_path / "dataset")
    assert rows_of(tmp_path / "dataset")["takes/s01/even/digits-01/2"]["status"] == "built"


def test_a_trimmed_take_is_not_trimmed_again_once_converted(rooms, tmp_path):
    decisions = rooms[0] / "decisions.csv"
    decisions.write_text("source,decision,trim_start_s,trim_end_s\ntakes/s01/even/digits-01/1,,0.1,0.5\n")
    prep("convert", rooms[0], "--out", tmp_path / "videos")
    build(tmp_path / "videos", tmp_path / "dataset")
    assert [row["seconds"] for row in rows_of(tmp_path / "dataset").values()] == ["0.4"]


def test_a_damaged_record_never_frees_a_take_from_its_consent(rooms, tmp_path):
    prep("convert", rooms[1], "--out", tmp_path / "videos")
    (tmp_path / "videos/s01/even/digits-01/conversion.json").write_text("")
    assert "conversion.json is damaged" in build(tmp_path / "videos", tmp_path / "converted")
    assert list(clips_of(tmp_path / "converted")) == ["s02/even/digits-01"]
    (rooms[0] / "corpus.json").write_text("")
    assert "corpus.json cannot be read" in build(rooms[0], tmp_path / "dataset", status=1)


def test_somebody_elses_damaged_record_does_not_hold_up_a_withdrawal(rooms):
    one, _, out = rooms
    merge(rooms)
    (out / "speakers/s02.json").write_text("")
    assert "could not be searched" in prep("withdraw", one, "s01", "--yes", status=1)
    assert not (one / "takes/s01").exists()
