"""Open a media file, or say in plain words why it cannot be opened."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from avir_prep.errors import Rejected

LARGEST_PICTURE = (7680, 4320)
# FFmpeg decodes a picture as it opens a file, before its size can be checked. It counts its own padding too.
PIXEL_LIMIT = {"max_pixels": str(2 * LARGEST_PICTURE[0] * LARGEST_PICTURE[1])}
# Before version 19, PyAV refuses a file whose tags are not UTF-8 unless it is told otherwise.
_TAG_ERRORS: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}


@contextmanager
def decoding() -> Iterator[None]:
    """Reject the clip if FFmpeg fails on it within this block."""
    try:
        yield
    except av.FFmpegError as error:
        raise Rejected(f"it cannot be decoded ({error.strerror})") from error


def open_media(path: Path, *, pictures: bool = True) -> InputContainer:
    """Open a file for decoding, or raise Rejected.

    Opening is ten times as quick at 1080p without `pictures`, since FFmpeg then decodes none to probe.
    """
    if not path.stat().st_size:
        raise Rejected("the file is empty")
    try:
        # A playlist can pass for a video; the whitelist keeps it off the network.
        container: InputContainer = av.open(
            path.absolute(),
            options=PIXEL_LIMIT if pictures else PIXEL_LIMIT | {"skip_frame": "all"},
            container_options={"protocol_whitelist": "file"},
            **_TAG_ERRORS,
        )
    except av.FFmpegError as error:
        raise Rejected(f"the file is cut short, damaged or not a video ({error.strerror})") from error
    return container


def video_stream(container: InputContainer) -> VideoStream:
    """Give the first video stream that is not cover art, or raise Rejected."""
    for stream in container.streams.video:
        if Disposition.attached_pic not in stream.disposition:
            if stream.codec_context is None:
                raise Rejected("its video is in a format that FFmpeg cannot decode")
            return stream
    raise Rejected("the file has no video stream")
