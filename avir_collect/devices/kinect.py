"""Read a Kinect v2 through the COM interfaces of Microsoft's runtime.

Each stream has its own reader, so that IR keeps 30 fps when colour falls to 15. The readers poll: the
binding declares the runtime's wait handles as 32 bits, and an event is often followed by E_PENDING anyway.
"""

import ctypes
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from avir_collect.devices import Deliver, Device, equipment_id
from avir_prep.corpus.sensor import SensorProfile
from avir_prep.errors import AvirError
from avir_prep.media.raw import Sample, kinect_streams

_TICKS_A_SECOND = 10_000_000
_E_PENDING = 0x8000000A
_POLL_S = 0.003
_APPEARS_WITHIN_S = 6
_SENSOR_PERIOD_S = 1 / 30


def load_binding() -> Any:
    """Import the binding to Microsoft's runtime, or raise AvirError that says what is missing."""
    if sys.platform != "win32":
        raise AvirError(
            "The Kinect v2 runtime exists only for Windows. Choose the device realsense or webcam, "
            "or simulated to try the recorder without a sensor."
        )
    try:
        from pykinect2024 import PyKinect2024
    except ImportError as error:
        raise AvirError(
            'The Kinect binding is missing. In AVIR\'s folder, run: pip install ".[collect]"'
        ) from error
    except OSError as error:
        raise AvirError(
            "Kinect20.dll is missing. Install Microsoft's Kinect for Windows Runtime 2.0, "
            "and use 64-bit Python."
        ) from error
    return PyKinect2024


class Kinect(Device):
    """A Kinect v2 delivers colour, infrared, depth and sound, all timed by its own clock.

    Colour is (1080, 1920, 2) uint8 YUY2, and `full_range` marks it as 0-255. Infrared and depth are (424,
    512) uint16, with depth in millimetres. Sound is (N,) float32 at 16 kHz.
    """

    name = "kinect"
    warm_up_s = 3.0  # It pauses once more, for about 2 s, just after its first frames.
    watch_s = 20  # Longer than one turn of its restart loop.
    restart_advice = (
        "A Kinect restarts about every 15 s when Windows keeps its microphone from it. In the Sound settings "
        "of its microphone array, turn Audio enhancements off, unmute it and allow programs to use it. "
        "Do not record over Remote Desktop. If it goes on, check its power supply."
    )

    def __init__(self, full_range: bool = False) -> None:
        super().__init__()
        self.streams = kinect_streams(full_range)
        self.profile = SensorProfile.kinect(rig_id=equipment_id(self.name))
        self._binding = binding = load_binding()
        self._sensor: Any = ctypes.POINTER(binding.IKinectSensor)()
        try:
            binding.DefaultKinectSensor._GetDefaultKinectSensorProto(ctypes.byref(self._sensor))
            self._sensor.Open()
            deadline = time.monotonic() + _APPEARS_WITHIN_S
            while not self._sensor.IsAvailable:
                if time.monotonic() > deadline:
                    self._sensor.Close()
                    raise AvirError(f"No Kinect v2 was found. {self.profile.advice}")
                time.sleep(0.05)
        except (OSError, binding.COMError) as error:
            raise AvirError(
                f"The Kinect runtime would not open the sensor ({error}). {self.profile.advice}"
            ) from error

    def readers(self) -> list[Callable[[Deliver], None]]:
        """List a polling loop for each of the four streams."""
        return [
            partial(self._poll, "ColorFrameSource", self._colour),
            partial(self._poll, "InfraredFrameSource", partial(self._sixteen_bit, "ir")),
            partial(self._poll, "DepthFrameSource", partial(self._sixteen_bit, "depth")),
            partial(self._poll, "AudioSource", self._audio),
        ]

    def close(self) -> None:
        """Stop the readers, and release the sensor."""
        super().close()
        self._sensor.Close()

    def _poll(self, source: str, acquire: Callable[[Any], Iterator[Sample]], deliver: Deliver) -> None:
        reader, last_s = getattr(self._sensor, source).OpenReader(), -np.inf
        while not self.stopping.is_set():
            try:
                # Run to its end, which releases the frame: the runtime gives no other until then.
                samples = list(acquire(reader))
            except self._binding.COMError as error:
                if error.hresult & 0xFFFFFFFF != _E_PENDING:
                    raise
                samples = []
            for sample in samples:
                # Audio sub-frames can come twice. A longer step back is a restarted clock.
                if not last_s - 1 < sample.time_s <= last_s:
                    last_s = sample.time_s
                    deliver(sample)
            time.sleep(_POLL_S)

    def _colour(self, reader: Any) -> Iterator[Sample]:
        frame, yuy2 = reader.AcquireLatestFrame(), self._binding.ColorImageFormat_Yuy2
        pixels = np.empty((1080, 1920, 2), np.uint8)
        buffer = pixels.ctypes.data_as(ctypes.POINTER(ctypes.c_ubyte))
        if frame.RawColorImageFormat == yuy2:
            frame.CopyRawFrameDataToArray(pixels.nbytes, buffer)
        else:
            frame.CopyConvertedFrameDataToArray(pixels.nbytes, buffer, yuy2)
        period_s = frame.ColorCameraSettings.FrameInterval / _TICKS_A_SECOND or _SENSOR_PERIOD_S
        yield Sample("rgb", frame.RelativeTime / _TICKS_A_SECOND, period_s, pixels)

    def _sixteen_bit(self, stream: str, reader: Any) -> Iterator[Sample]:
        frame = reader.AcquireLatestFrame()
        pixels = np.empty((424, 512), np.uint16)
        # This capacity counts pixels, where the others count bytes.
        frame.CopyFrameDataToArray(pixels.size, pixels.ctypes.data_as(ctypes.POINTER(ctypes.c_ushort)))
        yield Sample(stream, frame.RelativeTime / _TICKS_A_SECOND, _SENSOR_PERIOD_S, pixels)

    def _audio(self, reader: Any) -> Iterator[Sample]:
        beams = reader.AcquireLatestBeamFrames()
        if not beams or not beams.BeamCount:
            return
        beam = beams.OpenAudioBeamFrame(0)
        for index in range(beam.SubFrameCount):
            part = beam.GetSubFrame(index)
            samples = np.empty(part.FrameLengthInBytes // 4, np.float32)
            part.CopyFrameDataToArray(samples.nbytes, samples.ctypes.data_as(ctypes.POINTER(ctypes.c_ubyte)))
            yield Sample("audio", part.RelativeTime / _TICKS_A_SECOND, len(samples) / 16_000, samples)
