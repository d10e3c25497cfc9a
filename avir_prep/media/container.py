"""Open a media file, or say in plain words why it cannot be opened."""

from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from avir_prep.errors import Rejected

MediaError = av.FFmpegError
LARGEST_PICTURE = (7680, 4320)
# FFmpeg decodes a picture as it opens a file, before its size can be checked. It counts its own padding too.
PIXEL_LIMIT = {"max_pixels": str(2 * LARGEST_PICTURE[0] * LARGEST_PICTURE[1])}


def open_media(path: Path, *, pictures: bool = True) -> InputContainer:
    """Opening is ten times as quick at 1080p without `pictures`, since FFmpeg then decodes none to probe."""
    if not path.stat().st_size:
        raise Rejected("the file is empty")
    try:
        # A playlist can pass for a video; the whitelist keeps it off the network.
        return av.open(
            path.absolute(),
            options=PIXEL_LIMIT if pictures else PIXEL_LIMIT | {"skip_frame": "all"},
            container_options={"protocol_whitelist": "file"},
            metadata_errors="ignore",
        )
    except av.FFmpegError as error:
        raise Rejected(f"the file is cut short, damaged or not a video ({error.strerror})") from error


def video_stream(container: InputContainer) -> VideoStream:
    for stream in container.streams.video:
        if Disposition.attached_pic not in stream.disposition:
            if stream.codec_context is None:
                raise Rejected("its video is in a format that FFmpeg cannot decode")
            return stream
    raise Rejected("the file has no video stream")
