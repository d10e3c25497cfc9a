"""A folder with a recorded corpus and one of each thing that is made from it, to withdraw people from."""

import shutil
from functools import cache

import msgspec
import pytest

import avir_prep
from avir_prep.corpus import ledger
from avir_prep.errors import AvirError
from avir_prep.pipelines.withdraw.run import Withdrawal
from helpers import prep

QUICK = {"progress": False, "jobs": 1}


def _quick(lab, source):
    """With the calibration given, no job surveys the faces again."""
    return QUICK | ({"calibration": lab / "kinect.json"} if source == "corpus" else {})


def build_in(lab, source, out, **options):
    return avir_prep.build_splits(lab / source, lab / out, no_align=True, **_quick(lab, source) | options)


def check_in(lab, source, out, **options):
    return avir_prep.check(lab / source, lab / out, no_misread=True, **_quick(lab, source) | options)


def export_in(lab, dataset, out="export", **options):
    return avir_prep.export(lab / dataset, lab / out, "hdf5", **QUICK | options)


def withdraw(lab, name="birch", corpus="corpus", **options):
    return Withdrawal(lab / corpus, name, **options).run()


def unfinished(lab, name="birch", corpus="corpus", **options):
    """What a withdrawal that is not sure of itself says."""
    with pytest.raises(AvirError, match=f"The withdrawal of {name} is not finished") as caught:
        withdraw(lab, name, corpus, **options)
    assert "is withdrawn" not in str(caught.value)
    return str(caught.value)


def traces(root, *needles):
    """The files whose path or bytes hold any."""
    contents = {
        str(p.relative_to(root).as_posix()): p.read_bytes() if p.is_file() else b"" for p in root.rglob("*")
    }
    return [name for name, data in contents.items() if any(n in name or n.encode() in data for n in needles)]


def assert_gone(lab, name="birch", corpus="corpus"):
    assert traces(lab, name) == [f"{corpus}/speakers/{name}.json"]


def move_away(path):
    """Move it to where nothing would look."""
    (path.parent / "far").mkdir(exist_ok=True)
    return path.rename(path.parent / "far" / path.name)


def copy_lab(recorded_corpus, folder, monkeypatch):
    """Fill the folder, with a ledger that says that it was all made there."""
    original = _original(recorded_corpus)
    _use(original, monkeypatch)
    entries = msgspec.json.encode(ledger.read_all())
    shutil.copytree(original, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("ledger"))
    _use(folder, monkeypatch)
    entries = entries.replace(*(msgspec.json.encode(str(path))[1:-1] for path in (original, folder)))
    for product in msgspec.json.decode(entries, type=list[ledger.Product]):
        ledger.save(product)
    return folder


def _use(lab, monkeypatch):
    monkeypatch.setenv("AVIR_HOME", str(lab / "home"))
    monkeypatch.setenv("AVIR_CACHE", str(lab / "cache"))


@cache
def _original(recorded_corpus):
    lab = recorded_corpus.with_name("withdrawal-lab")
    shutil.copytree(recorded_corpus, lab / "corpus")
    (lab / "corpus/decisions.csv").write_text(
        "source,decision\ntakes/birch/even/digits-01/1,accept\ntakes/cedar/even/digits-01/1,accept\n"
    )
    with pytest.MonkeyPatch.context() as patch:
        _use(lab, patch)
        prep("calibrate", lab / "corpus", "--out", lab / "kinect.json", "--jobs", 1)
        build_in(lab, "corpus", "dataset")
        check_in(lab, "corpus", "checks")
        takes = [lab / "corpus/takes" / name / "even/digits-01" for name in ("birch", "cedar")]
        prep("convert", *takes, "--out", lab / "videos", "--jobs", 1)
        build_in(lab, "videos", "converted")
    return lab
