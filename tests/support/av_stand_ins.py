"""Stand-ins for DirectShow cameras and for PortAudio on Windows, which behave as their sources say."""

import threading
import time
from types import SimpleNamespace

import cv2
import numpy as np

from avir_collect import sound

MJPG = cv2.VideoWriter.fourcc(*"MJPG")
MICROPHONES = "Microphone (USB Audio)", "Microphone Array (Laptop)"


def wait_for_tick(fps):
    """Give the number of the frame that has just been taken."""
    number = int(time.perf_counter() * fps) + 1
    time.sleep(max(number / fps - time.perf_counter(), 0))
    return number


class Camera:
    """`cameras` gives, by number, what each sees at a time."""

    cameras, most_fps = None, 30

    def __init__(self, number):
        self._number, self._open, self._fourcc, self._fps = number, number in self.cameras, 0, 30

    def isOpened(self):
        return self._open

    def set(self, setting, value):
        self._fourcc = value if setting == cv2.CAP_PROP_FOURCC else 0  # Anything else reopens it.
        self._fps = value if setting == cv2.CAP_PROP_FPS else self._fps
        return True

    def get(self, setting):
        return float(self._fps)  # Whatever it really gives.

    def grab(self):
        return self._open and self._number in self.cameras

    def retrieve(self):
        fps = min(self._fps, self.most_fps) if self._fourcc == MJPG else 10
        time_s, view = wait_for_tick(fps) / fps, self.cameras.get(self._number)
        if not view:
            return False, None
        picture = view(time_s)  # A grey camera's has one channel.
        return True, np.ascontiguousarray(picture[..., ::-1] if picture.ndim == 3 else picture)

    def read(self):
        return self.retrieve() if self.grab() else (False, None)

    def release(self):
        self._open = False


class PortAudio:
    """Each microphone is listed for MME, DirectSound and WASAPI. `hear` gives the sound at those times."""

    PortAudioError = OSError
    default = SimpleNamespace(device=[0, -1])

    def __init__(self):
        self.hear = lambda times_s: 0.25 * np.sin(2000 * times_s)
        self.names, self.opened = list(MICROPHONES), []
        self._initialize()

    def _initialize(self):
        self._listed = [name for _ in range(3) for name in self.names]

    def _terminate(self):
        pass

    stop = _terminate

    def WasapiSettings(self, auto_convert):
        return "wasapi"

    def query_hostapis(self):
        size = len(self._listed) // 3
        return [
            {"name": name, "devices": list(range(n * size, (n + 1) * size)), "default_input_device": n * size}
            for n, name in enumerate(["MME", "Windows DirectSound", "Windows WASAPI"])
        ]

    def query_devices(self):
        common = {"max_input_channels": 2, "max_output_channels": 0, "default_samplerate": 48000.0}
        return [{"index": index, "name": name, **common} for index, name in enumerate(self._listed)]

    def InputStream(self, samplerate, blocksize, device, channels, dtype, latency, extra_settings, callback):
        if bool(extra_settings) != (device in self.query_hostapis()[2]["devices"]):
            raise OSError("Incompatible host API specific stream info")
        self.opened.append(device)
        return _Stream(self, self._listed[device], samplerate, blocksize, callback)


class _Stream(threading.Thread):
    def __init__(self, system, name, rate, size, callback):
        super().__init__(daemon=True)
        self._system, self._microphone, self._callback = system, name, callback
        self._instants, self._period_s, self._closed = np.arange(size) / rate, size / rate, threading.Event()

    def run(self):
        start_s = time.perf_counter()
        while not self._closed.wait(start_s + self._period_s - time.perf_counter()):
            if self._microphone not in self._system.names:
                return
            block = np.float32(self._system.hear(start_s + self._instants))[:, None]
            self._callback(block, len(block), None, SimpleNamespace(input_overflow=False))
            start_s += self._period_s

    def __enter__(self):
        self.start()

    def __exit__(self, *_):
        self._closed.set()


def plug_in(monkeypatch, cameras):
    """Give the sound system."""
    system = PortAudio()
    monkeypatch.setattr(sound, "load_sounddevice", lambda: system)
    monkeypatch.setattr(Camera, "cameras", cameras)
    monkeypatch.setattr(cv2, "VideoCapture", Camera)
    return system
