"""The webcam driver, against stand-ins for OpenCV's camera and for PortAudio."""

import time
from contextlib import closing
from itertools import accumulate

import av
import cv2
import numpy as np
import pytest

from av_stand_ins import MICROPHONES, Camera, plug_in
from avir_collect.capture import Capture
from avir_collect.device_choice import DeviceChoice
from avir_collect.devices import webcam
from avir_collect.devices.clocks import ClockBridge, SteadyClock, steadied
from avir_collect.devices.microphone import find_input
from avir_collect.doctor import examine
from avir_collect.ui.setup import SetupWindow
from avir_prep.errors import AvirError
from avir_prep.simulate.face import Pose, portrait
from helpers import build, clips_of, collect, talking
from studio import record, saved, session_on, speak, wait_for

pytestmark = pytest.mark.realtime

FACE = talking(1)[0]


@pytest.fixture(autouse=True)
def portaudio(monkeypatch):
    monkeypatch.setattr(webcam.Webcam, "warm_up_s", 0.3)
    return plug_in(monkeypatch, {0: lambda time_s: FACE})


@pytest.mark.parametrize("lossless", [False, True])
def test_a_webcam_take_has_true_colours_and_sound(tmp_path, lossless):
    with session_on(tmp_path, webcam.Webcam(), lossless=lossless) as session:
        take = record(session)
    assert (take.status, take.mirrored, take.simulated, list(take.streams)) == (
        "complete",
        False,
        False,
        ["rgb", "audio"],
    )
    with av.open(session.store.folder_of(take) / "rgb.mkv") as container:
        assert cv2.PSNR(next(container.decode()).to_ndarray(format="rgb24"), FACE) > (100 if lossless else 40)
    assert take.streams["audio"].last_s == pytest.approx(take.streams["rgb"].last_s, abs=0.1)


@pytest.mark.parametrize("unplugged", ["camera", "microphone"])
def test_an_unplugged_part_interrupts_and_comes_back(tmp_path, portaudio, unplugged):
    with session_on(tmp_path, webcam.Webcam(microphone="usb")) as session:
        speak(session)
        view = Camera.cameras.pop(0) if unplugged == "camera" else portaudio.names.pop(0)
        assert saved(session).status == "interrupted"
        if unplugged == "camera":
            Camera.cameras[0] = view
        else:
            portaudio.names.append(view)  # Under another number.
        wait_for(lambda: not session.obstacle())
        session.redo()
        assert record(session).status == "complete"
    assert portaudio.opened[-1] == (4 if unplugged == "camera" else 5)


@pytest.mark.parametrize(("most_fps", "obtained"), [(30, 30), (60, 60)])
def test_the_format_is_the_one_obtained(monkeypatch, most_fps, obtained):
    monkeypatch.setattr(Camera, "most_fps", most_fps)
    with closing(webcam.Webcam(size=(1920, 1080), fps=60)) as device:
        assert device.describe().startswith(f"colour 320x240 at {obtained} fps; sound at 48 kHz")


def test_a_frame_is_timed_when_it_was_taken():
    taken_s = {}

    def view(time_s):
        taken_s[number := len(taken_s) % 256] = time_s
        return np.full((16, 16, 3), number, np.uint8)

    Camera.cameras[0] = view
    with closing(Capture(webcam.Webcam())) as capture:
        time.sleep(0.5)
        lateness_s = [sample.time_s - taken_s[sample.data[0, 0, 0]] for sample, *_ in capture.recent("rgb")]
    assert 0 <= np.median(lateness_s) < 1 / 60
    assert len(lateness_s) > 5  # Raw pictures would come at 10 fps.


def test_a_late_frame_is_not_a_lost_one():
    arrivals = np.delete(np.arange(200.0), 150)
    arrivals[50] += 0.7
    times = list(accumulate(arrivals, lambda last, arrival: steadied(arrival, last + 1, 1)))
    assert np.flatnonzero(np.rint(np.diff(times)) != 1).tolist() == [149]


def test_a_microphone_is_found_once_by_its_name():
    assert [find_input(name).number for name in (None, "USB", MICROPHONES[1].upper(), "5")] == [4, 4, 5, 5]
    with pytest.raises(AvirError, match=r"Several microphones .* 4 Microphone \(USB"):
        find_input("microphone")


def test_a_second_camera_is_infrared_and_is_calibrated_from_faces(tmp_path):
    poses = [Pose(160 + 115j + 5 * np.exp(turn * 1j), 84, 0.4) for turn in np.arange(30) * np.pi / 15]
    colour = [portrait((320, 240), pose) for pose in poses]
    elsewhere = cv2.getRotationMatrix2D((160, 120), 3, 0.8) + np.array([[0, 0, -31], [0, 0, 12]])
    infrared = [cv2.warpAffine(own[..., 0].copy(), elsewhere, (320, 240), borderMode=1) for own in colour]
    for number, frames in enumerate([colour, infrared]):
        Camera.cameras[number] = lambda time_s, frames=frames: frames[round(time_s * 30) % 30]
    with session_on(tmp_path / "corpus", webcam.Webcam(ir_camera=1)) as session:
        record(session, 1)
    build(tmp_path / "corpus", tmp_path / "out")
    (clip,) = clips_of(tmp_path / "out").values()
    assert clip.ir.shape == clip.rgb.shape[:3]
    expected = cv2.transform(clip.rgb_landmarks[:, 48:].mean(1, keepdims=True), elsewhere)[:, 0]
    assert np.linalg.norm(clip.ir_landmarks[:, 48:].mean(1) - expected, axis=1).mean() < 2


def test_the_set_up_shows_a_missing_device_and_then_previews_another(qtbot, tmp_path):
    window = SetupWindow(tmp_path / "corpus", DeviceChoice("webcam", camera=3))
    window.show()
    qtbot.waitUntil(lambda: "Camera 3 gives no picture" in window.status.text())
    assert not window.go_on.isEnabled()
    assert [window.boxes["microphone"].itemText(row) for row in (1, 2)] == list(MICROPHONES)
    window.boxes["camera"].setCurrentIndex(0)
    window.boxes["camera"].activated.emit(0)
    qtbot.waitUntil(window.go_on.isEnabled)
    assert window.previews["rgb"].picture.shape == (240, 320, 3)
    assert "320x240 at 30 fps" in window.obtained.text()
    assert not (tmp_path / "corpus").exists()
    window.go_on.click()
    with closing(window.capture):
        assert (window.result(), window.store.simulated, window.capture.trouble()) == (1, False, "")


def test_doctor_measures_the_webcam_and_not_a_kinect(tmp_path):
    report = {topic: text for _, topic, text in examine(DeviceChoice("webcam"), tmp_path, False)}
    assert {"colour", "microphone", "encoders", "disk speed"} <= report.keys()
    assert "Kinect" not in "".join(report.values())
    assert "--ir-camera is for --device webcam" in collect("doctor", "--ir-camera", 1, status=2)


def test_a_devices_own_intervals_survive_the_bridge_to_the_host():
    taken = np.arange(9000) / 30
    arrivals = 100 + taken * 1.0001 + np.random.default_rng(0).exponential(0.008, len(taken))
    arrivals[:5] += 0.2
    bridge = ClockBridge()
    stamps = np.array([bridge.stamp(*times, 1 / 30) for times in zip(taken, arrivals, strict=True)])
    assert np.abs(stamps - 100 - taken * 1.0001)[90:].max() < 0.003
    assert np.abs(np.diff(stamps) * 30 - 1).max() < 0.11


@pytest.mark.parametrize("drift", [-0.001, 0, 0.001])
def test_the_microphones_clock_ignores_jitter_and_follows_drift_and_loss(drift):
    truth = np.arange(30_000) * 0.02 * (1 + drift)
    truth[20_000:] += 0.3
    arrivals = np.maximum.accumulate(truth + np.random.default_rng(0).exponential(0.005, len(truth)))
    clock = SteadyClock(patience_s=0.06)
    stamps = np.array([clock.stamp(arrival, 0.02) for arrival in arrivals])
    assert np.abs(np.delete(stamps - truth, range(20_000, 20_010))).max() < 0.012
    assert np.percentile(np.abs(np.diff(stamps) - 0.02), 99) < 0.002
