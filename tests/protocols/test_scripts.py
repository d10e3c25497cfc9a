import pytest

from avir_prep.corpus.scripts import read_script
from avir_protocols.errors import ProtocolError
from avir_protocols.script import load_script
from avir_protocols.script_audit import audit
from avir_protocols.words import grouped_for_reading
from helpers import prep


@pytest.mark.parametrize(
    ("name", "takes"), [("avir", 150), ("avir-thesis", 150), ("xm2vts", 2), ("isolated-digits", 100)]
)
def test_shipped_scripts_have_their_sizes_and_distinct_ids(name, takes):
    script = load_script(name)
    assert audit(script).takes == takes
    assert len({prompt.id for prompt in script.prompts()}) * len(script.lighting) == takes


def test_check_script_finds_the_faults_of_the_thesis():
    output = prep("check-script", "avir-thesis")
    assert "digits lacks zero" in output
    assert "digits-02 = digits-11; digits-04 = digits-13" in output
    assert "81 of 100" in output


def test_the_default_replaces_only_the_repeats_and_covers_every_pair():
    new, old = load_script("avir"), load_script("avir-thesis")
    changed = [a.id for a, b in zip(new.prompts(), old.prompts(), strict=True) if a != b]
    assert changed == [f"digits-{number}" for number in range(11, 16)]
    assert (audit(new).missing_pairs, audit(new).duplicates) == ([], [])
    says = {prompt.show: prompt.say for prompt in new.prompts()}
    assert says["CD player"] == "c d player"
    assert says["Lay green by C 1 now"] == "lay green by c one now"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_text_file_is_a_script(tmp_path, encoding):
    (tmp_path / "mine.txt").write_bytes("# Mine\r\nA café, please!\r\n\r\n  Room 101 \r\n".encode(encoding))
    script = load_script(str(tmp_path / "mine.txt"))
    assert [(p.show, p.say) for p in script.prompts()] == [
        ("A café, please!", "a café please"),
        ("Room 101", "room 101"),
    ]
    assert audit(script).numerals == ["prompt-02"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.toml", '[[sets]]\nid = "a"\nprompts = ["x", 7]', "sets number 1, prompts number 2: put quotes"),
        ("a.toml", '[[sets]]\nid = "a"\nprompts = [{show = "x", sai = "y"}]', "no setting `sai`"),
        ("a.toml", '[[sets]]\nid = "../a"\nprompts = ["x"]', "sets number 1: the set id '../a' must be"),
        ("a.toml", '[[sets]]\nid = "a"\nprompts = ["x"]\n[[sets]]\nid = "A"\nprompts = ["y"]', "used twice"),
        ("a.toml", '[[sets]]\nid = "a"\nprompts = ["x]', "line 3|end of document"),
        ("a.toml", "repetitions = 2", "`sets` is missing"),
        ("a.txt", "one\n???\n", "line 2: .* has no words"),
        ("a.txt", "\n", "no prompts"),
        ("a.txt", "x\n" * 6000, "more than 5000"),
    ],
    ids=range(9),
)
def test_a_mistake_names_the_file_the_place_and_the_mend(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(ProtocolError, match=f"{name}.*({message})"):
        load_script(str(tmp_path / name))


def test_only_digit_strings_are_grouped():
    assert grouped_for_reading("1 2 3 4 5 6 7") == ["1 2 3 4 5", "6 7"]
    assert grouped_for_reading("Set red at N 6 now") == ["Set red at N 6 now"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "id;set;text;note\ns1;Sätze;Ich habe 21 Äpfel, sagt er;leise\n".encode("cp1252")),
        ("a.txt", "Liste\n\nID\tSet\tText\ns1\tSätze\tIch habe 21 Äpfel, sagt er\n".encode("utf-16")),
    ],
)
def test_check_script_shows_a_spreadsheets_labels_and_only_what_applies(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    output = prep("check-script", tmp_path / name, "--language", "de")
    assert "s1  Ich habe 21 Äpfel, sagt er  ->  ich habe einundzwanzig äpfel sagt er" in output
    assert "1 prompt " in output
    assert "Digit pairs" not in output


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            "id,sentence,category\na,Ruf an,call\nb,Schreib,text\n",
            [("prompt", "Ruf an"), ("prompt", "Schreib")],
        ),
        ("Prompt\ncall\ntext\nprompt\n", [("prompt", "call"), ("prompt", "text"), ("prompt", "prompt")]),
        ("Text\nJa, gern\n", [("prompt", "Ja, gern")]),
        ("set;text\nA;eins\n;zwei\nB;drei\n", [("A", "eins"), ("A", "zwei"), ("B", "drei")]),
    ],
)
def test_a_spreadsheets_prompts_are_all_read_from_the_right_column(tmp_path, content, expected):
    (tmp_path / "a.csv").write_text(content)
    assert [(own.set, own.show) for own in read_script(str(tmp_path / "a.csv")).prompts()] == expected
    (tmp_path / "a.csv").write_text("Prompt,Sentence\n1,Ruf an\n")
    assert "Call the one to be read aloud text" in prep("check-script", tmp_path / "a.csv", status=1)
