"""Each check on a real clip with a known fault, and the command that reports them."""

import csv
import shutil
from dataclasses import replace

import numpy as np
import pytest

from avir_prep.corpus.records import Consent, Speaker
from avir_prep.corpus.store import Store
from avir_prep.quality.rules.words import hear
from avir_prep.quality.thresholds import load_thresholds
from avir_prep.simulate.kinect import Scene, Sensor
from avir_prep.simulate.performance import video_performance
from avir_prep.simulate.takes import write_take
from avir_protocols.errors import ProtocolError
from avir_protocols.script import Prompt
from faults import FAULTS, Clip
from helpers import build, needs_aligner, prep, rows_of, sound, talking, write_video

SENTENCE = "set blue in a one again"


def check(source, out, *arguments):
    prep("check", source, "--out", out, *arguments)
    return table(out / "checks.csv", "source")


def table(path, key):
    with path.open(encoding="utf-8", newline="") as file:
        return {row[key]: row for row in csv.DictReader(file)}


def spans(out):
    with (out / "findings.csv").open(encoding="utf-8", newline="") as file:
        return {(r["id"], r["code"]): (float(r["start_s"]), float(r["end_s"])) for r in csv.DictReader(file)}


@pytest.fixture(scope="module")
def faulty(data, mesh, tmp_path_factory):
    root = tmp_path_factory.mktemp("faults")
    clip, random = Clip.load(data / "grid/s3/sbia1a.mpg", mesh), np.random.default_rng(0)
    clip.write(root / "in/p/clean.mp4")
    for name, (fault, _) in FAULTS.items():
        fault(clip, random).write(root / f"in/p/{name}.mp4")
    (root / "in/thresholds.toml").write_text("studio = true")
    return root, check(root / "in", root / "checks")


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_named(faulty, name):
    row = faulty[1][f"p/{name}.mp4"]
    assert FAULTS[name][1] in row["findings"].split(";")
    assert row["advice"]
    if name not in ("no face", "a mask", "fingers", "grey or black frames", "too bright"):
        assert row["verdict"] == "warn"


def test_the_build_agrees_with_the_check_and_tracks_nothing_again(faulty):
    root, checks = faulty
    assert (checks["p/clean.mp4"]["verdict"], checks["p/no face.mp4"]["verdict"]) == ("pass", "fail")
    usable = sum(row["verdict"] != "fail" for row in checks.values())
    assert f"Landmarks for {usable} came from the cache" in build(root / "in", root / "dataset")
    for source, row in rows_of(root / "dataset").items():
        assert (row["status"] == "rejected") == (checks[source]["verdict"] == "fail")
        if row["status"] == "built":
            findings = (
                row["findings"].removesuffix("source").strip(";") if row["copy_of"] else row["findings"]
            )
            assert findings == checks[source]["findings"]
            assert bool(row["warnings"]) == bool(row["findings"])


def test_a_studios_limits_are_only_measurements_for_other_footage(faulty, tmp_path):
    (tmp_path / "usual.toml").write_text("studio = false")
    rows = check(faulty[0] / "in", tmp_path / "out", "--thresholds", tmp_path / "usual.toml")
    measures = {
        "head turned": "turn_degrees",
        "head tilted": "tilt_degrees",
        "head moving": "head_motion",
        "off centre": "off_centre",
        "face small": "eye_distance_px",
        "speech cut off": "edge_drop_db",
    }
    for name, measure in measures.items():
        row, usual = rows[f"p/{name}.mp4"], float(rows["p/clean.mp4"][measure])
        assert row["verdict"] == "pass"
        assert abs(float(row[measure]) - usual) > 0.4 * usual
    assert not any("record it again" in row["advice"].lower() for row in rows.values())


def test_other_faces_and_voices_pass(data, tmp_path):
    (tmp_path / "in").mkdir()
    for name in "thin-lips", "beard-glasses", "looking-down", "lrs3-frontal", "lrw-2", "studio-dark-skin":
        shutil.copy(data / f"found/one/{name}.mp4", tmp_path / "in")
    assert {row["findings"] for row in check(tmp_path / "in", tmp_path / "out").values()} == {""}


def test_darker_skin_under_the_same_light_changes_no_verdict(data, mesh, tmp_path):
    def darkened(picture):
        is_skin = picture[..., :1] > picture[..., 2:]  # The backdrop is blue.
        return np.where(is_skin, picture // 4, picture)

    Clip.load(data / "grid/s22/lbbc2a.mpg", mesh).throughout(darkened).write(tmp_path / "in/p/a.mp4")
    (tmp_path / "in/thresholds.toml").write_text("studio = true")
    row = check(tmp_path / "in", tmp_path / "out")["p/a.mp4"]
    assert (float(row["brightness"]) < 45, row["findings"]) == (True, "")


@pytest.mark.slow
def test_a_small_shift_of_the_sound_is_found_over_a_sitting(data, mesh, tmp_path):
    for video in sorted(data.glob("grid-more/s33/*.mpg")):
        clip = Clip.load(video, mesh)
        for frames in -2, 0:
            shifted = replace(clip, audio=np.roll(clip.audio, 640 * frames))
            shifted.write(tmp_path / f"in/p/{frames}/{video.stem}.mp4")
    for source, row in check(tmp_path / "in", tmp_path / "out").items():
        frames = int(source.split("/")[1])
        assert float(row["sound_lag_s"]) == pytest.approx(frames / 25, abs=0.03)
        assert ("out_of_step" in row["findings"]) == bool(frames)


def test_corrupt_openings_are_found_to_their_end_and_fingertips_too(data, tmp_path):
    shutil.copytree(data / "grid-damaged/s1", tmp_path / "in/s1")
    shutil.copy(data / "awkward/eat.mkv", tmp_path / "in/s1")
    check(tmp_path / "in", tmp_path / "out", "--no-misread")
    found = spans(tmp_path / "out")
    openings = {name: span for (name, code), span in found.items() if code == "grey_frames"}
    assert openings.pop("s1/pbio7a") == (0, 2.88)
    assert list(openings.values()) == [(0, 0.48)] * 5
    assert found["s1/eat", "covered_mouth"] == pytest.approx((0.6, 1), abs=0.2)


@needs_aligner
@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("set blue in a one again", None),
        ("set blue in a six again", '"one" for "six"'),
        ("set blue in a again", 'an extra "one"'),
        ("set blue green in a one again", 'no "green"'),
    ],
)
def test_a_misreading_names_the_word(data, text, named):
    findings = hear(sound(data / "grid/s3/sbia1a.mpg"), text, (), load_thresholds()).findings
    assert [finding.fact for finding in findings] == ([f"it sounds misread: {named}"] if named else [])


@needs_aligner
def test_a_bang_does_not_make_silence_of_quiet_speech(data):
    quiet = sound(data / "grid/s3/sbia1a.mpg") // 40
    bang = np.random.default_rng(0).normal(0, 8000, 800).astype(np.int16)
    heard = hear(np.concatenate([quiet, bang, quiet[:4000]]), SENTENCE, (), load_thresholds())
    assert " ".join(word.word for word in heard.words) == SENTENCE
    assert not any('no "' in finding.fact for finding in heard.findings)


@needs_aligner
def test_the_build_looks_for_misreads_only_where_it_aligns(data, tmp_path):
    (tmp_path / "in/p").mkdir(parents=True)
    for name in "aligned", "given":
        shutil.copy(data / "grid/s3/sbia1a.mpg", tmp_path / f"in/p/{name}.mpg")
    (tmp_path / "in/p/aligned.txt").write_text(SENTENCE.replace("one", "six"))
    (tmp_path / "in/p/given.align").write_text(
        (data / "grid/s3/sbia1a.align").read_text().replace("one", "six")
    )
    build(tmp_path / "in", tmp_path / "dataset")
    assert ["misread" in row["findings"] for row in rows_of(tmp_path / "dataset").values()] == [True, False]
    assert [row["findings"] for row in check(tmp_path / "in", tmp_path / "out").values()] == ["misread"] * 2


@pytest.mark.slow
def test_dimness_is_no_fault_in_the_dim_condition_and_a_near_face_saturates(data, tmp_path):
    store, shown = (
        Store.for_recording(tmp_path / "in", simulated=True),
        video_performance(data / "grid/s3/sbia1a.mpg"),
    )
    sensor = replace(Sensor(), colour=Sensor().colour.scaled(0.5))
    store.enrol(Speaker("p", Consent(True)))
    for light, name, distance in ("low", "a-01", 620), ("black", "a-01", 620), ("even", "near", 200):
        write_take(
            store,
            "p",
            light,
            Prompt(name, "a", SENTENCE, SENTENCE),
            Scene(shown.size, distance, sensor),
            shown,
        )
    rows = check(store.root, tmp_path / "out")
    assert rows["takes/p/low/a-01/1"]["verdict"] == "pass"
    assert {"too_dark", "low_rate"} <= set(rows["takes/p/black/a-01/1"]["findings"].split(";"))
    assert rows["takes/p/black/a-01/1"]["verdict"] == "warn"
    assert "ir_saturated" in rows["takes/p/even/near/1"]["findings"]


def test_a_corpus_may_have_its_own_thresholds(tmp_path):
    write_video(tmp_path / "in/p/a.mp4", talking(12))
    assert check(tmp_path / "in", tmp_path / "out")["p/a.mp4"]["verdict"] == "pass"
    (tmp_path / "in/thresholds.toml").write_text("least_eye_distance_px = 200\nstudio = true")
    assert check(tmp_path / "in", tmp_path / "out")["p/a.mp4"]["findings"] == "face_small"
    assert "eye corners are only" in build(tmp_path / "in", tmp_path / "dataset")
    for text, message in ('ignore = ["blurry"]', "not a code"), ("least_snr = 3", "no setting"):
        (tmp_path / "in/thresholds.toml").write_text(text)
        with pytest.raises(ProtocolError, match=message):
            load_thresholds(tmp_path / "in")


def test_check_replaces_no_foreign_report(small_corpus, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    assert "left alone" in prep("check", small_corpus, "--out", tmp_path, status=1)
    assert (tmp_path / "report.html").read_text() == "mine"
