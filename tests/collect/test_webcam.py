"""The webcam driver, against stand-ins for OpenCV's camera and for PortAudio."""

import threading
import time
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest

from avir_collect.devices import webcam
from avir_prep.errors import AvirError
from helpers import talking
from studio import record, saved, session_on, speak, wait_for

pytestmark = pytest.mark.realtime

FACE = talking(1)[0]


class Camera:
    plugged_in = True

    def __init__(self, number):
        self._open = self.plugged_in

    def isOpened(self):
        return self._open

    def grab(self):
        time.sleep(1 / 30 - time.perf_counter() % (1 / 30))
        return self._open and self.plugged_in

    def retrieve(self):
        return True, FACE[..., ::-1].copy()

    def read(self):
        return self.retrieve() if self.grab() else (False, None)

    def release(self):
        self._open = False

    def get(self, setting):
        return 30.0

    def set(self, setting, value):
        return True


class InputStream(threading.Thread):
    def __init__(self, samplerate, blocksize, device, channels, dtype, latency, callback):
        super().__init__()
        self._block, self._period_s = np.full((blocksize, channels), 0.25, dtype), blocksize / samplerate
        self._callback, self._closed = callback, threading.Event()

    def run(self):
        due_s = time.perf_counter()
        while not self._closed.wait((due_s := due_s + self._period_s) - time.perf_counter()):
            self._callback(self._block, len(self._block), None, SimpleNamespace(input_overflow=False))

    def __enter__(self):
        self.start()

    def __exit__(self, *_):
        self._closed.set()


@pytest.fixture(autouse=True)
def stand_ins(monkeypatch):
    sounddevice = SimpleNamespace(
        InputStream=InputStream, query_devices=lambda *_: {"default_samplerate": 48000.0}
    )
    monkeypatch.setattr(webcam, "load_sounddevice", lambda: sounddevice)
    monkeypatch.setattr(cv2, "VideoCapture", Camera)
    monkeypatch.setattr(webcam.Webcam, "warm_up_s", 0.3)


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


def test_an_unplugged_camera_interrupts_and_comes_back(tmp_path, monkeypatch):
    with session_on(tmp_path, webcam.Webcam()) as session:
        speak(session)
        monkeypatch.setattr(Camera, "plugged_in", False)
        assert saved(session).status == "interrupted"
        with pytest.raises(AvirError, match="gives no picture"):
            webcam.Webcam()
        Camera.plugged_in = True
        wait_for(lambda: not session.obstacle())
        assert record(session).status == "complete"


@pytest.mark.parametrize("drift", [-0.001, 0, 0.001])
def test_the_microphones_clock_ignores_jitter_and_follows_drift_and_loss(drift):
    truth = np.arange(30_000) * 0.02 * (1 + drift)
    truth[20_000:] += 0.3
    arrivals = np.maximum.accumulate(truth + np.random.default_rng(0).exponential(0.005, len(truth)))
    clock = webcam.SteadyClock(patience_s=0.06)
    stamps = np.array([clock.stamp(arrival, 0.02) for arrival in arrivals])
    assert np.abs(np.delete(stamps - truth, range(20_000, 20_010))).max() < 0.012
    assert np.percentile(np.abs(np.diff(stamps) - 0.02), 99) < 0.002
