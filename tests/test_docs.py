"""The manual's examples run, each page's in order, in a folder with the small inputs that they name."""

import os
import re
import shlex
import shutil
import subprocess
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path

import cv2
import pytest
from openpyxl import Workbook

import avir_prep
from avir_prep.simulate.kinect import Scene
from avir_prep.simulate.performance import drawn_performance
from avir_prep.simulate.takes import samples
from helpers import build, prep, prep_command, talking, tree
from studio import wait_for
from xef_writer import events_of, write_xef

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLES = [
    code for page in PAGES for code in re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S)
]
COMMANDS = {
    page.name: found
    for page in PAGES
    if (found := re.findall(r"^    (avir-(?:prep|collect) .*?)(?: +#.*)?$", page.read_text("utf-8"), re.M))
}
# For want of a sensor and of time.
ADDED = {
    "record": "--device simulated",
    "doctor": "--device simulated",
    "rehearse": "--takes 1 --seconds 1.2",
    "train-ir": "--frames 20",
    "train": "--epochs 1",
    "compare": "--epochs 1",
}


@pytest.fixture(scope="module")
def inputs(small_corpus, recorded_corpus):
    """For each name, what puts it in place."""

    def copy_of(source):
        return lambda path: shutil.copytree(source, path)

    def renamed(names):
        def place(path):
            for number, name in enumerate(names):
                (path / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(small_corpus / f"p{number}/c0.mp4", path / name)

        return place

    def xef(path):
        shown = drawn_performance(0.1)
        events = events_of(samples(Scene(shown.size, 620), shown, "even"))
        write_xef(path if path.suffix else path / "take.xef", events)

    def pictures(path):
        encoded = (cv2.imencode(".png", picture[..., ::-1])[1].tobytes() for picture in talking(5))
        tree(path, {f"p/a/{number}.png": content for number, content in enumerate(encoded)})

    def lecture(path):
        shutil.copy(small_corpus / "p0/c0.mp4", path)
        path.with_suffix(".srt").write_text("1\n00:00:00,200 --> 00:00:00,800\none\n")

    def lrs3(path):
        names = "trainval/a/50001", "test/b/00001"
        renamed([f"{name}.mp4" for name in names])(path)
        tree(path, {f"{name}.txt": "Text:  ONE TWO\nConf:  4\n" for name in names})

    def recurring_words(path):
        source = shutil.copytree(small_corpus, path.with_name("recurring"))
        for timings in source.glob("*/*.align"):
            timings.write_text("0 5000 sil\n5000 12500 one\n12500 20000 two\n")
        build(source, path)

    def workbook(path):
        book = Workbook()
        for row in ["id", "text"], ["s1", "Grüße aus Köln"]:
            book.active.append(row)
        book.save(path)

    return {
        "lecture.mp4": lecture,
        "lectures": lambda path: lecture(tree(path, {"s01/week-1.srt": ""}) / "s01/week-1.mp4"),
        "prompts.xlsx": workbook,
        "prompts.csv": lambda path: path.write_text("text\nGrüße aus Köln\n", "utf-8"),
        **dict.fromkeys(
            ["talk.mp4", "reply.mp4"], lambda path: shutil.copy(small_corpus / "p0/c0.mp4", path)
        ),
        **dict.fromkeys(["room-1", "room-2"], copy_of(recorded_corpus)),
        "pictures": pictures,
        "CREMA-D": renamed(["1001_DFA_ANG_XX.mp4", "1002_DFA_ANG_XX.mp4"]),
        "LRS3": lrs3,
        "grid-dataset": recurring_words,
        "videos": copy_of(small_corpus),
        "corpus": copy_of(recorded_corpus),
        "backup": lambda path: shutil.copytree(path.with_name("corpus"), path),
        "dataset": lambda path: build(recorded_corpus, path, "--no-align"),
        "GRID": renamed(["s1/bbaf2n.mp4", "s3/sbia1a.mp4"]),
        "XM2VTS": renamed(["001_1_1.mp4", "003_1_1.mp4"]),
        "recordings": xef,
        "take.xef": xef,
    }


def close_once_open(arguments, folder):
    """A window runs until it is closed, which a signal does as its own button would."""
    import psutil

    with psutil.Popen(
        prep_command(*arguments, program="avir_collect"), cwd=folder, stdout=subprocess.PIPE
    ) as process:

        def handles_the_signal():
            caught = re.search(r"SigCgt:\s*(\w+)", Path(f"/proc/{process.pid}/status").read_text())[1]
            return process.poll() is not None or int(caught, 16) & 1 << 14

        wait_for(handles_the_signal, seconds=60)
        process.terminate()
        assert process.wait(30) == 0


@pytest.mark.skipif(not Path("/proc/self").exists() or os.name == "nt", reason="needs Linux")
@pytest.mark.parametrize("page", COMMANDS)
@pytest.mark.slow
def test_commands_run(page, inputs, tmp_path):
    for command in COMMANDS[page]:
        program, *arguments = shlex.split(command.replace("s07", "birch"))
        if "--scheduler" in arguments or ("baseline" in arguments and not find_spec("torch")):
            continue  # test_cluster.py has the scheduler.
        for before, name in pairwise(arguments):
            if name in inputs and before != "--out" and not (tmp_path / name).exists():
                inputs[name](tmp_path / name)
        arguments += " ".join(ADDED.get(word, "") for word in arguments[:2]).split()
        if arguments[0] in ("record", "review"):
            close_once_open(arguments, tmp_path)
        else:
            # Beside other tests, the doctor may rightly find this machine too busy.
            status = (0, 1) if arguments[0] == "doctor" else 0
            prep(*arguments, program=program.replace("-", "_"), cwd=tmp_path, input="y\n", status=status)


@pytest.mark.parametrize("code", EXAMPLES, ids=range(len(EXAMPLES)))
def test_python_examples_run(code, small_corpus, tmp_path, monkeypatch, capsys):
    shutil.copytree(small_corpus, tmp_path / "videos")
    shutil.copy(small_corpus / "p0/c0.mp4", tmp_path / "talk.mp4")
    (tmp_path / "videos/thresholds.toml").write_text(
        'ignore = ["clipping", "noise"]'
    )  # Their sound is a tone.
    avir_prep.build_splits(tmp_path / "videos", tmp_path / "avir-demo", jobs=1)
    monkeypatch.chdir(tmp_path)
    exec(code, {})
    assert capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
