"""Pack crops as H.264, a packet a frame, to be kept inside another file."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from avir_landmarks.shape import Image
from avir_prep.errors import Rejected
from avir_prep.media.writer import as_yuv

# With no B-frames, packets are in the order of their frames. The tuning serves measured error, not the eye.
_X264 = {"crf": "15", "preset": "veryfast", "tune": "psnr,fastdecode", "bf": "0", "sc_threshold": "0"}


def pack_frames(pictures: Image) -> list[bytes]:
    """Encode (T, H, W, 3) RGB or (T, H, W) grey uint8 pictures. Only the first packet needs no other."""
    encoder: Any = av.CodecContext.create("libx264", "w")
    reformatter, packets = VideoReformatter(), []
    for number, picture in enumerate(pictures):
        frame = as_yuv(picture, reformatter)
        if not number:
            encoder.width, encoder.height, encoder.pix_fmt = frame.width, frame.height, "yuv420p"
            encoder.time_base, encoder.thread_count, encoder.options = Fraction(1, 25), 1, dict(_X264)
        frame.pts = number
        packets += encoder.encode(frame)
    return [bytes(packet) for packet in [*packets, *encoder.encode()]]


def unpack_frames(packets: Iterable[Any], skipped: int, pictures: Image) -> None:
    """Decode packets into `pictures`, after some frames that are not wanted. Raises Rejected if damaged."""
    decoder: Any = av.CodecContext.create("h264", "r")
    decoder.thread_count, reformatter = 1, VideoReformatter()
    layout, (height, width), place = "rgb24" if pictures.ndim == 4 else "gray", pictures.shape[1:3], -skipped
    try:
        for packet in [*map(av.Packet, packets), None]:
            for frame in decoder.decode(packet):
                if frame.is_corrupt or place == len(pictures):
                    raise Rejected("a frame of its video is corrupt")
                if place >= 0:
                    converted = reformatter.reformat(frame, format=layout, threads=1)
                    np.copyto(pictures[place], converted.to_ndarray()[:height, :width])
                place += 1
    except av.FFmpegError as error:
        raise Rejected(f"its video cannot be decoded: {error.strerror}") from error
    if place != len(pictures):
        raise Rejected("its video lacks frames")
