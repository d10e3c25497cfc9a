"""Describe which device to record from, and open it."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from avir_collect.devices import Device
    from avir_collect.devices.simulated import SimulatedKinect

DEVICES = {
    "kinect": "Kinect v2",
    "realsense": "RealSense",
    "webcam": "Webcam",
    "simulated": "Simulated Kinect",
}
SIZES = {"720p": (1280, 720), "1080p": (1920, 1080)}
RATES = 30, 60
FAULTS: dict[str, dict[str, Any]] = {
    "15fps": {"colour_at_15_fps": True},
    "drops": {"dropped_frames": 0.02, "lost_audio": 0.02},
    "drift": {"audio_drift": 0.001},
}
SETTINGS = {
    "kinect": ("full_range",),
    "realsense": ("microphone", "size", "fps"),
    "webcam": ("camera", "ir_camera", "microphone", "size", "fps"),
    "simulated": ("video", "faults"),
}
"""The settings that each device has."""


@dataclass(frozen=True)
class DeviceChoice:
    """A choice names a device, with the settings of every kind of device."""

    device: str = "kinect"
    camera: int = 0
    ir_camera: int | None = None
    microphone: str | None = None
    size: str = "720p"
    fps: int = 30
    full_range: bool = False
    video: Path | None = None
    faults: tuple[str, ...] = ()

    def open(self) -> "Device":
        """Open the device. AvirError is raised if it is absent."""
        from avir_collect.devices.kinect import Kinect
        from avir_collect.devices.realsense import RealSense
        from avir_collect.devices.webcam import Webcam

        if self.device == "webcam":
            return Webcam(self.camera, self.microphone, SIZES[self.size], self.fps, self.ir_camera)
        if self.device == "realsense":
            return RealSense(self.microphone, SIZES[self.size], self.fps)
        return Kinect(self.full_range) if self.device == "kinect" else self.simulated()

    def simulated(self) -> "SimulatedKinect":
        """Make a simulated Kinect with the chosen faults, which sees `video` or else a drawn face."""
        from avir_collect.devices.simulated import Faults, SimulatedKinect
        from avir_prep.simulate.performance import drawn_performance, video_performance

        faults = Faults(**{name: value for fault in self.faults for name, value in FAULTS[fault].items()})
        return SimulatedKinect(video_performance(self.video) if self.video else drawn_performance(), faults)
