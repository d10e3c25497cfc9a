"""Paired builds and train-ir, on simulated takes."""

import json
import shutil
from contextlib import nullcontext
from dataclasses import replace

import cv2
import dlib
import msgspec
import numpy as np
import pytest

from avir_landmarks import Calibration
from avir_prep import FrameFlag, open_dataset
from avir_prep.corpus.records import Consent, Speaker
from avir_prep.corpus.store import Store
from avir_prep.errors import Rejected
from avir_prep.runtime.cache import Cache
from avir_prep.simulate.face import APPEARANCES
from avir_prep.simulate.kinect import Camera, Scene, Sensor
from avir_prep.simulate.performance import drawn_performance
from avir_prep.simulate.takes import samples, write_take
from avir_prep.sources import read_corpus
from avir_prep.vision.settings import TrackingSettings
from avir_prep.vision.survey import calibration_of_take
from avir_prep.vision.tracking import TrackedTake
from avir_protocols.script import Prompt
from helpers import assert_same_clips, build, clips_of, prep, rows_of, write_video
from xef_writer import events_of, write_xef

# Not the sensor that the product knows.
FULL_SIZE = Sensor(
    Camera((1920, 1080), 1050, (970, 545), (0.04, -0.05, 0.01), 52, (-0.3, 0.6, -0.9)),
    Camera((512, 424), 361, (247, 199), (0.1, -0.3, 0.12)),
)
SENSOR = replace(FULL_SIZE, colour=FULL_SIZE.colour.scaled(0.5))
DISTANCES = {"p0": 480, "p1": 620, "p2": 780}  # The first is too near to have depth.
SETS = {"even": "digits", "black": "grid", "side": "commands"}


def scene_of(speaker, sensor=SENSOR):
    return Scene((600, 480), DISTANCES[speaker], sensor)


def record(root, lights):
    store = Store.for_recording(root, simulated=True)
    for look, speaker in enumerate(DISTANCES):
        store.enrol(Speaker(speaker, Consent(True)))
        scene, performance = scene_of(speaker), drawn_performance(0.5, APPEARANCES[look])
        for light in lights:
            write_take(store, speaker, light, Prompt("a-01", SETS[light], "1", "one"), scene, performance)
    return root


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return record(tmp_path_factory.mktemp("paired"), SETS)


@pytest.fixture(scope="module")
def dataset(corpus, tmp_path_factory):
    out = tmp_path_factory.mktemp("paired-out")
    assert "9 built, 0 reused, 0 rejected" in build(corpus, out)
    return out


def assert_on_the_mouth(clip, sensor=SENSOR):
    """Both crops are centred within a twentieth of their width of where the drawn mouth really is."""
    mouth = scene_of(clip.speaker, sensor).locate(np.array([[300, 225 + 140 * 0.535]]))
    for stream, camera in ("rgb", sensor.colour), ("ir", sensor.infrared):
        if stream in clip.streams:
            landed = clip.read(stream, "transforms") @ [*camera.project(mouth)[0], 1]
            assert np.abs(landed.mean(0) - (87.5, 71.5)).max() < 9, (clip.id, stream)


def test_both_streams_show_the_same_mouth_at_the_same_times(dataset):
    for clip in clips_of(dataset).values():
        assert (clip.ir.shape, clip.ir.dtype, clip.ir_landmarks.shape) == (
            (15, 144, 176),
            np.uint16,
            (15, 68, 2),
        )
        assert clip.ir.max() > 2000
        assert_on_the_mouth(clip)
        lags = clip.read("rgb", "source_times") - clip.read("ir", "source_times")
        assert np.abs(lags).max() < (0.03 if clip.lighting == "black" else 0.008)
        if clip.lighting == "even":
            assert np.corrcoef(clip.rgb[..., 0].ravel(), clip.visible("ir").ravel())[0, 1] > 0.9


def test_the_better_stream_leads_and_each_frame_says_so(dataset):
    for clip in clips_of(dataset).values():
        leader, follower = ("rgb", "ir") if clip.lighting == "even" else ("ir", "rgb")
        assert (clip.read(follower, "flags") & FrameFlag.TRANSFERRED).all()
        assert not (clip.read(leader, "flags") & FrameFlag.TRANSFERRED).any()


def test_the_twelve_labels_and_the_lighting_filter(dataset):
    opened = open_dataset(dataset)
    assert len(opened.splits) == 15
    ids = {label: [clip.id for clip in opened[label]] for label in opened.splits}
    for task, light in ("D", "even"), ("G", "black"), ("Cm", "side"):
        assert (
            ids[f"AVIR-{task}-i-Te"]
            == ids[f"AVIR-{task}-R-Te"]
            == [c.id for c in opened["test"].where(lighting=light)]
        )
        assert ids[f"AVIR-{task}-i-Tr"] == ids[f"AVIR-{task}-R-Tr"]
        assert (len(ids[f"AVIR-{task}-i-Tr"]), len(ids[f"AVIR-{task}-i-Te"])) == (2, 1)
    with pytest.raises(KeyError, match="black, even, side"):
        opened["test"].where(lighting="dim")


def test_a_rerun_and_cached_landmarks_change_nothing(corpus, dataset, tmp_path):
    assert "0 built, 9 reused" in build(corpus, shutil.copytree(dataset, tmp_path / "again"))
    assert "Landmarks for 9 came from the cache" in build(corpus, tmp_path / "cached", "--compress")
    assert_same_clips(dataset, tmp_path / "cached")


def test_a_corpus_with_nothing_but_black_colour_calibrates_and_builds(tmp_path):
    assert "typical Kinect" not in build(record(tmp_path / "in", ["black"]), tmp_path / "out")
    clips = clips_of(tmp_path / "out")
    assert len(clips) == 3
    for clip in clips.values():
        assert_on_the_mouth(clip)


def test_another_sensors_calibration_is_caught(corpus, dataset, tmp_path):
    good = Calibration.load(dataset / "calibration.json")
    shifted = msgspec.structs.replace(
        good, matrix=(np.array(good.matrix) + np.outer([1, 1], [0, 0, 6])).tolist()
    )
    (tmp_path / "c.json").write_bytes(msgspec.json.encode(shifted))
    assert "does not fit these takes" in build(
        corpus, tmp_path / "out", "--calibration", tmp_path / "c.json", status=1
    )


def test_converted_takes_build_without_depth(corpus, tmp_path):
    assert "9 converted" in prep("convert", corpus, "--out", tmp_path / "videos")
    assert "had no depth" in prep("calibrate", tmp_path / "videos", "--out", tmp_path / "c.json")
    assert "9 built" in build(tmp_path / "videos", tmp_path / "out", "--calibration", tmp_path / "c.json")
    for clip in clips_of(tmp_path / "out").values():
        assert (clip.text, len(clip.audio)) == ("one", 640 * len(clip.ir))
        assert clip.prompt_set == SETS[clip.lighting]
        assert_on_the_mouth(clip)


def test_xef_files_reach_the_avir_labels_through_transcripts(tmp_path):
    events = events_of(samples(scene_of("p1", FULL_SIZE), drawn_performance(0.3), "even"))
    write_xef(tmp_path / "in/a.xef", events)
    write_xef(tmp_path / "in/b.xef", [event for event in events if event[0] == "ir"], closed=False)
    (tmp_path / "in/transcripts.csv").write_text("file,text,speaker,set\na,one,p1,Digits\nb,two,p1,digits\n")
    dying = [
        (name, ticks, bytes(len(data)) if name == "ir" and ticks > 2_400_000 else data)
        for name, ticks, data in events
    ]
    write_xef(tmp_path / "in/c.xef", dying)
    output = build(tmp_path / "in", tmp_path / "out", "--protocol", "avir")
    assert "c.xef: the IR picture is blank" in output and "2 crops are blank" in output
    paired, alone, _ = sorted(clips_of(tmp_path / "out").values(), key=lambda clip: clip.id)
    assert [clip.id for clip in open_dataset(tmp_path / "out")["AVIR-D-i-Tr"]] == ["a"]
    assert (alone.rgb, alone.audio, alone.ir.shape, len(paired.audio)) == (None, None, (9, 144, 176), 4800)
    assert "never closed" in rows_of(tmp_path / "out")["b.xef"]["warnings"]
    for clip in paired, alone:
        assert_on_the_mouth(clip, FULL_SIZE)


def test_real_infrared_faces_give_centred_mouths(data, tmp_path):
    mouths = {
        "hello_lowlight_ir.png": (78, 156),
        "hello_sidelight_ir.png": (74, 152),
        "kinect2_ir_screenshot.jpg": (924, 564),
    }
    for name in mouths:  # The mouths' places are model-labelled.
        write_video(
            tmp_path / "in/p" / name / "ir.mkv", [cv2.imread(data / "nir-faces" / name)] * 2, codec="ffv1"
        )
    build(tmp_path / "in", tmp_path / "out")
    for name, clip in clips_of(tmp_path / "out").items():
        np.testing.assert_allclose(clip.ir_transforms[0] @ [*mouths[name[2:]], 1], (87.5, 71.5), atol=12)


@pytest.mark.slow
def test_train_ir_keeps_to_its_speakers_and_a_build_holds_it_to_that(corpus, tmp_path):
    splits, model = tmp_path / "splits.csv", tmp_path / "ir.dat"
    splits.write_text("speaker,split\np0,train\np1,train\np2,test\n")
    output = prep("train-ir", corpus, "--out", model, "--splits", splits, "--frames", 30)
    assert "predictor is better" in output
    card = json.loads((tmp_path / "ir.dat.json").read_text())
    assert (card["speakers"], card["held_out_speakers"], card["simulated"]) == (["p0", "p1"], ["p2"], True)
    assert card["mouth_error"]["trained"] < 0.06
    assert "p2" not in (tmp_path / "ir-training/training.xml").read_text()
    assert (
        dlib.shape_predictor(str(model))(np.zeros((9, 9), np.uint8), dlib.rectangle(0, 0, 8, 8)).num_parts
        == 68
    )

    build(corpus, tmp_path / "out", "--splits", splits, "--ir-predictor", model)
    assert_on_the_mouth(clips_of(tmp_path / "out")["p2/black/a-01"])
    splits.write_text("speaker,split\np0,test\n")
    assert "trained on p0" in build(
        corpus, tmp_path / "leak", "--splits", splits, "--ir-predictor", model, status=1
    )


def test_pix2pix_pairs_leave_out_repeats_and_ir_labels_export_ir(dataset, tmp_path):
    prep("export", dataset, "--format", "pix2pix", "--out", tmp_path / "pairs", "--split", "test")
    counts = [len(list(tmp_path.glob(f"pairs/test/*{light}*.png"))) for light in ("even", "black")]
    assert counts == [15, 8]
    pair = cv2.imread(min(tmp_path.glob("pairs/test/*black*.png")), cv2.IMREAD_UNCHANGED)
    assert (pair.shape, pair[:, :256].mean() > 150, pair[:, 256:].mean() < 20) == ((256, 512), True, True)
    prep("export", dataset, "--format", "hdf5", "--out", tmp_path / "h5", "--split", "AVIR-G-i-Te")
    assert ",ir,15," in (tmp_path / "h5/manifest.csv").read_text()


def test_a_take_that_the_calibration_misses_by_far_is_rejected(recorded_corpus, model):
    take = read_corpus(recorded_corpus).takes[0]
    fitted = calibration_of_take(take, model)
    far = Calibration.nominal(3 * 640)
    for calibration, outcome in (
        (fitted, nullcontext()),
        (far, pytest.raises(Rejected, match="calibration misses")),
    ):
        with outcome:
            list(
                TrackedTake(
                    replace(take, calibration=calibration), TrackingSettings(model, 30), Cache(None), ""
                ).frames
            )


def test_colour_and_ir_keep_to_the_same_one_of_two_faces(tmp_path):
    shown, still = drawn_performance(1), drawn_performance(0.1, APPEARANCES[1]).pictures[0]
    middle = np.s_[:, shown.size[0] // 4 : -shown.size[0] // 4]
    pair = replace(shown, pictures=[np.hstack([still[middle], own[middle]]) for own in shown.pictures])
    store, sensor = Store.for_recording(tmp_path / "in", simulated=True), Sensor(Sensor().colour.scaled(0.5))
    store.enrol(Speaker("p", Consent(True)))
    for name, own in ("alone", shown), ("pair", pair):
        write_take(store, "p", "even", Prompt(name, "a", "", ""), Scene(own.size, 700, sensor), own)
    (tmp_path / "in/decisions.csv").write_text("source,decision,face\np/even/pair,,2\n")
    build(tmp_path / "in", tmp_path / "out")
    alone, chosen = (clips_of(tmp_path / "out")[f"p/even/{name}"] for name in ("alone", "pair"))
    assert "second_face" in chosen.record.codes
    for stream in "rgb", "ir":
        assert np.abs(chosen.visible(stream).astype(int) - alone.visible(stream)).mean() < 12
