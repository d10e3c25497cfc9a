"""A decoded frame, seen upright. Only the parts asked for are ever turned or converted to RGB."""

from functools import cache, cached_property

import cv2
import numpy as np
from av import VideoFrame
from av.sidedata.sidedata import Type as SideData
from av.video.reformatter import ColorRange

from avir_landmarks.plane import Plane
from avir_landmarks.shape import Image, Matrix

# 8-bit planar formats, with the luma pixels across and down that share one chroma pixel.
_CHROMA_BLOCKS = {
    f"yuv{j}{name}p": block
    for j in ("", "j")
    for name, block in {"420": (2, 2), "422": (2, 1), "444": (1, 1), "411": (4, 1)}.items()
}
# The red and blue weights of luma, by FFmpeg's colour space number. Like FFmpeg, assume BT.601.
_BT601 = (0.299, 0.114)
_LUMA_WEIGHTS = {1: (0.2126, 0.0722), 7: (0.212, 0.087), 9: (0.2627, 0.0593), 10: (0.2627, 0.0593)}


class Geometry:
    """How a stream's stored pixels map to the upright picture with square pixels."""

    def __init__(self, frame: VideoFrame, pixel_aspect: float) -> None:
        turn = _display_turn(frame)
        self.stored_size = frame.width, frame.height
        self.source_size = tuple(int(side) for side in abs(turn) @ self.stored_size)
        """Width and height, upright but not stretched. Stored landmarks refer to this picture."""
        stretch = abs(turn) @ (pixel_aspect, 1)
        width, height = (round(side) for side in stretch * self.source_size)
        self.size = width, height
        self.source_to_upright = _affine(np.diag(stretch), (stretch - 1) / 2)
        corner = np.maximum(-turn, 0) @ (frame.width - 1, frame.height - 1)
        self.stored_to_upright = self.source_to_upright @ _affine(turn, corner)


class Picture:
    def __init__(self, frame: VideoFrame, geometry: Geometry) -> None:
        self._frame = frame
        self.geometry = geometry

    @cached_property
    def _yuv(self) -> VideoFrame:
        frame, layout = self._frame, self._frame.format
        if layout.name in _CHROMA_BLOCKS:
            return frame
        if layout.is_rgb or layout.has_palette:
            return frame.reformat(
                format="yuv444p", dst_colorspace="ITU601", dst_color_range=ColorRange.JPEG, threads=1
            )
        halved = layout.chroma_height(2) == 1
        return frame.reformat(format="yuv420p" if halved else "yuv444p", threads=1)

    @cached_property
    def luma(self) -> Plane:
        black = 0 if self._yuv.color_range == ColorRange.JPEG else 16
        return Plane(self._pixels(0), self.geometry.stored_to_upright, self.geometry.size, black)

    def grey(self, to_crop: Matrix, size: tuple[int, int]) -> Image:
        """Full-range luma, warped to `size`."""
        crop = self.luma.sample(to_crop, size, black_border=True)
        return cv2.LUT(crop, _full_range(self.luma.black))

    def rgb(self, to_crop: Matrix, size: tuple[int, int]) -> Image:
        """RGB, warped to `size`."""
        to_upright = self.geometry.stored_to_upright @ _chroma_to_luma(self._yuv.format.name)
        chroma = (Plane(self._pixels(index), to_upright, self.geometry.size, 128) for index in (1, 2))
        yuv = cv2.merge([plane.sample(to_crop, size, black_border=True) for plane in (self.luma, *chroma)])
        return cv2.transform(yuv, _yuv_to_rgb(self._yuv.colorspace, self.luma.black))

    def _pixels(self, index: int) -> Image:
        plane = self._yuv.planes[index]
        rows = np.frombuffer(plane, np.uint8).reshape(plane.height, -1)
        return rows[:, : plane.width]


def _display_turn(frame: VideoFrame) -> Matrix:
    """The quarter turns and flips that the file asks a player for."""
    tag = frame.side_data.get(SideData.DISPLAYMATRIX)
    if tag is None:
        return np.eye(2)
    asked = np.frombuffer(tag, np.int32).reshape(3, 3)[:2, :2].T.astype(float)
    kept = np.eye(2) if abs(asked[0, 0]) >= abs(asked[0, 1]) else 1 - np.eye(2)
    return kept * np.where(asked < 0, -1, 1)


def _affine(linear: Matrix, shift: Matrix) -> Matrix:
    matrix = np.eye(3)
    matrix[:2, :2], matrix[:2, 2] = linear, shift
    return matrix


@cache
def _chroma_to_luma(format_name: str) -> Matrix:
    block = np.array(_CHROMA_BLOCKS[format_name], float)
    return _affine(np.diag(block), (block - 1) / 2)


@cache
def _full_range(black: int) -> Image:
    gain = 255 / 219 if black else 1
    return np.clip(np.rint((np.arange(256) - black) * gain), 0, 255).astype(np.uint8)


@cache
def _yuv_to_rgb(colour_space: int, black: int) -> Matrix:
    red, blue = _LUMA_WEIGHTS.get(colour_space, _BT601)
    luma = np.array([red, 1 - red - blue, blue])
    to_yuv = np.array([luma, ((0, 0, 1) - luma) / (2 - 2 * blue), ((1, 0, 0) - luma) / (2 - 2 * red)])
    to_rgb = np.linalg.inv(to_yuv) * (255 / np.array([219, 224, 224]) if black else 1)
    return np.column_stack([to_rgb, -to_rgb @ (black, 128, 128)])
