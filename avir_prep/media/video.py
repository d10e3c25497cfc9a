"""Stream a video's frames with their times."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from itertools import chain, count, dropwhile, groupby
from math import prod
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.filter import Graph
from av.video.reformatter import VideoReformatter
from av.video.stream import VideoStream

from avir_prep.corpus import FrameFlag
from avir_prep.errors import Rejected
from avir_prep.media.container import LARGEST_PICTURE, PIXEL_LIMIT, decoding, open_media, video_stream
from avir_prep.media.picture import Geometry, Picture
from avir_prep.media.timing import Frame, check_length
from avir_prep.runtime.files import printable

_PIXELS_AHEAD, _MOST_FRAMES_AHEAD = 20_000_000, 64
_MISSING_END_S = 0.2  # Headers round their lengths, and count the padding of audio codecs.
_MISSING_GREY = 127, 129  # What a decoder shows in place of a picture that it lacks.
_MISSING_SHARE, _SMEARED_SHARE = 0.99, 0.25


def read_frames(
    path: Path, threads: int = 1, mirrored: bool = False, *, probe: bool = True, every: int = 1
) -> Iterator[Frame]:
    """Yield the frames that decode, de-interlaced. Rejected may be raised even after the last.

    The recorder's files need no `probe`, in which FFmpeg decodes seven frames to learn their order.
    Where frames decode independently, only one in `every` is given.
    """

    def frames() -> Iterator[Frame]:
        with open_media(path, pictures=probe) as container, decoding():
            check_length((container.duration or 0) / av.time_base)
            yield from VideoDecoder(container, threads, mirrored, every).frames()

    return _read_ahead(frames()) if threads > 1 else frames()


def _read_ahead(frames: Iterator[Frame]) -> Iterator[Frame]:
    """Decode in another thread, or the decoder's own would idle while a block of frames is tracked."""
    pool = ThreadPoolExecutor(1)
    try:
        coming = deque([pool.submit(next, frames, None)])
        while frame := coming.popleft().result():
            depth = min(max(_PIXELS_AHEAD // prod(frame.picture.geometry.stored_size), 1), _MOST_FRAMES_AHEAD)
            coming.extend(pool.submit(next, frames, None) for _ in range(depth - len(coming)))
            yield frame
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


class VideoDecoder:
    """Decodes a file's video from wherever its container stands. Read from the start before any seek."""

    def __init__(
        self, container: InputContainer, threads: int, mirrored: bool = False, every: int = 1
    ) -> None:
        self._container, self._mirrored = container, mirrored
        self.stream = stream = video_stream(container)
        _check_limits(stream)
        decoder = stream.codec_context
        # One more than the cores, as FFmpeg itself would take, since its threads wait for each other.
        decoder.thread_type, decoder.thread_count = "AUTO", threads + 1 if threads > 1 else 1
        decoder.options = dict(PIXEL_LIMIT)
        self._every = every if decoder.codec.intra_only else 1
        # AVI stores decoding times alone, which with B-frames run late by the decoder's delay.
        self._delay = None if container.format.name == "avi" and decoder.has_b_frames else 0
        self._first: Geometry | None = None
        # Read now: in a file that was not probed, FFmpeg later replaces it with a wrong guess.
        self._start = stream.start_time or 0

    def frames(self, from_key_frame: bool = False) -> Iterator[Frame]:
        """Yield frames as `read_frames` does. After a seek, start `from_key_frame`."""
        stream = self.stream
        usual_duration_s = 1 / float(stream.guessed_rate or stream.average_rate or 25)
        tick_s = float(stream.time_base or 0)
        reformatter = VideoReformatter()
        pixel_aspect = float(stream.sample_aspect_ratio or 1)
        geometry = self._first
        next_time_s = 0.0
        damaged = is_smeared = False
        decoded = dropwhile(lambda frame: from_key_frame and not frame.key_frame, self._decoded())
        for frame in _deinterlaced(decoded, stream):
            if geometry is None or self._first is None:
                self._first = geometry = Geometry(frame, pixel_aspect, self._mirrored)
            elif (frame.width, frame.height) != geometry.stored_size:  # As in calls and browser recordings.
                geometry = Geometry(frame, pixel_aspect, self._mirrored).fitted_into(self._first)
            time_s = next_time_s if frame.pts is None else frame.pts * tick_s
            duration_s = (frame.duration * tick_s or usual_duration_s) * self._every
            next_time_s = time_s + duration_s
            damaged = frame.is_corrupt or (damaged and not frame.key_frame)
            flags = FrameFlag.DAMAGED if damaged else FrameFlag(0)
            picture = Picture(frame, geometry, reformatter)
            if frame.key_frame or is_smeared:
                is_smeared = _grey_share(picture) > (_SMEARED_SHARE if is_smeared else _MISSING_SHARE)
            yield Frame(picture, time_s, duration_s, flags, is_smeared)

    def _decoded(self) -> Iterator[av.VideoFrame]:
        """Decode past bad packets, whose frames then show as repeats, but not past a missing end."""
        container, stream = self._container, self.stream
        ends: dict[int, int] = {}
        ends_badly, numbers = False, count()
        try:
            for packet in container.demux():
                stamp = packet.dts if packet.pts is None else packet.pts
                if packet.size and stamp is not None:
                    end = stamp + (packet.duration or 0)
                    ends[packet.stream_index] = max(end, ends.get(packet.stream_index, end))
                if packet.stream is not stream:
                    continue
                if packet.size:
                    ends_badly = packet.is_corrupt
                    if next(numbers) % self._every:
                        continue
                try:
                    frames = stream.decode(packet)
                except av.FFmpegError:
                    frames = []
                    ends_badly = True
                for frame in frames:
                    ends_badly |= frame.is_corrupt
                    stamp = frame.best_effort_timestamp
                    if stamp is not None and self._delay is None:
                        self._delay = stamp - self._start
                    frame.pts = None if stamp is None else stamp - (self._delay or 0)
                    yield frame
        except av.FFmpegError as error:
            raise Rejected(f"the file is damaged part of the way through ({error.strerror})") from error
        if ends_badly:
            raise Rejected("the file is cut short: it ends in the middle of a frame; copy it again")
        if stream.index in ends:
            _check_whole(container, stream, self._start, ends)


def read_pictures(paths: Sequence[Path], fps: float) -> Iterator[Frame]:
    """Yield each picture file as a frame, at that rate."""
    check_length(len(paths) / fps)
    usual = ""
    for number, path in enumerate(paths):
        name = printable(path.name)
        try:
            frames = list(read_frames(path))
        except Rejected as rejection:
            raise Rejected(f"in {name}, {rejection}") from None
        if not frames:
            raise Rejected(f"{name} cannot be decoded")
        size = "{}x{}".format(*frames[0].picture.geometry.size)
        if size != (usual := usual or size):
            raise Rejected(f"its pictures differ in size: {name} is {size}, and those before it {usual}")
        yield replace(frames[0], time_s=number / fps, duration_s=1 / fps)


def _grey_share(picture: Picture) -> float:
    if picture.has_16_bits:
        return 0
    glance, (darkest, lightest) = picture.luma.glance, _MISSING_GREY
    return int(np.count_nonzero((glance >= darkest) & (glance <= lightest))) / glance.size


def _check_limits(stream: VideoStream) -> None:
    width, height = LARGEST_PICTURE
    pixels = stream.codec_context.width * stream.codec_context.height
    if not pixels:
        raise Rejected(f"its picture is damaged, or far larger than {width}x{height}")
    if pixels > width * height:
        raise Rejected(f"its picture is larger than {width}x{height}; scale it down")
    if not 1 / 4 <= (stream.sample_aspect_ratio or 1) <= 4:
        raise Rejected(f"its pixel aspect ratio of {stream.sample_aspect_ratio} is not believable")


def _check_whole(container: InputContainer, stream: VideoStream, start: int, ends: dict[int, int]) -> None:
    tick_s = float(stream.time_base or 0)
    # AVI counts ticks in `frames`, and FFmpeg shortens its `duration` to what the file holds.
    ticks = stream.frames if container.format.name == "avi" else stream.duration
    if ticks:
        declared_s = ticks * tick_s
        found_s = (ends[stream.index] - start) * tick_s
    else:
        declared_s = (container.duration or 0) / av.time_base
        found_s = max(float(end * (container.streams[index].time_base or 0)) for index, end in ends.items())
    if found_s < declared_s - _MISSING_END_S:
        raise Rejected(
            f"the file is cut short: it holds {found_s:.2f} s of {declared_s:.2f} s; copy it again"
        )


def _deinterlaced(frames: Iterator[av.VideoFrame], stream: VideoStream) -> Iterator[av.VideoFrame]:
    for _, alike in groupby(frames, lambda frame: (frame.width, frame.height)):  # A filter takes one size.
        for frame in alike:
            if frame.interlaced_frame:
                yield from _through_bwdif(frame, alike, stream)  # noqa: B031
            else:
                yield frame


def _through_bwdif(
    first: av.VideoFrame, rest: Iterable[av.VideoFrame], stream: VideoStream
) -> Iterator[av.VideoFrame]:
    graph = Graph()
    graph.threads = 1
    graph.link_nodes(
        graph.add_buffer(None, first.width, first.height, first.format, time_base=stream.time_base),
        graph.add("bwdif", "mode=send_frame:deint=interlaced"),
        graph.add("settb", str(stream.time_base)),  # bwdif halves the tick.
        graph.add("buffersink"),
    ).configure()
    for frame in chain([first], rest, [None]):
        graph.vpush(frame)
        with suppress(BlockingIOError, EOFError):
            while True:
                yield graph.vpull()
