"""The RealSense driver and reader, through the real SDK's software device and playback."""

import shutil

import numpy as np
import pytest

from av_stand_ins import plug_in
from avir_collect.devices.realsense import RealSense
from avir_prep.errors import AvirError
from avir_prep.media.realsense import sdk
from avir_prep.media.video import read_frames
from helpers import build, clips_of, prep
from recorder_window import operating
from software_realsense import SENSOR, SoftwareD435, rs, true_mouth

pytestmark = pytest.mark.realtime


def assert_paired_on_the_mouth(clip):
    assert clip.ir.shape == clip.rgb.shape[:3]
    assert np.linalg.norm(clip.ir_landmarks[:, 48:].mean(1) - true_mouth(SENSOR.infrared), axis=1).max() < 2


def test_the_window_records_from_the_sdk_and_the_crops_are_paired(qtbot, tmp_path, monkeypatch, model):
    plug_in(monkeypatch, {})
    context = sdk.new_context()
    monkeypatch.setattr(sdk, "new_context", lambda: context)
    with pytest.raises(AvirError, match="No RealSense was found"):
        RealSense()
    with SoftwareD435() as camera:
        camera.plug_into(context)
        with operating(qtbot, tmp_path / "corpus", RealSense(), model) as operator:
            operator.enrol("p1")
            operator.set_lighting("Low")
            operator.record()
            operator.until(lambda: operator.session.progress.findings)
            distance = operator.window.page.instruments.tiles["distance"].value.text()
            (take,) = operator.session.finished
        assert camera.stereo.get_option(rs.option.emitter_enabled) == 0
    assert (take.status, take.mirrored, set(take.streams)) == (
        "complete",
        False,
        {"rgb", "ir", "depth", "audio"},
    )
    assert take.sensor.rig.baseline_mm == pytest.approx((-15, 0))
    assert float(distance.split()[0]) == pytest.approx(0.53, abs=0.03)
    build(tmp_path / "corpus", tmp_path / "out")
    assert_paired_on_the_mouth(clips_of(tmp_path / "out")["p1/low/words-01"])


@pytest.mark.slow
def test_the_sdks_own_recording_is_checked_built_and_converted(tmp_path):
    (tmp_path / "in/p1").mkdir(parents=True)
    SoftwareD435().record_to(tmp_path / "in/p1/a.db3", 20)
    (tmp_path / "in/p1/b.bag").write_bytes(b"not a recording")
    assert "640x480" in prep("xef-info", tmp_path / "in/p1/a.db3")
    prep("check", tmp_path / "in", "--out", tmp_path / "checks", status=[0, 1])
    assert "projector was on" in (tmp_path / "checks/findings.csv").read_text("utf-8")
    assert "not a RealSense recording" in build(tmp_path / "in", tmp_path / "out")
    clip = clips_of(tmp_path / "out")["p1/a"]
    assert len(clip.rgb) == round(20 / 30 * clip.fps)
    assert_paired_on_the_mouth(clip)
    (tmp_path / "in/p1/b.bag").unlink()
    prep("convert", tmp_path / "in", "--out", tmp_path / "converted")
    build(tmp_path / "converted", tmp_path / "again")
    assert_paired_on_the_mouth(*clips_of(tmp_path / "again").values())


def test_a_real_bag_converts(data, tmp_path):
    bag = shutil.copy(data / "realsense/d435-depth-colour.bag", tmp_path)
    prep("convert", bag, "--out", tmp_path / "out")
    (video,) = (tmp_path / "out").rglob("*.mp4")
    assert next(read_frames(video)).picture.luma.pixels.std() > 10
