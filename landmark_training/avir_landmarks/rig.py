"""Describe how a colour camera and an IR camera are placed, as far as that is known before calibrating."""

import msgspec

KINECT_IR_SIZE = 512, 424
USUAL_FOCAL = 0.75  # In picture widths, which is a view of 67 degrees.


class Rig(msgspec.Struct, frozen=True):
    """A rig has the focal lengths of its two cameras, in pixels, and the step between them."""

    colour_focal: float
    ir_focal: float
    baseline_mm: tuple[float, float] | None = None
    """The colour camera is this far right of and below the IR camera, looking as they look, if known."""

    @classmethod
    def kinect(cls, colour_width: int = 1920) -> "Rig":
        """Give a Kinect v2's, with its colour picture scaled to that width."""
        return cls(1060 * colour_width / 1920, 366, (52, 0))

    @classmethod
    def guessed(cls, colour_width: int, ir_size: tuple[int, int]) -> "Rig":
        """Give the rig of pictures that come with no profile. Only a Kinect v2 has its size of IR."""
        if ir_size == KINECT_IR_SIZE:
            return cls.kinect(colour_width)
        return cls(USUAL_FOCAL * colour_width, USUAL_FOCAL * ir_size[0])
