import json

import pytest

from avir_prep.pipelines.options import find_protocol
from avir_prep.sources import read_corpus
from helpers import tree
from long_videos import srt

CUES = [("Hello there.", 1, 2.5), ("Q&A at 3", 3, 4)]
VTT = """WEBVTT

NOTE made by hand

intro
00:01.000 --> 00:02.500 line:0
<v Ann><i>Hello</i> (laughs)
there.

2
00:00:03.000 --> 00:00:04.000
Q&amp;A at 3
"""
ROLLING = """WEBVTT
Kind: captions
Language: en

00:00:01.000 --> 00:00:02.500 align:start position:0%
\x20
Hello<00:00:01.500><c> there.</c>

00:00:02.500 --> 00:00:03.000 align:start position:0%
Hello there.
\x20

00:00:03.000 --> 00:00:04.000 align:start position:0%
Hello there.
Q&amp;A<00:00:03.300><c> at</c><00:00:03.600><c> 3</c>
"""
WHISPER = {
    "language": "en",
    "segments": [{"start": s, "end": e, "text": f" {text}", "id": 0} for text, s, e in CUES],
}


def read(root, files, language=None):
    return read_corpus(
        tree(root, {"p/a.mp4": ""} | files), find_protocol(None, root, language=language)
    ).takes


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.srt", srt(CUES)),
        (
            "A.EN.SRT",
            ("A title\n\n" + srt(CUES[::-1])).replace("\n", "\r\n").replace(",", ".").encode("utf-16"),
        ),
        ("a.srt", srt(CUES).replace("Hello ", '{\\an8}<font color="red">ANN: Hello</font>\n').rstrip()),
        ("a.en.vtt", VTT),
        ("a.en-US.vtt", ROLLING),
        ("a.json", json.dumps(WHISPER)),
    ],
    ids=["srt", "as saved", "markup", "vtt", "rolling", "whisper"],
)
def test_every_form_gives_the_same_utterances(tmp_path, name, content):
    takes = read(tmp_path, {f"p/{name}": content, "p/a.txt": "All of it", "p/a.info.json": "{}"})
    assert [(take.text, take.part.start_s, take.part.end_s) for take in takes] == CUES
    assert [(take.id, take.source, take.rejection) for take in takes] == [
        ("p/a@0001.00", "p/a.mp4", ""),
        ("p/a@0003.00", "p/a.mp4", ""),
    ]


def test_captions_that_stay_up_through_the_next_end_where_it_starts(tmp_path):
    takes = read(tmp_path, {"p/a.srt": srt([(f"line {n}", 2 * n, 2 * n + 4) for n in range(4)])})
    assert [(take.part.end_s, take.rejection) for take in takes] == [(2, ""), (4, ""), (6, ""), (10, "")]


def test_whispers_words_and_language_are_kept(tmp_path):
    words = [{"word": " Gleis", "start": 1.2, "end": 1.5}, {"word": " 7.", "start": 1.5, "end": 2}]
    content = {"language": "de", "segments": [{"start": 1, "end": 2, "text": " Gleis 7.", "words": words}]}
    (take,) = read(tmp_path, {"p/a.json": json.dumps(content)})
    assert (take.language, take.words) == ("de", (("Gleis", 0.2, 0.5), ("7.", 0.5, 1)))


def test_a_translation_is_never_taken_for_the_speech(tmp_path):
    files = {"p/a.en.srt": srt([("one", 1, 2)]), "p/a.de.srt": srt([("eins", 1, 2)])}
    assert "are in de and en; name the language" in read(tmp_path, files)[0].rejection
    assert [take.text for take in read(tmp_path, files, "de")] == ["eins"]
    assert read(tmp_path, files, "fr")[0].rejection


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.srt", srt(CUES).replace("00:00:03,000", "0:3"), "should be like"),
        ("a.vtt", VTT.replace("00:00:03.000", "3 s"), "line 1"),
        ("a.srt", "Hello there.", "no cues"),
        ("a.json", '{"segments": [{"text": "x"}]}', "not as Whisper writes it"),
    ],
)
def test_a_spoilt_file_loses_no_cue_silently(tmp_path, name, content, cause):
    (take,) = read(tmp_path, {f"p/{name}": content})
    assert cause in take.rejection
