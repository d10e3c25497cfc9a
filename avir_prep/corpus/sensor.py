"""Describe the sensor that recorded a take, so that no later stage has to assume a Kinect."""

from msgspec import Struct

from avir_landmarks.calibration import Calibration
from avir_landmarks.infrared import SATURATED
from avir_landmarks.rig import KINECT_IR_SIZE, Rig


class SensorProfile(Struct, frozen=True):
    """What is known of a sensor. Sizes are a width and a height, in pixels."""

    name: str
    colour_size: tuple[int, int]
    rig: Rig
    ir_size: tuple[int, int] | None = None
    ir_bits: int = 0
    """At 16, IR is linear. At 8 it is ready to look at, and 0 means that there is none."""
    mirrored: bool = False
    distance_m: tuple[float, float] = (0.4, 0.8)
    """The speaker should sit between these distances."""
    factory: Calibration | None = None
    """The maker's calibration of this very sensor."""
    rig_id: str = ""
    """Takes with the same one share a calibration."""
    sound_path: str = ""
    """If the microphone is not the camera's own, takes with the same one of these share a delay."""
    advice: str = "Check its cable."
    """What the operator should do if it goes quiet."""

    @classmethod
    def kinect(cls, colour_size: tuple[int, int] = (1920, 1080), rig_id: str = "") -> "SensorProfile":
        """Give a Kinect v2's."""
        return cls(
            "Kinect v2",
            colour_size,
            Rig.kinect(colour_size[0]),
            KINECT_IR_SIZE,
            ir_bits=16,
            mirrored=True,
            distance_m=(0.5, 0.8),
            rig_id=rig_id,
            advice="Check its power supply, and that it has a USB 3 controller to itself.",
        )

    @property
    def ir_saturated(self) -> int:
        """The IR value from which a pixel counts as saturated."""
        return SATURATED >> (16 - self.ir_bits)

    @property
    def usual_calibration(self) -> Calibration | None:
        """The mapping between its cameras that is known without seeing a face, if there is one."""
        is_kinect = self.ir_size == KINECT_IR_SIZE
        return self.factory or (Calibration.nominal(self.colour_size[0]) if is_kinect else None)
