"""Show a decoded frame upright. Only the parts asked for are ever turned or converted to RGB."""

from copy import copy
from functools import cache, cached_property, lru_cache
from threading import get_ident

import cv2
import numpy as np
from av import VideoFrame
from av.sidedata.sidedata import Type as SideData
from av.video.plane import VideoPlane
from av.video.reformatter import ColorRange, VideoReformatter

from avir_landmarks.plane import Plane
from avir_landmarks.shape import Image, Matrix, Similarity
from avir_prep.media import hdr
from avir_prep.media.container import decoding

# 8-bit planar formats, with the luma pixels across and down that share one chroma pixel.
_CHROMA_BLOCKS = {
    f"yuv{j}{name}p": block
    for j in ("", "j")
    for name, block in {"420": (2, 2), "422": (2, 1), "444": (1, 1), "411": (4, 1)}.items()
}
_TEN_BIT_BLOCKS = {"yuv420p10le": (2, 2), "yuv422p10le": (2, 1), "yuv444p10le": (1, 1)}


class Geometry:
    """A geometry says how a stream's stored pixels map to the upright picture with square pixels."""

    def __init__(
        self, frame: VideoFrame, pixel_aspect: float, mirrored: bool = False, scale: float = 1
    ) -> None:
        turn = np.diag([-1 if mirrored else 1, 1]) @ _display_turn(frame)
        self.stored_size = frame.width, frame.height
        across, down = (int(side) for side in abs(turn) @ self.stored_size)
        self.source_size = across, down
        """This is the width and height, upright but not stretched. Stored landmarks refer to this picture."""
        stretch = abs(turn) @ (pixel_aspect, 1) * scale
        width, height = (round(side) for side in stretch * self.source_size)
        self.size = width, height
        self.source_to_upright = _affine(np.diag(stretch), (stretch - 1) / 2)
        corner = np.maximum(-turn, 0) @ (frame.width - 1, frame.height - 1)
        self.stored_to_upright = self.source_to_upright @ _affine(turn, corner)

    def fitted_into(self, first: "Geometry") -> "Geometry":
        """Give the geometry that centres this picture in `first`, as a player does when the size changes."""
        own, wanted = np.array(self.size), np.array(first.size)
        scale = (wanted / own).min()
        placing = _affine(scale * np.eye(2), (wanted - 1) / 2 - scale * (own - 1) / 2)
        fitted = copy(first)
        fitted.stored_size = self.stored_size
        fitted.stored_to_upright = placing @ self.stored_to_upright
        return fitted


class Picture:
    """A picture is one decoded frame, from which planes and crops are taken on demand."""

    def __init__(self, frame: VideoFrame, geometry: Geometry, reformatter: VideoReformatter) -> None:
        """A stream's pictures share a `reformatter`, which keeps swscale's tables."""
        self._frame = frame
        self._reformatter = reformatter
        self.geometry = geometry

    @cached_property
    def _yuv(self) -> VideoFrame:
        frame, layout = self._frame, self._frame.format
        if layout.name in _CHROMA_BLOCKS:
            return frame
        with decoding():
            if layout.is_rgb or layout.has_palette or layout.name == "gray":
                return frame.reformat(
                    format="yuv444p", dst_colorspace="ITU601", dst_color_range=ColorRange.JPEG, threads=1
                )
            if layout.chroma_height(2) == 1:
                subsampling = "420"
            elif layout.chroma_width(2) == 1:
                subsampling = "422"
            else:
                subsampling = "444"
            return frame.reformat(format=f"yuv{subsampling}p", threads=1)

    @property
    def _is_hdr(self) -> bool:
        return self._frame.color_trc in (hdr.PQ, hdr.HLG)

    @cached_property
    def luma(self) -> Plane:
        """Give the picture's brightness as a uint8 plane."""
        (pixels,) = _planes(self._yuv, 1)
        is_full_range = self._yuv.color_range == ColorRange.JPEG
        if self._is_hdr:
            pixels = cv2.LUT(pixels, hdr.luma_table(self._frame.color_trc, is_full_range))
            is_full_range = True
        return Plane(pixels, self.geometry.stored_to_upright, self.geometry.size, 0 if is_full_range else 16)

    @property
    def has_16_bits(self) -> bool:
        """Tell whether the frame is stored at 16 bits a sample, as a sensor's IR is."""
        return self._frame.format.components[0].bits == 16

    def playable(self) -> VideoFrame:
        """Give the whole of a recorded picture, un-mirrored, as players expect it."""
        frame = self._reformatter.reformat(
            self._frame, format="yuv420p", dst_color_range=ColorRange.MPEG, threads=1
        )
        if self.geometry.stored_to_upright[0, 0] > 0:
            return frame
        flipped = VideoFrame(frame.width, frame.height, "yuv420p")
        flipped.color_range = ColorRange.MPEG
        for pixels, target in zip(_planes(frame), _planes(flipped), strict=True):
            cv2.flip(pixels, 1, target)
        return flipped

    @cached_property
    def infrared(self) -> Plane:
        """Give the picture's brightness as a uint16 plane."""
        frame = self._frame.reformat(format="gray16le", threads=1)
        return Plane(frame.to_ndarray(), self.geometry.stored_to_upright, self.geometry.size)

    def grey(self, to_crop: Matrix, size: tuple[int, int]) -> Image:
        """Warp the luma to a full-range (H, W) uint8 crop. `size` is its width and height."""
        if self._is_hdr:
            return cv2.cvtColor(self.rgb(to_crop, size), cv2.COLOR_RGB2GRAY)
        crop = self.luma.sample(to_crop, size, outside=self.luma.black)
        return cv2.LUT(crop, _full_range(self.luma.black, self.luma.gain))

    def scaled(self, scale: float) -> Image:
        """Give the whole upright picture at that scale, as (H, W, 3) uint8 RGB."""
        width, height = (max(round(side * scale), 1) for side in self.geometry.size)
        return self.rgb(Similarity(scale, 0).matrix(), (width, height))

    def rgb(self, to_crop: Matrix, size: tuple[int, int]) -> Image:
        """Warp the picture to an (H, W, 3) uint8 RGB crop. `size` is its width and height."""
        # Tone-mapping stretches the levels, so HDR keeps its ten bits until then.
        source = self._frame if self._is_hdr and self._frame.format.name in _TEN_BIT_BLOCKS else self._yuv
        # A coarse grid keeps the part's size steady, and swscale then sets itself up only once.
        region = self.luma.region(to_crop, size, alignment=16)
        top, left = region.rows.start, region.columns.start
        name = source.format.name
        part, targets = _scratch_frame(region.columns.stop - left, region.rows.stop - top, name, get_ident())
        part.colorspace, part.color_range = source.colorspace, source.color_range
        chroma = _CHROMA_BLOCKS.get(name) or _TEN_BIT_BLOCKS[name]
        for pixels, target, (across, down) in zip(
            _planes(source), targets, [(1, 1), chroma, chroma], strict=True
        ):
            row, column = top // down, left // across
            target[:] = pixels[row : row + len(target), column : column + target.shape[1]]
        layout = "rgb48le" if self._is_hdr else "rgb24"
        with decoding():
            converted = self._reformatter.reformat(part, format=layout, threads=1)
        crop = region.warp(converted.to_ndarray(), outside=0)
        if self._is_hdr:
            return hdr.tone_map(crop, self._frame.color_trc, self._frame.color_primaries)
        return crop


def _planes(frame: VideoFrame, count: int = 3) -> list[Image]:
    size = 2 if frame.format.name in _TEN_BIT_BLOCKS else 1
    kind, planes = np.uint16 if size == 2 else np.uint8, (VideoPlane(frame, index) for index in range(count))
    return [
        np.ndarray((plane.height, plane.width), kind, plane, 0, (plane.line_size, size))  # type: ignore[arg-type]
        for plane in planes
    ]


@lru_cache(maxsize=8)
def _scratch_frame(width: int, height: int, layout: str, thread: int) -> tuple[VideoFrame, list[Image]]:
    """Give a frame to fill, with its planes. Successive crops are mostly of one size."""
    frame = VideoFrame(width, height, layout)
    return frame, _planes(frame)


def _display_turn(frame: VideoFrame) -> Matrix:
    """Give the quarter turns and flips that the file asks a player for, as a (2, 2) matrix."""
    tag = frame.side_data.get(SideData.DISPLAYMATRIX)
    if tag is None:
        return np.eye(2)
    asked = np.frombuffer(bytes(tag), np.int32).reshape(3, 3)[:2, :2].T.astype(float)
    kept = np.eye(2) if abs(asked[0, 0]) >= abs(asked[0, 1]) else 1 - np.eye(2)
    return kept * np.where(asked < 0, -1, 1)


def _affine(linear: Matrix, shift: Matrix) -> Matrix:
    matrix = np.eye(3)
    matrix[:2, :2], matrix[:2, 2] = linear, shift
    return matrix


@cache
def _full_range(black: int, gain: float) -> Image:
    return np.array(np.clip(np.rint((np.arange(256) - black) * gain), 0, 255), np.uint8)
