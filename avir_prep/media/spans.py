"""Read spans of a long video. Spans that are read in order share one pass of the decoder."""

import threading
from collections import deque
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import av

from avir_prep.errors import Rejected
from avir_prep.media.container import decoding, open_media, video_stream
from avir_prep.media.timing import Frame
from avir_prep.media.video import VideoDecoder

LONGEST_VIDEO_S = 12 * 3600

_FRAMES_KEPT = 3  # Those at the end of one span that may also start the next.
_SEEKS_BACK_S = 0, 1, 4, 16  # Some containers land after the time that is asked for.
_DECODED_THROUGH_S = 5  # Without an index of key frames, a shorter way is not worth a seek.

_latest = threading.local()


class Extent(NamedTuple):
    """Where a video lies on its file's clock."""

    start_s: float
    seconds: float
    lead_s: float
    """How long a player plays the file before the first frame. Subtitles count that time."""


def extent_of(path: Path) -> Extent:
    """Measure a video without decoding more than its first frame. Raises Rejected."""
    with decoding():
        start_s = _cursor_on(path, 1).origin_s
        with open_media(path, pictures=False) as container:
            stream, opening_s = video_stream(container), (container.start_time or 0) / av.time_base
            tick_s = float(stream.time_base or 0)
            if stream.duration:
                end_s = ((stream.start_time or 0) + stream.duration) * tick_s
            else:  # Matroska's own length counts its sound, and a browser's recording has none.
                ends = (
                    own.pts + (own.duration or 0) for own in container.demux(stream) if own.pts is not None
                )
                end_s = max(ends, default=0) * tick_s
    if end_s <= start_s:
        raise Rejected("it has no time stamps, so it cannot be cut; copy it into an MP4")
    if end_s - start_s > LONGEST_VIDEO_S:
        raise Rejected(f"it is longer than {LONGEST_VIDEO_S // 3600} hours; cut it")
    return Extent(start_s, round(end_s - start_s, 3), max(start_s - opening_s, 0))


def read_span(path: Path, start_s: float, end_s: float, threads: int) -> tuple[float, Iterator[Frame]]:
    """Give the time of the video's first frame, and the frames that show between those times after it."""
    with decoding():
        cursor = _cursor_on(path, threads)
    return cursor.origin_s, cursor.between(cursor.origin_s + start_s, cursor.origin_s + end_s)


def _cursor_on(path: Path, threads: int) -> "_Cursor":
    """Each thread keeps its latest video open."""
    stat = path.stat()
    stamp = path, stat.st_size, stat.st_mtime_ns, threads
    if getattr(_latest, "stamp", None) != stamp:
        _latest.cursor, _latest.stamp = _Cursor(path, threads), stamp
    cursor: _Cursor = _latest.cursor
    return cursor


class _Cursor:
    def __init__(self, path: Path, threads: int) -> None:
        self._path, self._threads = path, threads
        self._recent: deque[Frame] = deque()
        self._restart()
        self.origin_s = self._recent[0].time_s

    def between(self, start_s: float, end_s: float) -> Iterator[Frame]:
        with decoding():
            if not self._is_on_the_way_to(start_s):
                self._seek(start_s)
            before = None
            for frame in chain(list(self._recent), self._remembered()):
                if frame.time_s <= start_s + 1e-3:
                    before = frame
                    continue
                if before:
                    yield before
                    before = None
                if frame.time_s >= end_s - 1e-3:
                    return
                yield frame
            if before and before.time_s + before.duration_s > start_s:
                yield before

    def _remembered(self) -> Iterator[Frame]:
        try:
            for frame in self._frames:
                self._recent.append(frame)
                yield frame
        except (Rejected, av.FFmpegError):
            self._recent.clear()  # The decoder has ended, so the next span must seek.
            raise

    def _is_on_the_way_to(self, time_s: float) -> bool:
        """Tell whether to decode on from here, which is so unless a seek would land further on."""
        if not self._recent or self._recent[0].time_s > time_s + 1e-3:
            return False
        stream, here_s = self._decoder.stream, self._recent[-1].time_s
        if time_s - here_s <= _DECODED_THROUGH_S / 5:
            return True
        entries, tick_s = stream.index_entries, float(stream.time_base or 1)
        place = entries.search_timestamp(round(time_s / tick_s)) if len(entries) else -1
        if 0 <= place < len(entries) - 1:
            return bool(entries[place].timestamp * tick_s <= here_s)
        return time_s - here_s <= _DECODED_THROUGH_S

    def _seek(self, time_s: float) -> None:
        stream = self._decoder.stream
        for back_s in _SEEKS_BACK_S:
            if time_s - back_s <= self.origin_s:
                break
            try:
                self._container.seek(int((time_s - back_s) / (stream.time_base or 1)), stream=stream)
                self._frames = self._decoder.frames(from_key_frame=True)
                first = next(self._frames, None)
            except (Rejected, av.FFmpegError):
                continue
            if first and first.time_s <= time_s + 1e-3:
                self._recent = deque([first], _FRAMES_KEPT)
                return
        self._restart()

    def _restart(self) -> None:
        self._container = open_media(self._path)
        self._decoder = VideoDecoder(self._container, self._threads)
        self._frames = self._decoder.frames()
        if not (first := next(self._frames, None)):
            raise Rejected("no picture in it can be decoded")
        self._recent = deque([first], _FRAMES_KEPT)
