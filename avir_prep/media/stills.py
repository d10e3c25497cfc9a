"""Turn arrays from a sensor into the frames that decoding gives."""

import av
from av.video.reformatter import VideoReformatter

from avir_landmarks.shape import Image
from avir_prep.corpus import FrameFlag
from avir_prep.media.picture import Geometry, Picture
from avir_prep.media.timing import Frame


class Stills:
    """This makes frames for one sensor, whose colour pictures are `colour_width` pixels wide."""

    def __init__(self, colour_width: int, mirrored: bool) -> None:
        self._colour_width = colour_width
        self._mirrored = mirrored
        self._reformatter = VideoReformatter()

    def frame(self, pixels: Image, time_s: float) -> Frame:
        """Make a frame from (H, W) uint8 or uint16 IR or (H, W, 3) uint8 RGB.

        RGB may be of any size, and keeps the coordinates of the sensor's own picture.
        """
        is_colour = pixels.ndim == 3
        grey = "gray" if pixels.itemsize == 1 else "gray16le"
        frame = av.VideoFrame.from_ndarray(pixels, "rgb24" if is_colour else grey)
        scale = self._colour_width / frame.width if is_colour else 1
        geometry = Geometry(frame, 1, self._mirrored, scale)
        return Frame(Picture(frame, geometry, self._reformatter), time_s, 0, FrameFlag(0))
