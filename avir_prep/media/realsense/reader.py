"""Read the colour, IR and depth of a RealSense's .bag or .db3 file as timed frames, through its SDK."""

import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from queue import Empty, Full, Queue
from typing import Any

import av
from av.video.reformatter import VideoReformatter

from avir_landmarks.shape import Image
from avir_prep.corpus import FrameFlag
from avir_prep.errors import AvirError, Rejected
from avir_prep.media.picture import Geometry, Picture
from avir_prep.media.raw import VideoFormat
from avir_prep.media.realsense import sdk
from avir_prep.media.timing import Frame

_READ_AHEAD = 4
_POLL_S, _PATIENCE_S = 0.02, 60


class RealSenseFile:
    """This reads one recording, and raises Rejected for another kind of file. It holds no sound."""

    def __init__(self, path: Path) -> None:
        self._path = path
        _context, device = self._open()
        found = _streams_of(device)
        self.formats = {kind: sdk.format_of(stream) for kind, (_, stream) in found.items()}
        self.seconds: float = device.get_duration().total_seconds()
        self.sensor = sdk.profile_of(device, {kind: stream for kind, (_, stream) in found.items()})
        self._warnings = []
        if "ir" in found and sdk.option_of(found["ir"][0], "emitter_enabled"):
            self._warnings.append("its projector was on, so its IR is covered with dots")

    def has(self, kind: str) -> bool:
        """Tell whether the file has a stream of this kind. Depth counts only if it lies in the IR picture."""
        if kind == "depth":
            sizes = [(own.width, own.height) for name in ("ir", "depth") if (own := self.formats.get(name))]
            return len(sizes) == 2 and sizes[0] == sizes[1]
        return kind in self.formats

    def warnings(self) -> list[str]:
        """Say what is wrong with the recording."""
        return self._warnings

    def sound(self) -> Iterator[av.AudioFrame]:
        """Yield nothing."""
        return iter(())

    def frames(self, kind: str) -> Iterator[Frame]:
        """Yield the frames of "rgb", "ir" or "depth". Each stream has a playback of its own."""
        video, reformatter, geometry, last_ms = self.formats[kind], VideoReformatter(), None, None
        for time_ms, pixels in self._played(kind, video):
            if time_ms != last_ms:  # The Viewer may record a frame twice.
                frame, last_ms = video.frame(pixels), time_ms
                geometry = geometry or Geometry(frame, 1)
                yield Frame(
                    Picture(frame, geometry, reformatter), time_ms / 1000, 1 / video.fps, FrameFlag(0)
                )

    def _open(self) -> tuple[Any, Any]:
        try:
            context = sdk.new_context()
            return context, context.load_device(str(self._path)).as_playback()
        except AvirError as error:
            raise Rejected(f"it is a RealSense's file. {error}") from error
        except RuntimeError as error:
            raise Rejected("it is not a RealSense recording, or was not closed; copy it again") from error

    def _played(self, kind: str, video: VideoFormat) -> Iterator[tuple[float, Image]]:
        """Out of real time, the SDK waits for its callback, so a bounded queue loses no frame."""
        _context, device = self._open()
        sensor, stream = _streams_of(device)[kind]
        unit_m = (sdk.option_of(sensor, "depth_units") or 0.001) if kind == "depth" else 0
        queue: Queue[tuple[float, Image]] = Queue(_READ_AHEAD)
        unwanted = threading.Event()

        def receive(frame: Any) -> None:
            item = frame.get_timestamp(), sdk.pixels_of(frame, video, unit_m)
            while not unwanted.is_set() and threading.main_thread().is_alive():
                with suppress(Full):
                    return queue.put(item, timeout=_POLL_S)
            return None

        device.set_real_time(False)
        sensor.open(stream)
        sensor.start(receive)
        try:
            waited_s, has_ended = 0.0, False
            while waited_s < _PATIENCE_S:
                try:
                    yield queue.get(timeout=_POLL_S)
                    waited_s = 0
                except Empty:
                    if has_ended:
                        return
                    waited_s += _POLL_S
                    has_ended = device.current_status().name == "stopped"
            raise Rejected("the RealSense SDK stopped reading it part of the way through; copy it again")
        finally:
            unwanted.set()
            with suppress(RuntimeError):  # At the file's end it has stopped already.
                sensor.stop()
                sensor.close()


def _streams_of(device: Any) -> dict[str, tuple[Any, Any]]:
    """Give the best stream of each kind, with its sensor."""
    offered = [(sensor, own) for sensor in device.query_sensors() for own in sensor.get_stream_profiles()]
    usable = sorted((pair for pair in offered if sdk.kind_of(pair[1])), key=lambda pair: sdk.rank_of(pair[1]))
    return {sdk.kind_of(stream): (sensor, stream) for sensor, stream in reversed(usable)}
