"""Corpora as they come: public layouts, official splits, patterns and pictures."""

import shutil

import cv2
import numpy as np
import pytest

import avir_prep
from avir_prep import AvirError
from avir_prep.media.writer import wav_writer
from avir_prep.pipelines.resources import find_protocol
from avir_prep.sources import read_corpus
from helpers import build, talking, tree, write_video

LRS = "Text:  BIN BLUE {NS}\nConf:  4\n"
LRW = "Disk reference: 6221443953311207281\nChannel: BBC One HD\nDuration: 0.40 seconds\n"
BOXES = (
    "Ref:  \tabc\n\nFRAME \tX \tY \tW \tH\n000001 \t0.4 \t0.1 \t0.1 \t0.2\n000002 \t0.4 \t0.1 \t0.1 \t0.2\n"
)


def read(root, files, pattern=None):
    return read_corpus(tree(root, files), find_protocol(None, root, pattern))


def facts(corpus):
    return [(take.speaker, take.split, take.text) for take in corpus.takes]


def clips(names, notes):
    return {
        f"{name}{suffix}": notes if suffix == ".txt" else "" for name in names for suffix in (".mp4", ".txt")
    }


def test_lrs3_is_recognised_and_its_long_clips_are_cut_at_pauses(tmp_path):
    rows = "".join(f"W{n} {n + (n > 10)}.0 {n + (n > 10)}.9 5.1\n" for n in range(20))
    files = clips(["lrs3/trainval/aB/50001", "lrs3/test/cD/00001"], LRS) | clips(
        ["lrs3/test/cD/00002"], BOXES
    )
    files |= clips(["lrs3/pretrain/Ab/00001"], f"Text:  MANY\nConf:  3\n\nWORD START END ASDSCORE\n{rows}")
    corpus = read(tmp_path, files | {"lists/all.txt": "", "transcripts.csv": "file,text"})
    assert "transcripts.csv was not read" in corpus.notes[1]
    first, second, *_ = corpus.takes
    assert [(take.speaker, take.split) for take in corpus.takes] == [
        *[("Ab", "train")] * 2,
        *[("cD", "test")] * 2,
        ("aB", "train"),
    ]
    assert (first.text.split()[-1], first.part.end_s, second.words[0]) == ("W10", 11.3, ("W11", 0.4, 1.3))
    assert [take.text for take in corpus.takes[2:4]] == ["BIN BLUE {NS}", ""]
    assert "LRS3" in corpus.notes[0]


def test_lrs2_goes_by_its_lists(tmp_path):
    names = [f"mvlrs_v1/main/55/0000{n}" for n in range(1, 6)]
    lists = {
        "train.txt": "55/00001\r\n55/00005\r\n99/00001\r\n",
        "val.txt": "55/00002\n",
        "test.txt": "55/00003 NF\n55/00005 MV\n",
    }
    tree(tmp_path, lists | clips([*names, "mvlrs_v1/pretrain/66/00001"], LRS))
    for root in tmp_path, tmp_path / "mvlrs_v1":
        corpus = read(root, {})
        assert [take.split for take in corpus.takes] == ["train", "val", "test", "", "", "train"]
        assert {take.speaker for take in corpus.takes} == {"unknown"}
        assert "none of" in corpus.takes[3].rejection
        assert corpus.takes[4].rejection == "it is named in train.txt and test.txt"
        assert "99/00001 in train.txt" in corpus.notes[1]
    with pytest.raises(AvirError, match="separate download"):
        read(tmp_path / "deep/er", clips(["main/55/00001"], LRS))


@pytest.mark.slow
def test_lrw_builds_with_its_words_and_claims_no_disjoint_speakers(tmp_path):
    for number, name in enumerate(
        ["ABOUT/train/ABOUT_00001", "ABOUT/val/ABOUT_00001", "YEARS/test/YEARS_00001"]
    ):
        write_video(tmp_path / f"in/{name}.mp4", talking(29, number)).with_suffix(".txt").write_text(LRW)
    dataset = avir_prep.build_splits(tmp_path / "in", tmp_path / "out")
    assert [dataset[split][0].words for split in ("train", "val", "test")] == [
        [(word, 0.38, 0.78)] for word in ("ABOUT", "ABOUT", "YEARS")
    ]
    assert "read as LRW" in dataset.summary
    assert "one person may be in two splits" in (tmp_path / "out/DATASHEET.md").read_text()


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["Train/ann/a", "DEV/bob/a", "test/cy/x/a"], [("bob", "val"), ("ann", "train"), ("cy", "test")]),
        (["ann/train/a", "ann/test/b"], [("ann", "test"), ("ann", "train")]),
        (["set/train/ann/a", "set/valid/bob/b"], [("ann", "train"), ("bob", "val")]),
        (["train/a", "test/b"], [("unknown", "test"), ("unknown", "train")]),
        (["Val/a", "ann/b", "dev/c"], [("Val", ""), ("ann", ""), ("dev", "")]),
        (["s1/day1/a", "s2/day1/a"], [("s1", ""), ("s2", "")]),
        (["TEST/DR1/FAKS0/a", "TRAIN/DR1/FCJF0/a"], [("FAKS0", "test"), ("FCJF0", "train")]),
        (["lipspeakers/Lipspkr1/a", "volunteers/01M/Clips/a"], [("Lipspkr1", ""), ("01M", "")]),
        (["dev/mp4/id00012/x/1", "dev/mp4/id00015/y/1"], [("id00012", ""), ("id00015", "")]),
        (["extra/a", "train/ann/a"], [("extra", ""), ("ann", "train")]),
        (["ann/test/yes/a", "bob/train/yes/a"], [("ann", "test"), ("bob", "train")]),
        (["Seth/x/a", "Sets/y/a"], [("Seth", ""), ("Sets", "")]),
        (["trainval/ann/1"], [("ann", "train")]),
    ],
)
def test_folders_named_for_splits(tmp_path, names, expected):
    corpus = read(tmp_path, {f"{name}.mp4": "" for name in names})
    assert [(take.speaker, take.split) for take in corpus.takes] == expected


def test_official_splits_are_obeyed_and_a_shared_speaker_is_named(small_corpus, tmp_path):
    for place, source in ("train/p0", "p0"), ("test/p1", "p1"), ("test/p0", "p2"):
        shutil.copytree(small_corpus / source, tmp_path / "in" / place)
    dataset = avir_prep.build_splits(tmp_path / "in", tmp_path / "out", crop="lipnet")
    assert [len(dataset[split]) for split in ("train", "val", "test")] == [2, 0, 4]
    assert "1 speaker in more than one split: p0" in dataset.summary
    assert "No speaker is in two splits" not in (tmp_path / "out/DATASHEET.md").read_text()

    (tmp_path / "splits.csv").write_text("speaker,split\np1,val\n")
    assert (
        len(
            avir_prep.build_splits(
                tmp_path / "in", tmp_path / "out", crop="lipnet", splits=tmp_path / "splits.csv"
            )["val"]
        )
        == 2
    )
    with pytest.raises(AvirError, match="source's own splits disagree about p1"):
        avir_prep.build_splits(tmp_path / "in", tmp_path / "out", crop="lipnet")


@pytest.mark.parametrize(
    ("names", "question"),
    [
        (["s01/a", "S1/a"], "Are S1 and s01 one person"),
        (["day1/ann/a", "day2/ann/b"], "Is ann one person, in both day1 and day2"),
        (["london/s1/a", "paris/s1/b"], "Is s1 one person"),
    ],
)
def test_speakers_who_may_be_one_get_a_question(tmp_path, names, question):
    with pytest.raises(AvirError, match=question):
        read(tmp_path, {f"{name}.mp4": "" for name in names})
    table = "file,text,speaker\n" + "".join(f"{name},,ann\n" for name in names)
    assert {take.speaker for take in read(tmp_path, {"transcripts.csv": table}).takes} == {"ann"}


def test_patterns(tmp_path):
    files = dict.fromkeys(
        ["VideoFlash/1001_DFA_ANG_XX.flv", "VideoFlash/1002_IEO_SAD_HI.flv", "stray.flv"], ""
    )
    first, second, stray = read(tmp_path / "a", files, "<speaker>_*_<emotion>_*").takes
    assert (first.speaker, second.speaker, second.attributes) == ("1001", "1002", (("emotion", "SAD"),))
    assert "does not follow the pattern" in stray.rejection
    words = read(
        tmp_path / "b", {"day1/ann/thank_you/1.mp4": "", "day2/ann/no/1.mp4": ""}, "*/<speaker>/<text>/*"
    )
    assert facts(words) == [("ann", "", "thank you"), ("ann", "", "no")]
    words = read(tmp_path / "c", {"train/yes/1.mp4": "", "test/yes/1.mp4": ""}, "<split>/<text>/*")
    assert facts(words) == [("unknown", "test", "yes"), ("unknown", "train", "yes")]
    with pytest.raises(AvirError, match="No video's path follows"):
        read(tmp_path / "b", {}, "<speaker>-*")
    with pytest.raises(AvirError, match="needs fields"):
        read(tmp_path / "b", {}, "*")


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("0 46797 She had your dark suit.\n", "She had your dark suit."),
        ("Note: it rains,\nand it pours.", "Note: it rains, and it pours."),
        ("0 1 2 3 4\n5 6 7 8 9\n", "0 1 2 3 4 5 6 7 8 9"),
        ("100 200", "100 200"),
        ("7 1984 was the year", "7 1984 was the year"),
        ("0.00\t1.20\thello there", "hello there"),
        ("Duration: 0.53 seconds", ""),
        ("[laughs] 3.5 or 4.5", "[laughs] 3.5 or 4.5"),
        ("", ""),
        (LRW, ""),
        (BOXES, ""),
        ("0 23750 sil\n23750 29500 bin\n", ""),
        ("0.51 0.44 0.2 0.3", ""),
        ('{"fps": 25}', ""),
        ("https://example.org/watch", ""),
    ],
)
def test_what_is_evidently_no_sentence_is_no_label(tmp_path, content, text):
    (take,) = read(tmp_path, {"p/a.mp4": "", "p/a.txt": content}).takes
    assert (take.text, bool(take.warnings)) == (text, not text)


def test_a_workbook_reads_as_its_table_does(tmp_path):
    from datetime import time

    from openpyxl import Workbook

    book = Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for row in (
        ["Takes"],
        [],
        ["File", "Text", "Split", "Start", "End", "Age"],
        [7, "one,\ntwo", "Dev", 1.5, time(0, 1, 2), 30.0],
    ):
        sheet.append(row)
    book.save(tmp_path / "transcripts.xlsx")
    (take,) = read(tmp_path, {"p/007.mp4": ""}).takes
    assert (take.text, take.split, take.attributes) == ("one, two", "val", (("age", "30"),))
    assert (take.part.start_s, take.part.end_s) == (1.5, 62)
    with pytest.raises(AvirError, match="not an Excel workbook"):
        read(tmp_path, {"transcripts.xlsx": "file,text\n"})


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a,x,holdout,,", "line 2: the split is 'holdout'"),
        ("a,x,,soon,", "not a time"),
        ("a,x,,,Germanish", "not a code"),
    ],
)
def test_a_wrong_cell_names_its_line(tmp_path, row, message):
    with pytest.raises(AvirError, match=message):
        read(tmp_path, {"p/a.mp4": "", "transcripts.csv": f"file,text,split,start,language\n{row}\n"})


def test_a_wav_beside_a_video_is_its_sound(tmp_path):
    video = write_video(tmp_path / "a.ts", talking(25), times=1.4 + np.arange(25) / 25, tone_s=1)
    samples = np.random.default_rng(0).integers(-999, 999, 16000).astype(np.int16)
    with wav_writer(tmp_path / "a.wav") as write:
        write(samples)
    np.testing.assert_array_equal(avir_prep.crop_video(video).audio, samples)


def test_numbered_pictures_are_a_clip_in_natural_order(tmp_path):
    for take in "even", "mixed":
        (folder := tmp_path / "in/p" / take).mkdir(parents=True)
        for n in range(1, 13):
            size = (20, 31) if take == "mixed" and n == 5 else (21, 31)
            cv2.imwrite(str(folder / f"color_{n}.png"), np.full(size, 15 * n, np.uint8))
            cv2.imwrite(str(folder / f"depth_{n}.png"), np.zeros((8, 8), np.uint16))
    (tmp_path / "in/p/even.txt").write_text("hello")
    output = build(tmp_path / "in", tmp_path / "out", "--crop", "none", "--source-fps", 12, "--grey")
    assert "color_5.png is 31x20, and those before it 31x21" in output
    (clip,) = avir_prep.open_dataset(tmp_path / "out").clips
    assert (clip.id, clip.text, clip.fps, clip.rgb.shape, clip.rgb_landmarks) == (
        "p/even",
        "hello",
        12,
        (12, 21, 31),
        None,
    )
    assert clip.rgb[:, 0, 0].tolist() == list(range(15, 195, 15))


def test_real_mouths_and_pictures_build(data, tmp_path):
    shutil.copytree(data / "avletters/s01", tmp_path / "in/s01")
    shutil.copy(data / "avletters/transcripts.csv", tmp_path / "in")
    shutil.copy(data / "miracl-words/F01/01-01.mp4", tmp_path / "in/s01")
    dataset = avir_prep.build_splits(tmp_path / "in", tmp_path / "out", crop="none")
    assert (len(dataset["train"].where(verdict="pass")), len(dataset["test"])) == (52, 26)
    assert "it is 64x32, and a dataset's crops all have one size, here 80x60" in dataset.summary
    for name in "hdf5", "kaldi", "mosaic":
        assert avir_prep.export(dataset, tmp_path / name, name, split="test").counts == {"test": 26}
    (clip,) = avir_prep.build_splits(data / "cases/pictures", tmp_path / "pictures", source_fps=15).clips
    assert (clip.id, clip.frame_count) == ("F01/take", 12)


@pytest.mark.parametrize(
    ("form", "runs"),
    [
        ("{n:04}_cam{k}", ["p/cam1", "p/cam2"]),
        ("take{k}_{n}", ["p/take1", "p/take2"]),
        ("frame_{n:04}_1", ["p"]),
        ("161234567{n}.033", ["p"]),
    ],
)
def test_the_frames_number_is_found_among_others(tmp_path, form, runs):
    takes = read(tmp_path, {f"p/{form.format(n=n, k=k)}.png": "" for n in range(6) for k in (1, 2)}).takes
    assert [(take.id, len(take.pictures), take.warnings) for take in takes] == [(run, 6, ()) for run in runs]


def test_pictures_among_videos_are_clips_only_when_given_a_rate(tmp_path):
    corpus = read(tmp_path, dict.fromkeys(["p/a.mp4", "p/photos/IMG_1.jpg", "p/photos/IMG_2.jpg"], ""))
    assert len(corpus.takes) == 1
    assert "--source-fps" in corpus.notes[0]
    assert len(read_corpus(tmp_path, find_protocol(None, tmp_path, source_fps=15)).takes) == 2


def test_a_clock_time_cuts_nothing_and_a_part_names_the_text_it_cannot_use(tmp_path):
    table = "file,start_time,language\na,14:32:10,English\n"
    (take,) = read(tmp_path, clips(["p/a"], "Hello") | {"transcripts.csv": table}).takes
    assert (take.part, take.language, take.attributes) == (None, "en", (("start_time", "14:32:10"),))
    (take,) = read(tmp_path, {"transcripts.csv": "file,start\na,1\n"}).takes
    assert "give its row a text" in take.warnings[0]


def test_a_pattern_may_lack_its_optional_field(tmp_path):
    corpus = read(tmp_path, {"ann_hello.mp4": "", "bob_bye_2.mp4": ""}, "<speaker>_<text>[_<take>]")
    assert facts(corpus)[0] == ("ann", "", "hello")


def test_one_mouth_video_keeps_its_rate_as_in_a_build(tmp_path):
    video = write_video(tmp_path / "a.mp4", talking(18), fps=30)
    assert avir_prep.crop_video(video, crop="none").frame_count == 18
    assert avir_prep.crop_video(video, crop="none", fps=15).frame_count == 9
