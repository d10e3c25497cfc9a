from collections import Counter
from pathlib import Path

import pytest

from avir_prep.corpus import Take
from avir_prep.corpus.splits import Splits
from avir_prep.errors import AvirError
from avir_protocols.errors import ProtocolError
from avir_protocols.protocol import load_protocol


def deal(path, speakers, unit="speaker", protocol="folders", clips=1):
    takes = [Take(f"{name}/{n}", "", name, Path(), Path()) for name in speakers for n in range(clips)]
    splits = Splits(path, unit, load_protocol(protocol))
    splits.assign(takes)
    splits.save(path)
    return {take.speaker if unit == "speaker" else take.id: splits.split_of(take) for take in takes}


def speakers(count):
    return [f"s{number}" for number in range(1, count + 1)]


@pytest.mark.parametrize(
    ("count", "sizes"), [(1, [1, 0, 0]), (2, [1, 0, 1]), (3, [1, 1, 1]), (30, [24, 3, 3])]
)
def test_train_fills_first_and_shares_hold(tmp_path, count, sizes):
    counts = Counter(deal(tmp_path / "s.csv", speakers(count)).values())
    assert [counts[split] for split in ("train", "val", "test")] == sizes


def test_the_deal_is_seeded_and_ignores_order(tmp_path):
    first = deal(tmp_path / "a.csv", speakers(20))
    assert first == deal(tmp_path / "b.csv", speakers(20)[::-1])
    (tmp_path / "other.toml").write_text("seed = 1")
    assert first != deal(tmp_path / "c.csv", speakers(20), protocol=str(tmp_path / "other.toml"))


def test_adding_or_removing_a_speaker_never_moves_another(tmp_path):
    before = {}
    for count in range(1, 25):
        after = deal(tmp_path / "s.csv", speakers(count))
        assert before.items() <= after.items()
        before = after
    deal(tmp_path / "s.csv", ["s24"])
    assert deal(tmp_path / "s.csv", speakers(24)) == before


def test_grid_tests_on_its_four_unseen_speakers(tmp_path):
    dealt = deal(tmp_path / "s.csv", speakers(34), protocol="grid")
    assert [name for name, split in dealt.items() if split == "test"] == ["s1", "s2", "s20", "s22"]
    assert Counter(dealt.values())["val"] == 3


def test_by_clip_every_speaker_is_seen_in_training(tmp_path):
    dealt = deal(tmp_path / "s.csv", speakers(25), "clip", "grid", clips=2)
    assert {name.split("/")[0] for name, split in dealt.items() if split == "train"} == set(speakers(25))
    assert Counter(dealt.values()) == {"train": 40, "val": 5, "test": 5}


def test_a_users_file_is_obeyed_and_only_added_to(tmp_path):
    typed = "Our split\nSplit;Speaker;why\nTEST;S1;beard\nValidation;s2;\n"
    (tmp_path / "s.csv").write_text(typed, "utf-16")
    assert deal(tmp_path / "s.csv", speakers(3)) == {"s1": "test", "s2": "val", "s3": "train"}
    assert (tmp_path / "s.csv").read_text() == typed + "train;s3;\n"


def test_a_name_that_looks_like_a_formula_stays_text_and_reads_back(tmp_path):
    before = deal(tmp_path / "s.csv", ["=1+1", "'=x", "-a"])
    assert "'=1+1," in (tmp_path / "s.csv").read_text()
    assert deal(tmp_path / "s.csv", ["=1+1", "'=x", "-a"]) == before
    assert len((tmp_path / "s.csv").read_text().splitlines()) == 4


@pytest.mark.parametrize(
    ("rows", "message"), [("s1,train\nS1,test", "line 3: S1 is in both"), ("s1,tset", "line 2")]
)
def test_a_faulty_splits_file_is_refused(tmp_path, rows, message):
    (tmp_path / "s.csv").write_text(f"speaker,split\n{rows}\n")
    with pytest.raises(AvirError, match=message):
        deal(tmp_path / "s.csv", ["s1"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[speakers]\ntrain = ["a"]\ntest = ["A"]', "speaker A is in both train and test"),
        ("sead = 1", "no setting `sead`"),
        ("[speakers]\ntest = [7]", "in speakers number 1: put quotes"),
        ("fps = ", "line 1|end of document"),
    ],
)
def test_a_faulty_protocol_names_the_file_and_the_fault(tmp_path, content, message):
    (tmp_path / "mine.toml").write_text(content)
    with pytest.raises(ProtocolError, match=rf"mine\.toml.*({message})"):
        load_protocol(str(tmp_path / "mine.toml"))


def test_a_name_that_lost_its_zeros_matches_and_a_misspelt_one_is_reported(tmp_path):
    (tmp_path / "s.csv").write_text("speaker,split\n7,test\nanm,val\n")
    splits = Splits(tmp_path / "s.csv", "speaker", load_protocol("folders"))
    takes = [Take(name, "", name, Path(), Path()) for name in ("007", "ann")]
    assert (splits.split_of(takes[0]), splits.absent(takes)) == ("test", ["anm"])


def test_avir_tests_on_five_of_thirty_balanced_by_sex(tmp_path):
    takes = [
        Take(f"p{n}", "", f"p{n}", Path(), Path(), sex="female" if n < 10 else "male") for n in range(30)
    ]
    splits = Splits(tmp_path / "s.csv", "speaker", load_protocol("avir"))
    splits.assign(takes)
    counts = Counter((splits.split_of(take), take.sex) for take in takes)
    assert [counts[split, sex] for split in ("test", "val") for sex in ("male", "female")] == [3, 2, 2, 1]


def test_a_file_of_clips_says_how_to_split_by_them(tmp_path):
    (tmp_path / "splits.csv").write_text("clip,split\ns1/0,test\n")
    with pytest.raises(AvirError, match="give build-splits --split-by clip"):
        deal(tmp_path / "splits.csv", speakers(3))
