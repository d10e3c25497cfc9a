import json

import pytest

from avir_prep.corpus.decision import Decision
from avir_prep.corpus.decisions import Decisions
from avir_prep.pipelines.resources import find_protocol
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
WHISPER_CPP = {
    "transcription": [
        {"offsets": {"from": int(1000 * s), "to": int(1000 * e)}, "text": t} for t, s, e in CUES
    ]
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
        ("a.json", json.dumps(WHISPER_CPP)),
        ("a.mp4.English.cc.srt", srt([(f"Zoë: {text}", *span) for text, *span in CUES])),
    ],
    ids=["srt", "as saved", "markup", "vtt", "rolling", "whisper", "whisper.cpp", "tags and names"],
)
def test_every_form_gives_the_same_utterances(tmp_path, name, content):
    takes = read(
        tmp_path, {f"p/{name}": content, "p/a.txt": "All of it", "p/a.info.json": '{"segments": [1]}'}
    )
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


@pytest.mark.parametrize(
    ("text", "pieces", "words"),
    [
        ("An e-mail, 3.5", [" An", " e", "-mail,", " 3", ".5"], ["An", "e-mail,", "3.5"]),
        ("An e-mail", ["An", "e-mail"], ["An", "e-mail"]),
        ("会いましょう", ["会", "いま", "しょう"], ["会いましょう"]),
        ("A correction", [" A", " collection"], []),
    ],
)
def test_whispers_pieces_never_change_the_text(tmp_path, text, pieces, words):
    timed = [
        {"word": piece, "start": n, "end": n + 1, "score": float("nan")} for n, piece in enumerate(pieces)
    ]
    content = {"segments": [{"start": 0, "end": 5, "text": text, "words": timed}]}
    (take,) = read(tmp_path, {"p/a.json": json.dumps(content)})
    assert [word.word for word in take.words] == words
    assert not words or take.words[-1].end_s == len(pieces)


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("Jane Smith: Hello.", "Hello."),
        ("SPEAKER 1: Hello.", "Hello."),
        ("JOSÉ: Hello.", "Hello."),
        ("MAN (O.S.): Hello.", "Hello."),
        ("Remember: be kind.", "Remember: be kind."),
        ("Die Frage: warum?", "Die Frage: warum?"),
        ("Well. - I think - yes.", "Well. - I think - yes."),
        ("JOHN: Hi.\nMARY: Hello.", None),
        ("JOHN: Hi. MARY: Hello.", None),
        ("- Hi. - Hello.", None),
    ],
)
def test_names_are_no_speech_and_two_voices_are_no_clip(tmp_path, written, said):
    cues = [(written, 1, 2), ("the man and die Frau", 3, 4), ("Yes.", 5, 6)]
    take = read(tmp_path, {"p/a.srt": srt(cues)})[0]
    assert (take.text, take.rejection) == (said, "") if said else "2 speakers" in take.rejection


def test_the_language_comes_from_whichever_file_states_it(tmp_path):
    heard = json.dumps({"language": "german", "segments": [{"start": 1, "end": 2, "text": "ein"}]})
    cases = [
        ({"p/a.json": heard, "p/a.en.srt": srt([("one", 1, 2)])}, "ein"),
        ({"p/a.json": heard, "p/a.srt": srt([("eins", 1, 2)])}, "eins"),
        ({"p/a.ger.srt": srt([("7", 1, 2)]), "p/a.en.forced.srt": srt([("one", 1, 2)])}, "7"),
        ({"p/a.vtt": "WEBVTT\nLanguage: de\n\n00:01.000 --> 00:02.000\n7\n"}, "7"),
    ]
    for number, (files, text) in enumerate(cases):
        assert [(take.text, take.language) for take in read(tmp_path / str(number), files)] == [(text, "de")]


def test_unused_subtitles_and_overruled_text_are_named(tmp_path):
    files = {"p/a.mp4": "", "p/a.srt": srt(CUES), "p/a.txt": "Other words", "p/b.srt": srt(CUES)}
    notes = " ".join(read_corpus(tree(tmp_path, files)).notes)
    assert "1 subtitle file, as p/b.srt" in notes
    assert "different text of 1 video" in notes


def test_a_decision_follows_its_cue_or_is_named(tmp_path):
    first, _ = read(tmp_path, {"p/a.srt": srt(CUES)})
    Decisions(tmp_path).change({first: Decision("reject")})
    takes = read(tmp_path, {"p/a.srt": srt([("Oh.", 0.7, 1.1), ("Hello there.", 1.2, 2.5)])})
    assert [take.decision for take in takes] == ["", "reject"]
    takes = read(tmp_path, {"p/a.srt": srt([("Hello there.", 2, 3)])})
    (note,) = Decisions(tmp_path).match_parts(takes)
    assert "p/a.mp4@0001.00" in note
    assert "was not applied" in note
