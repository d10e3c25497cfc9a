"""Record from any camera that OpenCV opens, with any microphone, timed by this computer's clock."""

import time
from collections import deque
from collections.abc import Callable
from queue import SimpleQueue
from statistics import median
from typing import Any

import cv2

from avir_collect.devices import Deliver, Device
from avir_collect.sound import load_sounddevice
from avir_prep.errors import AvirError
from avir_prep.media.raw import AudioFormat, Sample, VideoFormat

_WANTED = {cv2.CAP_PROP_FRAME_WIDTH: 1280, cv2.CAP_PROP_FRAME_HEIGHT: 720, cv2.CAP_PROP_FPS: 30}
_BLOCK_S = 0.02


class SteadyClock:
    """This times a steady stream from its arrivals, which come late by varying amounts but never early.

    Arrivals that keep coming more than `patience_s` seconds late are taken to follow a gap.
    """

    def __init__(self, patience_s: float) -> None:
        self._patience_s = patience_s
        self._due_s: float | None = None
        self._late = 0

    def stamp(self, arrival_s: float, period_s: float, lost: bool = False) -> float:
        """Give the time, in seconds, of a block that lasts `period_s`. `lost` says that it follows a gap."""
        lateness_s = 0 if self._due_s is None else arrival_s - self._due_s
        self._late = self._late + 1 if lateness_s > self._patience_s else 0
        # One late arrival is the scheduler. Several in a row mean that something was lost.
        if self._due_s is None or lost or self._late > 3:
            time_s, self._late = arrival_s, 0
        elif lateness_s < 0:  # Nothing comes early, so it is the clock that is late.
            time_s = self._due_s + max(lateness_s, -period_s / 2)
        else:  # Following only slightly tracks drift, but not jitter.
            time_s = self._due_s + 0.01 * lateness_s
        self._due_s = time_s + period_s
        return time_s


class Webcam(Device):
    """A webcam delivers (H, W, 3) uint8 BGR pictures, and (N,) float32 sound at the microphone's rate."""

    name = "webcam"
    warm_up_s = 1.0
    advice = "Check the cables of the camera and the microphone, and close other programs that use them."

    def __init__(self, camera: int = 0, microphone: str | None = None) -> None:
        super().__init__()
        self._camera_number, self._sounddevice = camera, load_sounddevice()
        self._microphone = int(microphone) if microphone and microphone.isdecimal() else microphone
        try:
            self._rate = int(self._sounddevice.query_devices(self._microphone, "input")["default_samplerate"])
        except (ValueError, self._sounddevice.PortAudioError) as error:
            raise AvirError(
                f"No microphone was found ({error}). Plug one in, or name one from "
                "avir-collect doctor --device webcam with --microphone."
            ) from error
        self._camera = self._open_camera()
        works, picture = self._camera.read()
        if not works:
            raise AvirError(f"Camera {camera} gives no picture. Try another with --camera N. {self.advice}")
        fps = self._camera.get(cv2.CAP_PROP_FPS)
        self._video = VideoFormat(
            "bgr24", picture.shape[1] // 2 * 2, picture.shape[0], fps if 5 <= fps <= 240 else 30
        )
        self.streams = {"rgb": self._video, "audio": AudioFormat(self._rate)}

    def readers(self) -> list[Callable[[Deliver], None]]:
        """List a loop for the camera, and one for the microphone."""
        return [self._read_video, self._read_audio]

    def close(self) -> None:
        """Stop the readers, and release the camera."""
        super().close()
        self._camera.release()

    def _open_camera(self) -> cv2.VideoCapture:
        camera = cv2.VideoCapture(self._camera_number)
        camera.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))  # USB 2 is too slow for raw HD.
        for setting, value in _WANTED.items():
            camera.set(setting, value)
        return camera

    def _read_video(self, deliver: Deliver) -> None:
        if not self._camera.isOpened():
            self._camera = self._open_camera()
        video = self._video
        # A camera does not say when it slows down in dim light, so its recent pace stands for its period.
        gaps = deque([1 / video.fps] * 3, maxlen=7)
        last_s = None
        while not self.stopping.is_set():
            grabbed, now_s = self._camera.grab(), time.perf_counter()
            works, picture = self._camera.retrieve() if grabbed else (False, None)
            if not works or picture is None or picture.shape[0] != video.height:
                self._camera.release()
                raise OSError("the camera stopped")
            if last_s is not None:
                gaps.append(now_s - last_s)
            last_s = now_s
            deliver(Sample("rgb", now_s, max(median(gaps), 1 / video.fps), picture[:, : video.width]))

    def _read_audio(self, deliver: Deliver) -> None:
        blocks: SimpleQueue[tuple[Any, float, bool]] = SimpleQueue()

        def on_block(data: Any, _count: int, _times: Any, status: Any) -> None:
            blocks.put((data[:, 0].copy(), time.perf_counter(), bool(status.input_overflow)))

        clock = SteadyClock(patience_s=3 * _BLOCK_S)
        with self._sounddevice.InputStream(
            self._rate, round(_BLOCK_S * self._rate), self._microphone, 1, "float32", "low", callback=on_block
        ):
            while not self.stopping.is_set():
                samples, arrival_s, overflowed = blocks.get(timeout=1)
                period_s = len(samples) / self._rate
                time_s = clock.stamp(arrival_s - period_s, period_s, overflowed)
                deliver(Sample("audio", time_s, period_s, samples))
