"""Arrays from a sensor, as the frames that decoding gives."""

import av
from av.video.reformatter import VideoReformatter

from avir_landmarks.shape import Image
from avir_prep.corpus import FrameFlag
from avir_prep.media.picture import Geometry, Picture
from avir_prep.media.timing import Frame


class Stills:
    def __init__(self, colour_width: int, mirrored: bool) -> None:
        self._colour_width, self._mirrored, self._reformatter = colour_width, mirrored, VideoReformatter()

    def frame(self, pixels: Image, time_s: float) -> Frame:
        """From 16-bit IR, or from RGB of any size, which keeps the coordinates of the sensor's own."""
        is_colour = pixels.ndim == 3
        frame = av.VideoFrame.from_ndarray(pixels, "rgb24" if is_colour else "gray16le")
        geometry = Geometry(frame, 1, self._mirrored, self._colour_width / frame.width if is_colour else 1)
        return Frame(Picture(frame, geometry, self._reformatter), time_s, 0, FrameFlag(0))
