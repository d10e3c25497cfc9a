import gzip
import json
import shutil

import pytest
from msgspec.structs import replace

import avir_prep
from avir_prep.corpus.records import TakeRecord, read_record, write_record
from avir_prep.pipelines.resources import find_protocol
from avir_prep.sources import read_corpus
from avir_protocols.languages import guess_languages
from avir_protocols.script import Prompt, load_script
from avir_protocols.words import spoken_words
from helpers import prep

TEXTS = {
    "de": "Gleis 7 um 8 Uhr",
    "ja": "7時に会いましょう。",
    "ar": "القطار رقم \N{ARABIC-INDIC DIGIT SEVEN}",
    "th": "น้ำ 2 แก้ว",
}
SPOKEN = {
    "de": "gleis sieben um acht uhr",
    "ja": "七時に会いましょう",
    "ar": "القطار رقم سبعة",
    "th": "น้ำ สอง แก้ว",
}


@pytest.mark.parametrize(
    ("text", "language", "said"),
    [
        *((TEXTS[language], language, SPOKEN[language]) for language in TEXTS),
        ("3,5 oder 1.000, also 21 %", "de-AT", "drei komma fünf oder eintausend also einundzwanzig %"),
        ("Am 3. Mai 1984 um 8:30, Gate B2", "de", "am 3 mai 1984 um 8:30 gate b2"),
        ("L'an 2020, 07", "fr", "l'an deux mille vingt zéro sept"),
        ("2 500 euros", "fr", "deux mille cinq cents euros"),
        ("10 000 oder 25 500", "de", "zehntausend oder 25 500"),
        ("1,500 y 3.5", "es-MX", "mil quinientos y tres punto cinco"),
        ("Gleis 7 & 50%", "und", "gleis 7 & 50 %"),
        ("我有3个", "zh", "我有3个"),
        ("IŞIK İKİ", "tr", "ışık iki"),  # noqa: RUF001
    ],
)
def test_numerals_are_spelled_in_their_language_or_left_alone(text, language, said):
    assert spoken_words(text, language) == said.split()


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["Gleis 7 um 8 Uhr", "7 8 9", "we were all there at 7"], ["und", "und", "en"]),
        (
            ["bin blue at f 2 now", "7 8 9", "Ask Siobhan about the colour at 7", "Gleis 7"],
            ["en", "en", "en", "und"],
        ),
        (["Le train part à 7 heures"], ["und"]),
        (["El tren sale a las 8"], ["und"]),
        (["7時に"], ["und"]),
        (["3.5"], ["en"]),
        (["Un million de dollars, page 7"], ["und"]),
        (["Gleis 7 um 8 Uhr", "Also die Band war in 7 Bars"], ["und", "und"]),
        (["Hey Siri 7", "Alexa 7", "favourite colour 7", "organise centre 7"], ["en"] * 4),
    ],
)
def test_unnamed_text_is_english_only_if_it_looks_so(texts, expected):
    assert [
        guess_languages(texts + 3 * ["set white with p 2 soon"] * (expected[0] == "en"))[text]
        for text in texts
    ] == expected


def test_a_script_spells_in_its_language(tmp_path):
    for heading, said in ("# language: DE\n", SPOKEN["de"]), ("", "gleis 7 um 8 uhr"):
        (tmp_path / "script.txt").write_text(f"{heading}{TEXTS['de']}\n")
        assert load_script(str(tmp_path / "script.txt")).prompts()[0].say == said
    assert "does not look English" in prep("check-script", tmp_path / "script.txt")


def test_a_corpus_that_was_recorded_with_english_numerals_is_mended(recorded_corpus, tmp_path):
    corpus = shutil.copytree(recorded_corpus, tmp_path / "corpus")
    for path in corpus.glob("takes/*/*/*/*/take.json"):
        record = read_record(path, TakeRecord)
        prompt = Prompt(record.prompt.id, record.prompt.set, TEXTS["de"], "gleis seven um eight uhr")
        write_record(path, replace(record, prompt=prompt))
    for language, said in ("de", SPOKEN["de"]), (None, "gleis 7 um 8 uhr"):
        take = read_corpus(corpus, find_protocol(None, corpus, language=language)).takes[0]
        assert (take.text, spoken_words(take.text, take.language)) == (TEXTS["de"], said.split())


def test_other_scripts_survive_a_build_and_its_exports(small_corpus, tmp_path):
    lines = ["file,text,language,split"]
    for number, (language, text) in enumerate(TEXTS.items()):
        (tmp_path / f"in/p{number}").mkdir(parents=True)
        shutil.copy(small_corpus / f"p{number}/c0.mp4", tmp_path / f"in/p{number}")
        lines.append(f"p{number}/c0,{text},{language},train")
    (tmp_path / "in/transcripts.csv").write_text("\n".join(lines), "utf-8")
    dataset = avir_prep.build_splits(tmp_path / "in", tmp_path / "out", crop="auto-avsr")
    assert [(clip.text, clip.spoken_text) for clip in dataset.clips] == [
        (TEXTS[own], SPOKEN[own]) for own in TEXTS
    ]
    assert "dictionary" not in dataset.summary
    assert dataset.summary.count("in the language de") == 1
    for name in "kaldi", "auto-avsr", "lhotse":
        avir_prep.export(dataset, tmp_path / name, name)
    assert [
        line.partition(" ")[2] for line in (tmp_path / "kaldi/train/text").read_text("utf-8").splitlines()
    ] == list(SPOKEN.values())
    supervisions = gzip.decompress(
        (tmp_path / "lhotse/train_supervisions.jsonl.gz").read_bytes()
    ).splitlines()
    assert {own["language"]: own["text"] for own in map(json.loads, supervisions)} == TEXTS
    units = dict(
        line.split()[::-1]
        for line in (tmp_path / "auto-avsr/spm/unigram5000_units.txt").read_text("utf-8").splitlines()
    )
    (labels,) = (tmp_path / "auto-avsr/labels").iterdir()
    decoded = (
        "".join(units[own] for own in line.split(",")[3].split()) for line in labels.read_text().splitlines()
    )
    assert [text.replace("▁", " ").strip() for text in decoded] == [text.upper() for text in SPOKEN.values()]


def test_a_spoken_sign_stays_in_a_german_label_and_is_pointed_out(tmp_path):
    (tmp_path / "p.txt").write_text("Das kostet 5 €\nGuten Tag\n", "utf-8")
    output = prep("check-script", tmp_path / "p.txt", "--language", "de")
    assert "das kostet fünf €" in output and "write them out: prompt-01." in output
    recorded = Prompt("a", "a", "Das kostet 5 €", "das kostet fünf", "de")
    assert recorded.text("de") == "Das kostet 5 €"
