"""Record from any camera that OpenCV opens, with any microphone, timed by this computer's clock."""

import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from itertools import pairwise
from secrets import token_hex
from statistics import median

import cv2

from avir_collect.devices import Deliver, Device, equipment_id
from avir_collect.devices.clocks import steadied
from avir_collect.devices.microphone import Microphone
from avir_landmarks.rig import USUAL_FOCAL, Rig
from avir_prep.corpus.sensor import SensorProfile
from avir_prep.errors import AvirError
from avir_prep.media.raw import Sample, VideoFormat

_ADVICE = "Check the cables of the camera and the microphone, and close other programs that use them."
_TIMED_FRAMES = 12


class Camera:
    """One of OpenCV's cameras. `format` is what it really gives, whatever was asked for."""

    def __init__(self, number: int, stream: str, size: tuple[int, int], fps: int) -> None:
        self._number, self._stream, self._size, self._fps = number, stream, size, fps
        self._capture = self._open()
        times_s = []
        for _ in range(_TIMED_FRAMES):
            works, picture = self._capture.read()
            if not works:
                self.release()
                # There the first try only asks for permission, and fails at once.
                mend = (
                    "If macOS asks, allow the camera and try again." if sys.platform == "darwin" else _ADVICE
                )
                raise AvirError(f"Camera {number} gives no picture. Try another camera's number. {mend}")
            times_s.append(time.perf_counter())
        measured = 1 / max(median(later - earlier for earlier, later in pairwise(times_s)), 1 / 240)
        height, width = (side // 2 * 2 for side in picture.shape[:2])
        rate = _full_rate(self._capture.get(cv2.CAP_PROP_FPS), measured)
        self.format = VideoFormat("bgr24" if stream == "rgb" else "gray", width, height, rate)
        self._shape = picture.shape

    def release(self) -> None:
        """Let other programs have it."""
        self._capture.release()

    def read(self, stopping: threading.Event, deliver: Deliver) -> None:
        """Deliver its pictures until `stopping` is set. Another call opens it again, if it was unplugged."""
        if not self._capture.isOpened():
            self._capture = self._open()
        video = self.format
        # A camera does not say when it slows down in dim light, so its recent pace stands for its period.
        gaps = deque([1 / video.fps] * 3, maxlen=7)
        last_s, time_s = None, float("-inf")
        while not stopping.is_set():
            # DirectShow waits in retrieve and the others in grab, so the time is taken after both.
            (works, picture), now_s = self._capture.read(), time.perf_counter()
            if not works or picture.shape != self._shape:
                self.release()
                raise OSError(f"camera {self._number} stopped")
            if last_s is not None:
                gaps.append(now_s - last_s)
            last_s, picture = now_s, picture[: video.height, : video.width]
            if picture.ndim == 2 and video.layout != "gray":  # DirectShow gives a grey camera one channel.
                picture = cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR)
            elif picture.ndim == 3 and video.layout == "gray":
                picture = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
            period_s = max(median(gaps), 1 / video.fps)
            time_s = steadied(now_s, time_s + period_s, period_s)
            deliver(Sample(self._stream, time_s, period_s, picture))

    def _open(self) -> cv2.VideoCapture:
        capture = cv2.VideoCapture(self._number)
        # USB 2 is too slow for raw HD. V4L2 needs MJPG before the size, and DirectShow forgets it at each.
        mjpg = cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG")
        size = zip((cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT), self._size, strict=True)
        for setting, value in mjpg, *size, (cv2.CAP_PROP_FPS, self._fps), mjpg:
            capture.set(setting, value)
        return capture


def _full_rate(claimed: float, measured: float) -> float:
    """DirectShow claims whatever rate was asked for. Below 30, though, dim light is the likelier cause."""
    if 0.8 * claimed < measured < 1.25 * claimed:
        return round(claimed, 2)
    return max(5 * round(measured / 5), min(claimed, 30), 5)


class Webcam(Device):
    """A webcam delivers (H, W, 3) uint8 BGR pictures and sound. A second one may deliver (H, W) uint8 IR."""

    name = "webcam"
    warm_up_s = 1.0

    def __init__(
        self,
        camera: int = 0,
        microphone: str | None = None,
        size: tuple[int, int] = (1280, 720),
        fps: int = 30,
        ir_camera: int | None = None,
    ) -> None:
        super().__init__()
        if ir_camera == camera:
            raise AvirError(f"Camera {camera} cannot be both colour and infrared. Choose another for one.")
        self._microphone, self._cameras = Microphone(microphone), dict[str, Camera]()
        with ExitStack() as opened:
            for stream, number in ("rgb", camera), ("ir", ir_camera):
                if number is not None:
                    self._cameras[stream] = Camera(number, stream, size, fps)
                    opened.callback(self._cameras[stream].release)
            self._opened = opened.pop_all()
        formats = {stream: own.format for stream, own in self._cameras.items()}
        self.streams = {**formats, "audio": self._microphone.format}
        colour, infrared = formats["rgb"], formats.get("ir")
        self.profile = SensorProfile(
            "webcam",
            (colour.width, colour.height),
            Rig(USUAL_FOCAL * colour.width, USUAL_FOCAL * (infrared or colour).width),
            (infrared.width, infrared.height) if infrared else None,
            ir_bits=8 if infrared else 0,
            rig_id=token_hex(6),  # Two loose cameras may have been moved since the last run.
            sound_path=equipment_id(camera, colour, self._microphone.name),
            advice=_ADVICE,
        )

    def describe(self) -> str:
        """Give the formats that were obtained, and the microphone's name."""
        return f"{super().describe()}, from {self._microphone.name}"

    def readers(self) -> list[Callable[[Deliver], None]]:
        """List a loop for each camera, and one for the microphone."""
        reads = [*(camera.read for camera in self._cameras.values()), self._microphone.read]
        return [partial(read, self.stopping) for read in reads]

    def close(self) -> None:
        """Stop the readers, and release the cameras."""
        super().close()
        self._opened.close()
