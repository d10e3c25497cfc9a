"""Word times, windows and the XM2VTS protocol."""

import shutil

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from avir_prep import open_dataset
from avir_prep.errors import AvirError
from avir_prep.sources import read_corpus
from avir_prep.sources.timings import read_timings
from avir_prep.speech.aligner import Unaligned, align
from avir_prep.speech.dictionary import read_dictionary
from avir_prep.speech.recogniser import recogniser_for
from avir_protocols.protocol import Protocol, load_protocol
from avir_protocols.script import Prompt
from avir_protocols.windows import windows
from avir_protocols.words import DIGITS, spoken_words, tokens_of
from helpers import build, clips_of, needs_aligner, rows_of, sound, takes, tree
from xm2vts_tree import PHRASE, spoken, write_dv, write_wav

PATTERN = load_protocol("xm2vts").pattern


def xm2vts_named(pattern):
    return Protocol("xm2vts", layout="xm2vts", pattern=pattern)


def readings(text):
    return [token.readings for token in tokens_of(text)]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("3.5", "three point five"),
        ("1,000 cats.", "one thousand cats"),
        ("1,200.25", "one thousand two hundred point two five"),
        ("It is 3. Then 4.5.", "it is three then four point five"),
        ("007, the 21st, B2", "zero zero seven the twenty first b2"),
        ("5% R&D", "five percent r and d"),
        ("-3, 1-2", "minus three one two"),
        ("1,2,3", "one two three"),
        ("1984 at 2:30 for $3.50 or 3,5", "1984 at 2:30 for $3.50 or 3,5"),
    ],
)
def test_a_numeral_is_spelled_as_the_aligner_reads_it_or_left_whole(text, said):
    assert spoken_words(text) == spoken_words(said) == said.split()


def test_a_take_recorded_with_a_split_numeral_gets_its_right_label():
    assert (
        Prompt("a-01", "a", "3.5 or 1,000", "three five or one 000").text("en")
        == "three point five or one thousand"
    )
    assert Prompt("a-01", "a", "3.5", "three and a half").text("en") == "three and a half"


def test_numbers_have_several_readings():
    assert readings("Room 20, B2") == [[("room",)], [("two", "zero"), ("twenty",)], [("b", "two")]]
    assert ("nineteen", "ninety", "nine") in readings("1999")[0]
    assert ("one", "thousand") in readings("1,000")[0]
    assert readings("5star [laughs]") == [[("five", "star")]]
    for text in "$5", "the 1990s", "at 2:00":
        with pytest.raises(Unaligned, match="write it in words"):
            align(recogniser_for(()), np.zeros(1600, np.int16), text)
    assert ("twenty", "first") in readings("21st")[0]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("s4/lwbsza", "Lay WHITE by S, 0 again!"),
        ("s3/sbia1a", "set blue in A 1 again"),
        ("s1/pgwlzn", "placé green with l zero now"),
    ],
)
@needs_aligner
def test_text_as_people_write_it_aligns_near_the_corpus(data, name, text):
    words = align(recogniser_for(()), sound(data / f"grid/{name}.mpg"), text)
    truth = read_timings(data / f"grid/{name}.align")
    assert [word.word.replace("é", "e") for word in words] == [word.word for word in truth]
    assert (
        np.abs(np.array([word[1:] for word in words]) - [word[1:] for word in truth]).ravel()[1:].max() < 0.1
    )


@needs_aligner
def test_another_sentences_text_gets_no_times(data):
    with pytest.raises(Unaligned, match="does not match"):
        align(recogniser_for(()), sound(data / "grid/s4/lwbsza.mpg"), "set blue in a one soon")


@needs_aligner
def test_real_digit_strings_align_with_zero_for_oh(data):
    rows = [line.split("\t") for line in (data / "digits-connected/transcripts.tsv").read_text().splitlines()]
    assert len(rows[-26:]) == 26
    for name, *_, said in rows[-26:]:
        path, text = (
            (data / "digits-connected" / name).with_suffix(".wav"),
            said.lower().replace("oh", "zero"),
        )
        assert [word.word for word in align(recogniser_for(()), sound(path, 96000), text)] == text.split()


@needs_aligner
def test_a_numeral_takes_the_reading_that_was_spoken(data):
    samples, _ = spoken(data, "jackson", "420")
    assert [word.word for word in align(recogniser_for(()), samples, "420")] == ["four", "two", "zero"]


@pytest.mark.parametrize(
    "samples",
    [
        np.zeros(32000),
        np.random.default_rng(0).normal(0, 900, 32000),
        9000 * np.sin(np.arange(32000)),
        np.ones(100),
    ],
    ids=range(4),
)
@pytest.mark.parametrize("text", ["one", "set blue at f two now"])
@needs_aligner
def test_no_times_are_invented_without_speech(samples, text):
    with pytest.raises(Unaligned):
        align(recogniser_for(()), samples.astype(np.int16), text)


@needs_aligner
@pytest.mark.slow
def test_a_build_aligns_only_what_lacks_times_and_reports_the_rest(data, tmp_path):
    source = tree(
        tmp_path / "in", {"p/plain.txt": "Bin blue at F 2 now.", "p/odd.txt": "bin bloo at f two now"}
    )
    for name in "plain", "odd", "given":
        shutil.copyfile(data / "grid/s1/bbaf2n.mpg", source / f"p/{name}.mpg")
    (source / "p/given.align").write_text("25000 50000 anything")
    assert "odd.mpg: no word times: the dictionary lacks bloo" in build(
        source, tmp_path / "out", "--windows", 2
    )
    clips = clips_of(tmp_path / "out")
    assert (clips["p/odd"].words, clips["p/odd"].text, len(clips["p/odd"].rgb)) == (
        [],
        "bin bloo at f two now",
        75,
    )
    assert (clips["p/plain"].text, clips["p/plain"].words[4].word) == ("Bin blue at F 2 now.", "two")
    assert [row["word_times"] for row in rows_of(tmp_path / "out").values()] == ["given", "no", "aligned"]
    assert len(open_dataset(tmp_path / "out")["train-w2"]) == 5

    (tmp_path / "words.txt").write_text("BLOO  b l uw1\n")
    assert "3 reused" in build(source, tmp_path / "out", "--dictionary", tmp_path / "words.txt")
    again = clips_of(tmp_path / "out")
    assert [word[1:] for word in again["p/odd"].words] == [word[1:] for word in clips["p/plain"].words]


def test_a_faulty_dictionary_names_its_line(tmp_path):
    (tmp_path / "words.txt").write_text("# Mine\nbloo B L OO\n")
    with pytest.raises(AvirError, match="line 2"):
        read_dictionary(tmp_path / "words.txt")


TEXTGRID = """File type = "ooTextFile"
Object class = "TextGrid"

0
1
<exists>
2
"IntervalTier"
"phones"
0
1
1
0
1
"a"
"IntervalTier"
"words"
0
1
3
0
0.2
""
0.2
0.5
"très"
0.5
0.9
"bien"
"""


@pytest.mark.parametrize(
    "files",
    [
        {"p/a.TextGrid": TEXTGRID.strip()},
        {"p/a.textgrid": TEXTGRID.replace("\n", "\r\n").encode("utf-16")},
        {"p/a.ctm": ";; note\nx 1 0.20 0.30 très 0.9\nx 1 0.50 0.40 bien\n"},
        {
            "all.ctm": "p/a A .5 4e-1 bien(2)\np/a A 0.2 0.3 <unk>\np/a A 0 0.1 [noise]\n",
            "p/a.txt": "Très bien.",
        },
    ],
    ids=range(4),
)
def test_timings_that_a_user_has_win(tmp_path, files):
    assert takes(tmp_path, {"p/a.mp4": ""} | files)["p/a"].words == (("très", 0.2, 0.5), ("bien", 0.5, 0.9))


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.floats(0, 0.5), st.floats(0.1, 0.6)), min_size=2, max_size=12),
    st.integers(1, 6),
    st.sampled_from([25, 29.97]),
)
def test_a_window_holds_its_words_and_no_part_of_a_neighbour(pauses_and_lengths, size, fps):
    spans = np.cumsum(pauses_and_lengths).reshape(-1, 2)
    found = list(windows(spans.tolist(), size, fps, int(spans[-1, 1] * fps) + 1))
    assert [window.first_word for window in found] == list(range(len(spans) - size + 1))
    for first, offset, count in found:
        start_s, end_s = offset / fps + 1e-6, (offset + count) / fps - 1e-6
        assert (
            start_s <= spans[first, 0] + 1 / fps + 1e-5,
            end_s >= spans[first + size - 1, 1] - 1 / fps - 1e-5,
        ) == (True, True)
        assert (spans[:first, 1] <= start_s).all()
        assert (spans[first + size :, 0] >= end_s).all()


def test_a_textgrid_of_sentences_gives_text_to_align(tmp_path):
    take = takes(tmp_path, {"p/a.mp4": "", "p/a.TextGrid": TEXTGRID.replace("très", "ça va")})["p/a"]
    assert (take.text, take.words) == ("ça va bien", ())


def test_sound_cut_at_other_places_than_the_video_is_not_trusted(data, tmp_path):
    tone = (3000 * np.sin(np.arange(12_800) / 3)).astype(np.int16)
    for subject, with_sound in ("001", True), ("008", False):
        write_dv(tmp_path / f"in/{subject}_1_1.avi", data / "grid/s2/swwp2s.mpg", tone, with_sound)
        for sentence in 1, 2:
            write_wav(tmp_path / f"in/{subject}_1_1_{sentence}.wav", np.zeros(3200, np.int16))
    assert "008_1_1.avi: its sound and video are cut" in build(
        tmp_path / "in", tmp_path / "out", "--protocol", "xm2vts"
    )
    loudest = clips_of(tmp_path / "out")["001/001_1_1"].audio[-2000:].max()
    assert loudest == pytest.approx(3000 / 2**0.5, abs=50)  # The video's own tone, spread over two channels.


def test_the_lausanne_roles():
    speakers = load_protocol("xm2vts").speakers
    assert [len(speakers[split]) for split in ("train", "val", "test")] == [200, 25, 70]
    assert "161" in speakers["test"]


def test_a_pattern_of_ones_own(tmp_path):
    names = ["S8/v2-2.AVI", "S8/v2-1.avi", "S8/v2-3.avi", "S8/v3-2.avi", "other.avi"]
    found = read_corpus(
        tree(tmp_path, dict.fromkeys(names, "")), xm2vts_named("S<subject>/v<session>-<sentence>")
    ).takes
    assert [
        (take.id, len(take.text.split()), len(take.later_videos)) for take in found if not take.rejection
    ] == [("008/008_2", 20, 1), ("008/008_3", 10, 0)]
    assert sum(bool(take.rejection) for take in found) == 2
    with pytest.raises(AvirError, match="must have <subject>"):
        read_corpus(tmp_path, xm2vts_named("<speaker>_<shot>"))


@needs_aligner
def test_an_xm2vts_tree_gives_its_windows(data, tmp_path):
    source, truth = tmp_path / "in", {}
    samples, truth["001/001_1_1"] = spoken(data, "jackson", PHRASE)
    write_dv(source / "cd1/001_1_1.avi", data / "grid-720/s4/bbilzs.mpg", samples)
    (first, early), (second, late) = (spoken(data, "george", PHRASE[start : start + 10]) for start in (0, 10))
    truth["161/161_1_2"] = early + [(a + len(first) / 16000, b + len(first) / 16000) for a, b in late]
    for sentence, part in (1, first), (2, second):
        write_dv(source / f"161_1_2_{sentence}.avi", data / "grid/s3/sbia1a.mpg", part, with_sound=False)
        write_wav(source / f"161_1_2_{sentence}.wav", part[:-1000])
    for subject in "003", "999":
        write_dv(source / f"{subject}_1_1.avi", data / "grid/s2/swwp2s.mpg", samples[:6400])
    with av.open(source / "003_1_1.avi") as container:
        assert next(container.decode(video=0)).interlaced_frame

    output = build(source, tmp_path / "out", "--protocol", "xm2vts", "--crop", "lipnet", "--grey")
    assert "no split for speaker 999" in output
    dataset, wholes = open_dataset(tmp_path / "out"), clips_of(tmp_path / "out")
    assert [clip.id for clip in dataset["XMTr"]] == ["003/003_1_1"]
    for name, spans in truth.items():
        whole = wholes[name]
        assert all(
            a < (word.start_s + word.end_s) / 2 < b for word, (a, b) in zip(whole.words, spans, strict=True)
        )
        for size in 6, 10, 15, 20:
            cut = list(dataset[f"XMTe{size}"].where(speaker=whole.speaker))
            texts = [
                " ".join(DIGITS[int(digit)] for digit in PHRASE[at : at + size]) for at in range(21 - size)
            ]
            assert [window.text for window in cut] == texts
        window = dataset["XMTe6"].where(speaker=whole.speaker)[7]
        offset = round((whole.words[8].start_s - window.words[1].start_s) * 25)
        np.testing.assert_array_equal(window.rgb, whole.rgb[offset : offset + window.frame_count])
        np.testing.assert_array_equal(window.audio, whole.audio[640 * offset :][: 640 * window.frame_count])
    stored = sum(path.stat().st_size for path in (tmp_path / "out/shards").iterdir())
    assert stored < 2 * sum(clip.rgb.nbytes + clip.audio.nbytes for clip in wholes.values())


LONG_TEXTGRID = """File type = "ooTextFile"
Object class = "TextGrid"

xmin = 0
xmax = 1
tiers? <exists>
size = 2
item []:
    item [1]:
        class = "TextTier"
        name = "notes"
        xmin = 0
        xmax = 1
        points: size = 1
        points [1]:
            number = 0.5
            mark = "a ""cough"" [2] ! 7"
    item [2]:
        class = "IntervalTier"
        name = "words"
        xmin = 0
        xmax = 1
        intervals: size = 2
        intervals [1]:
            xmin = 5e-05
            xmax = 0.5
            text = "one"
        intervals [2]:
            xmin = 0.5
            xmax = 1
            text = "two"
"""


def test_a_textgrid_may_have_exponents_and_point_tiers(tmp_path):
    take = takes(tmp_path, {"p/a.mp4": "", "p/a.TextGrid": LONG_TEXTGRID})["p/a"]
    assert take.words == (("one", 5e-05, 0.5), ("two", 0.5, 1))


@pytest.mark.parametrize("whole", [TEXTGRID, LONG_TEXTGRID], ids=["short form", "long form"])
def test_a_textgrid_cut_anywhere_is_refused(tmp_path, whole):
    for length in range(len(whole.rstrip())):
        (tmp_path / "a.TextGrid").write_text(whole[:length], "utf-8")
        with pytest.raises(ValueError, match="TextGrid"):
            read_timings(tmp_path / "a.TextGrid")


@pytest.mark.parametrize("name", ["001_1_{}.avi", "001_1_1_{}.avi"])
def test_the_second_xm2vts_reading_may_be_sentences_4_and_5(tmp_path, name):
    found = read_corpus(
        tree(tmp_path, {name.format(number): "" for number in range(1, 7)}), xm2vts_named(PATTERN)
    )
    readings = {
        take.id: [path.name for path in (take.rgb, *take.later_videos)]
        for take in found.takes
        if not take.rejection
    }
    assert readings == {
        "001/001_1_1": [name.format(1), name.format(2)],
        "001/001_1_2": [name.format(4), name.format(5)],
    }


@needs_aligner
def test_a_texts_edges_take_neither_its_neighbours_nor_the_noise(data):
    samples, recogniser = sound(data / "grid/s3/sbia1a.mpg"), recogniser_for(())
    whole = align(recogniser, samples, "set blue in a one again")
    part = align(recogniser, samples, "blue in a one", before="set", after="again")
    assert part[-1].end_s == pytest.approx(whole[4].end_s, abs=0.04)
    noisy = np.int16(samples / 2 + np.random.default_rng(0).normal(0, samples.std() / 30, len(samples)))
    words = align(recogniser, noisy, "set blue in a one again")
    assert words[0].start_s > whole[0].start_s - 0.05
    assert words[-1].end_s < whole[-1].end_s + 0.05
