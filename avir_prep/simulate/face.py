"""Draw a face that the real detector finds."""

from dataclasses import dataclass

import cv2
import numpy as np

from avir_landmarks.shape import Image

Colour = tuple[int, int, int]

_SUBPIXEL_BITS = 4
_MOUTH_Y = 0.52


@dataclass(frozen=True)
class Appearance:
    """An appearance gives the RGB colours of a drawn face and its backdrop."""

    skin: Colour = (224, 178, 150)
    hair: Colour = (70, 48, 36)
    lips: Colour = (172, 84, 84)
    backdrop: Colour = (96, 128, 160)


APPEARANCES = (
    Appearance(),
    Appearance((168, 120, 92), (28, 24, 22), (120, 58, 56), (150, 170, 150)),
    Appearance((238, 200, 176), (140, 96, 44), (190, 96, 104), (120, 110, 150)),
    Appearance((200, 156, 116), (44, 36, 32), (150, 76, 70), (180, 170, 150)),
)


@dataclass(frozen=True)
class Pose:
    """A pose gives a face's place (x + iy) and size in pixels, its tilt, and how far its mouth is open."""

    centre: complex
    half_height: float
    opening: float = 0
    """The opening runs from 0, shut, to 1."""
    tilt_degrees: float = 0

    def at(self, x: float, y: float) -> complex:
        """Find where a point of the face lies in the picture. The face runs from y = -1 to 1."""
        turn = complex(np.exp(1j * np.radians(self.tilt_degrees)))
        return self.centre + self.half_height * turn * complex(x, y)

    @property
    def mouth(self) -> complex:
        """Give the centre of the mouth in the picture, as x + iy."""
        return self.at(0, _MOUTH_Y + 0.03 * self.opening)


def draw_face(picture: Image, pose: Pose, look: Appearance = APPEARANCES[0]) -> None:
    """Draw a face onto an (H, W, 3) uint8 RGB picture, in place."""

    def oval(x: float, y: float, width: float, height: float, colour: Colour, shade: float = 1) -> None:
        scale = 1 << _SUBPIXEL_BITS
        centre, size = pose.at(x, y) * scale, pose.half_height * scale
        cv2.ellipse(
            picture,
            (round(centre.real), round(centre.imag)),
            (round(width * size), round(height * size)),
            pose.tilt_degrees,
            0,
            360,
            [channel * shade for channel in colour],
            cv2.FILLED,
            cv2.LINE_AA,
            _SUBPIXEL_BITS,
        )

    oval(0, 1.75, 1.35, 0.62, look.hair, 1.4)
    oval(0, 0.95, 0.38, 0.45, look.skin, 0.78)
    oval(0, -0.3, 0.84, 0.84, look.hair)
    for inset in range(6):
        oval(0, 0.04, 0.75 - 0.035 * inset, 0.96 - 0.02 * inset, look.skin, 0.85 + 0.03 * inset)
    for side in (-1, 1):
        oval(side * 0.31, -0.15, 0.2, 0.12, look.skin, 0.86)
        oval(side * 0.32, -0.31, 0.19, 0.035, look.hair)
        oval(side * 0.31, -0.145, 0.145, 0.07, look.hair)
        oval(side * 0.31, -0.135, 0.13, 0.055, (238, 234, 228))
        oval(side * 0.31, -0.14, 0.062, 0.062, (44, 34, 30))
        oval(side * 0.085, 0.08, 0.03, 0.17, look.skin, 0.9)
    oval(0, 0.25, 0.16, 0.065, look.skin, 0.8)
    oval(0, 0.2, 0.075, 0.065, look.skin)
    for side in (-1, 1):
        oval(side * 0.08, 0.265, 0.04, 0.022, look.skin, 0.4)

    middle = _MOUTH_Y + 0.03 * pose.opening
    gap = 0.008 + 0.075 * pose.opening
    width = 0.28 - 0.03 * pose.opening
    oval(0, middle + gap + 0.12, 0.15, 0.03, look.skin, 0.88)
    oval(0, middle, width, gap + 0.065, look.lips)
    oval(0, middle, width - 0.025, gap, (52, 20, 24))
    if pose.opening > 0.3:
        oval(0, middle - 0.65 * gap, 0.14, 0.3 * gap, (232, 228, 218))


def portrait(size: tuple[int, int], pose: Pose, look: Appearance = APPEARANCES[0]) -> Image:
    """Draw a face as (H, W, 3) uint8 RGB, softened as a lens would. `size` is the width and height."""
    picture = np.empty((size[1], size[0], 3), np.uint8)
    cv2.rectangle(picture, (0, 0), size, look.backdrop, cv2.FILLED)
    draw_face(picture, pose, look)
    return cv2.GaussianBlur(picture, (0, 0), pose.half_height / 110)
