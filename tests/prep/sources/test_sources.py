import pytest

from avir_prep.errors import AvirError
from avir_prep.sources import read_corpus
from helpers import takes, tree


def test_litter_is_ignored_and_other_files_are_mentioned(tmp_path):
    names = [
        "Zoë K/day 1/A.MP4",
        "Zoë K/._A.MP4",
        ".DS_Store",
        "__MACOSX/p/b.mp4",
        "p/Thumbs.db",
        "p/x.wav",
        "top.mov",
    ]
    corpus = read_corpus(tree(tmp_path, dict.fromkeys(names, "")))
    assert [(take.id, take.speaker) for take in corpus.takes] == [
        ("Zoë K/day 1/A", "Zoë K"),
        ("top", "unknown"),
    ]
    assert "share the speaker 'unknown'" in corpus.notes[0]
    assert "1 .wav" in corpus.notes[1]


def test_clips_with_one_name_get_different_ids(tmp_path):
    found = takes(tmp_path, dict.fromkeys(["p/a.mp4", "p/a.mov", "p/a.mp4.avi", "q/a.mp4"], ""))
    assert sorted(found) == ["p/a.mov", "p/a.mp4", "p/a.mp4.avi", "q/a"]


def test_rgb_beside_ir_is_one_take(tmp_path):
    assert list(takes(tmp_path, {"p/t1/rgb.mp4": "", "p/t1/ir.mp4": ""})) == ["p/t1"]


CLEAN = 'file,text\np/a.mp4,"café, s’il vous plaît"\np/b.mp4,NA\n'  # noqa: RUF001


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("4,", "4\t").replace("e,t", "e\tt").replace("\n", "\r\n").encode("utf-16"),
        "sep=;\n" + CLEAN.replace("4,", "4;").replace("e,t", "e;t").replace('"', ""),
        "My recordings,\n,\n" + CLEAN.replace("file,text", " File , TEXT ").replace("\np/b", "\n,\n\np/b"),
        CLEAN.replace("p/a.mp4", "P\\A.MP4").replace("p/b.mp4", "b"),
        CLEAN.replace("p/a", "./p/a").replace("p/b", "C:\\Users\\me\\corpus\\p\\b"),
    ],
)
def test_transcripts_as_people_save_them(tmp_path, content):
    found = takes(tmp_path / "corpus", {"p/a.mp4": "", "p/b.mp4": "", "Transcripts.CSV": content})
    assert [take.text for take in found.values()] == ["café, s’il vous plaît", "NA"]  # noqa: RUF001


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name,words\na,b\n", "names the column file"),
        ("file,text\np/a.mp4,one, two\n", "line 2: more cells"),
        ("file,text\na.mp4,one\n", "could be p/a.mp4 or q/a.mp4"),
        ("file,text\np/a,one\np/a.mp4,two\n", "line 3: .* also on line 2"),
        ('file,text\np/a,"one\nq/a,two\n', "line 2: a quoted cell"),
    ],
)
def test_ambiguous_transcripts_name_the_cause(tmp_path, content, message):
    with pytest.raises(AvirError, match=message):
        takes(tmp_path, {"p/a.mp4": "", "q/a.mp4": "", "transcripts.csv": content})


def test_extra_columns_and_stray_rows(tmp_path):
    table = "file,text,speaker,lighting,set\na.mp4,one,P7,low,digits\nb.mp4,two,p7,,\ngone.mp4,x,,,\n"
    corpus = read_corpus(tree(tmp_path, {"a.mp4": "", "b.mp4": "", "transcripts.csv": table}))
    assert [(t.speaker, t.lighting, t.prompt_set) for t in corpus.takes] == [
        ("P7", "low", "digits"),
        ("P7", "", ""),
    ]
    assert "'gone.mp4' on line 4" in corpus.notes[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text", ["né", "grüß Gott", "one two", "¿qué tal?", "einhundertfünfundzwanzig", "Hyvää päivää", "œ"]
)
def test_text_files_as_notepad_saves_them(tmp_path, encoding, text):
    assert takes(tmp_path, {"p/a.mp4": "", "p/A.TXT": f"{text}\r\n".encode(encoding)})["p/a"].text == text


def test_timings_win_and_a_disagreement_is_reported(tmp_path):
    files = {
        "p/a.mp4": "",
        "p/a.txt": "Text:  BIN RED\nConf:  4\n",
        "p/a.align": "0 12500 sil\r\n12500 20000 bin\r\n",
    }
    take = takes(tmp_path, files)["p/a"]
    assert (take.text, take.words) == ("bin", (("bin", 0.5, 0.8),))
    assert take.warnings == ('the text of p/a.align was used, not "BIN RED"',)


@pytest.mark.parametrize(
    ("content", "reason"),
    [("0.5 0.8 bin", "line 1 should be"), ("9000 2000 bin", "backwards"), ("500 800 bin", "too short")],
)
def test_a_bad_alignment_rejects_its_own_clip(tmp_path, content, reason):
    assert reason in takes(tmp_path, {"p/a.mp4": "", "p/a.align": content})["p/a"].rejection


def test_grid_as_downloaded(tmp_path):
    files = {
        "s1.mpg_vcd/s1/bbaf2n.mpg": "",
        "s1/video/mpg_6000/bbaf2n.mpg": "",
        "s12/s12/swwz3s.mpg": "",
        "s2/lgbazp.mpg": "",
        "alignments/s13/swwz3s.align": "0 25000 sil\n25000 50000 misfiled\n",
    }
    found = takes(tmp_path, files, "grid")
    assert found["s12/swwz3s"].words == (("misfiled", 1, 2),)
    assert (found["s2/lgbazp"].text, found["s2/lgbazp"].words) == ("lay green by a zero please", ())
    small, large = (take for take in found.values() if take.speaker == "s1")
    assert (large.copy_of, large.text) == (small.id, "bin blue at f two now")


def test_one_grid_speakers_folder_is_a_corpus(tmp_path):
    assert list(takes(tmp_path / "s7", {"bbaf2n.mpg": ""}, "grid")) == ["s7/bbaf2n"]


def test_a_folder_without_videos_is_an_error(tmp_path):
    with pytest.raises(AvirError, match="holds no videos"):
        takes(tmp_path, {"p/a.txt": "one"})


def test_a_table_never_moves_a_clip_to_another_folders_speaker_or_splits_one_in_two(tmp_path):
    table = "file,speaker,text\n2,bob,lost\nann/001.mp4,P1,one\n3,,three\ntake.xef,,four\n"
    names = [
        "ann/001.mp4",
        "ann/002.mp4",
        "bob/003.mp4",
        "bob/take/rgb.mp4",
        "flat/rgb.mp4",
        "flat/depth.mp4",
    ]
    found = takes(tmp_path, dict.fromkeys(names, "") | {"transcripts.csv": table})
    expected = [("P1", "one"), ("P1", ""), ("bob", "three"), ("bob", "four"), ("unknown", "")]
    assert [(take.speaker, take.text) for take in found.values()] == expected


@pytest.mark.parametrize("notes", ['"Notes (age, accent)"', '"Notes:\nage, accent"'])
def test_a_quoted_heading_is_one_column(tmp_path, notes):
    table = f'The "best takes\nfile,{notes},text,speaker\na.mp4,old,one two,ann\n'
    (take,) = takes(tmp_path, {"a.mp4": "", "transcripts.csv": table}).values()
    assert (take.text, take.speaker) == ("one two", "ann")


@pytest.mark.parametrize("content", ["one two".encode("utf-16-le"), b"\x81\x8d\x90 \xe9"], ids=range(2))
def test_text_in_no_known_encoding_is_never_a_label(tmp_path, content):
    assert "save it as UTF-8" in takes(tmp_path, {"p/a.mp4": "", "p/a.txt": content})["p/a"].rejection
