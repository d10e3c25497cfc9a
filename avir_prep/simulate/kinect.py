"""Render what a Kinect v2 would see of a picture held before it: mirrored colour, 16-bit IR and depth.

The picture lies on a card that bulges towards the sensor as a face does, in front of a wall. Both cameras
have a real sensor's focal lengths, lens distortion and 52 mm baseline. The IR picture is made from the
colour one, so it has the geometry of real IR but not its look.
"""

from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from avir_landmarks.shape import Image

COLOUR_DELAY_S = 0.00625

_CARD_HEIGHT_MM = 370  # Makes a GRID or drawn face life-sized.
_BULGE_MM, _BULGE_WIDTH_MM = 60, 90
_WALL_MM = 1900
_WALL_COLOUR = (104, 110, 118)
_NEAREST_DEPTH_MM = 500
_IR_OF_WHITE_AT_ONE_METRE = 5200


@dataclass(frozen=True)
class Camera:
    """A camera is a pinhole with radial distortion. Its size, focal length and centre are in pixels."""

    size: tuple[int, int]
    focal: float
    centre: tuple[float, float]
    radial: tuple[float, float, float]
    position_mm: float = 0
    """The camera is this far to the right of the IR camera, looking the way that they look."""
    turn_degrees: tuple[float, float, float] = (0, 0, 0)

    def scaled(self, factor: float) -> "Camera":
        """Give the same camera with its picture scaled by `factor`, to even sides."""
        width, height = self.size
        x, y = self.centre
        size = 2 * round(width * factor / 2), 2 * round(height * factor / 2)
        return replace(self, size=size, focal=self.focal * factor, centre=(x * factor, y * factor))

    def _opencv(self) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
        x, y = self.centre
        k1, k2, k3 = self.radial
        matrix = np.array([[self.focal, 0, x], [0, self.focal, y], [0, 0, 1]])
        return matrix, np.array([k1, k2, 0, 0, k3]), cv2.Rodrigues(np.radians(self.turn_degrees))[0]

    def project(self, points_mm: NDArray[Any]) -> NDArray[Any]:
        """Project (N, 3) points in millimetres to (N, 2) pixels of the un-mirrored picture."""
        matrix, distortion, turn = self._opencv()
        seen = (points_mm - (self.position_mm, 0, 0)) @ turn.T
        return np.asarray(cv2.projectPoints(seen, np.zeros(3), np.zeros(3), matrix, distortion)[0][:, 0])

    def rays(self, step: int) -> NDArray[np.float32]:
        """Give x/z and y/z for each pixel of the mirrored picture, as (H, W, 2) float32.

        They are interpolated from a grid of every `step`th pixel.
        """
        matrix, distortion, turn = self._opencv()
        xs, ys = ((np.arange(-1, side // step + 2) + 0.5) * step - 0.5 for side in self.size)
        grid = np.stack(np.meshgrid(xs, ys), -1)
        rays = cv2.undistortPoints(grid.reshape(-1, 1, 2), matrix, distortion, R=turn.T).reshape(grid.shape)
        full = cv2.resize(rays.astype(np.float32), None, fx=step, fy=step)
        return np.asarray(full[step:, step:][: self.size[1], : self.size[0]][:, ::-1], np.float32)


@dataclass(frozen=True)
class Sensor:
    """A sensor is a colour camera and an IR camera, by default those of a Kinect v2."""

    colour: Camera = Camera((1920, 1080), 1062, (953, 528), (0.056, -0.068, 0.016), 52, (0.2, 0.5, 0.7))
    infrared: Camera = Camera((512, 424), 366, (253, 207), (0.1, -0.29, 0.115))


class Scene:
    """A scene renders (H, W, 3) uint8 RGB pictures of one size, held at one distance."""

    def __init__(
        self, picture_size: tuple[int, int], distance_mm: float, sensor: Sensor | None = None, seed: int = 0
    ) -> None:
        self.sensor = sensor = sensor or Sensor()
        self._middle = (np.array(picture_size, np.float32) - 1) / 2
        self._distance_mm = distance_mm
        self._mm_a_pixel = _CARD_HEIGHT_MM / picture_size[1]
        self._card_centre_mm = np.array([sensor.colour.position_mm, 0], np.float32)
        self._colour_map = cv2.convertMaps(self._trace(sensor.colour, 8)[0], None, cv2.CV_16SC2)  # type: ignore[call-overload]
        self._ir_map, depth = self._trace(sensor.infrared, 2)
        on_card = (np.abs(self._ir_map - self._middle) <= self._middle).all(-1)
        self._depth = np.where(on_card, depth, _WALL_MM)
        self._ir_gain = _IR_OF_WHITE_AT_ONE_METRE * (1000 / self._depth) ** 2
        self._random = np.random.default_rng(seed)
        self._noise = self._random.standard_normal(2 * np.prod(sensor.colour.size) + 2**19, np.float32)

    def locate(self, picture_points: NDArray[Any]) -> NDArray[Any]:
        """Place (N, 2) points of the picture in space, as (N, 3) millimetres.

        This is the truth, for a camera to project.
        """
        on_card = (picture_points - self._middle) * self._mm_a_pixel
        return np.column_stack([on_card + self._card_centre_mm, self._surface(on_card)])

    def colour(self, picture: Image, brightness: float = 1, noise: float = 2) -> Image:
        """Render the colour camera's view as (H, W, 2) uint8 YUY2, with that much noise in its luma."""
        seen = cv2.remap(picture, *self._colour_map, cv2.INTER_LINEAR, borderValue=_WALL_COLOUR)  # type: ignore[call-overload]
        yuy2 = cv2.cvtColor(cv2.convertScaleAbs(seen, alpha=brightness), cv2.COLOR_RGB2YUV_YUY2)
        luma = cv2.extractChannel(yuy2, 0)
        luma = cv2.addWeighted(luma, 1, self._fresh_noise(luma.shape), noise, 0, dtype=cv2.CV_8U)
        return cv2.insertChannel(luma, yuy2, 0)

    def infrared(self, picture: Image) -> Image:
        """Render the IR camera's view as (H, W) uint16."""
        # Skin and lips look most alike in red light, as they do in near infrared.
        reflectance = 0.06 + (picture[..., 0].astype(np.float32) / 255) ** 1.8
        blur = 0.45 * self._distance_mm / self.sensor.infrared.focal / self._mm_a_pixel
        softened = cv2.GaussianBlur(reflectance, (0, 0), blur)
        level = cv2.remap(softened, self._ir_map, None, cv2.INTER_LINEAR, borderValue=0.5) * self._ir_gain
        return np.asarray(
            np.clip(level + np.sqrt(level) * self._fresh_noise(level.shape), 0, 65535), np.uint16
        )

    def depth(self) -> Image:
        """Render the depth as (H, W) uint16 millimetres, with 0 where it is too near to measure."""
        noisy = self._depth * (1 + 0.002 * self._fresh_noise(self._depth.shape)) + 0.5
        return np.where(noisy < _NEAREST_DEPTH_MM, 0, noisy).astype(np.uint16)

    def _surface(self, on_card_mm: NDArray[Any]) -> NDArray[Any]:
        squared = on_card_mm[..., 0] ** 2 + on_card_mm[..., 1] ** 2
        return np.asarray(self._distance_mm + _BULGE_MM * (1 - np.exp(-squared / (2 * _BULGE_WIDTH_MM**2))))

    def _trace(self, camera: Camera, step: int) -> tuple[NDArray[np.float32], NDArray[Any]]:
        """Find the point of the picture that each pixel sees, and its depth."""
        rays = camera.rays(step)
        origin = np.array([camera.position_mm, 0], np.float32) - self._card_centre_mm
        depth = np.full(rays.shape[:2], self._distance_mm, np.float32)
        for _ in range(3):
            depth = self._surface(rays * depth[..., None] + origin)
        on_card = rays * depth[..., None] + origin
        return np.asarray(on_card / self._mm_a_pixel + self._middle, np.float32), depth

    def _fresh_noise(self, shape: tuple[int, ...]) -> NDArray[np.float32]:
        """Give a slice of one long draw, since drawing two million numbers a frame is slow."""
        size = shape[0] * shape[1]
        start = int(self._random.integers(len(self._noise) - size))
        return self._noise[start : start + size].reshape(shape)
