"""Stream a file's sound as 16 kHz mono, laid by time under a span of its video."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby, islice
from pathlib import Path

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Discard
from numpy.typing import NDArray

from avir_prep.corpus import SAMPLE_RATE, to_samples
from avir_prep.media.container import open_media

Samples = NDArray[np.int16]

_FRAMES_JOINED = 128
_BLOCK = 4 * SAMPLE_RATE
# Containers round their time stamps. A block this close to the one before is taken to follow on from it.
_STAMP_JITTER_S = 0.015


def read_audio(path: Path, start_s: float, count: int) -> Iterator[tuple[Samples, int]]:
    """Exactly `count` samples from `start_s`, or none if the file has no sound in that span.

    They come in blocks, each with the number of its samples that were recorded. The rest are silence.
    """
    return lay_out(sound_of(path), start_s, count)


def sound_of(path: Path) -> Iterator[av.AudioFrame]:
    with open_media(path, pictures=False) as container:
        stream = container.streams.best("audio")
        if isinstance(stream, AudioStream):
            yield from _decoded(container, stream)


def joined_sound(paths: Iterable[Path], shifts_s: Iterable[float]) -> Iterator[av.AudioFrame]:
    """Each file moved later by its own shift, or else following straight on from the one before."""
    shifts, end_s = iter(shifts_s), 0.0
    for path in paths:
        shift_s = next(shifts, end_s)
        for frame in sound_of(path):
            if frame.pts is not None and frame.time_base:
                frame.pts += round(shift_s / frame.time_base)
                end_s = float(frame.pts * frame.time_base) + frame.samples / frame.rate
            yield frame


def lay_out(frames: Iterable[av.AudioFrame], start_s: float, count: int) -> Iterator[tuple[Samples, int]]:
    pieces = _pieces(frames, start_s, count)
    piece = next(pieces, None)
    for start in range(0, count if piece else 0, _BLOCK):
        block, recorded = np.zeros(min(_BLOCK, count - start), np.int16), 0
        while piece and (offset := piece[0] - start) < len(block):
            fitting, rest = piece[1][: len(block) - offset], piece[1][len(block) - offset :]
            block[offset : offset + len(fitting)] = fitting
            recorded += len(fitting)
            piece = (start + len(block), rest) if len(rest) else next(pieces, None)
        yield block, recorded


def _pieces(frames: Iterable[av.AudioFrame], start_s: float, count: int) -> Iterator[tuple[int, Samples]]:
    """Runs of samples with their offsets from `start_s`: in order, apart, and within `count`."""
    done = 0
    for (time_s, *_), run in groupby(frames, _RunStart(start_s)):
        offset = to_samples(time_s - start_s)
        for samples in _resampled(run):
            first, last = max(offset, done), min(offset + len(samples), count)
            if first < last:
                yield first, samples[first - offset : last - offset]
                done = last
            if done == count:
                return
            offset += len(samples)


def _decoded(container: InputContainer, stream: AudioStream) -> Iterator[av.AudioFrame]:
    for other in container.streams:
        if other is not stream:
            other.discard = Discard.all
    for packet in container.demux(stream):
        with suppress(av.FFmpegError):  # A bad packet becomes a gap, which the caller counts.
            yield from stream.decode(packet)


class _RunStart:
    """Names each frame's unbroken run by when it starts. A jump in time or a new format begins another."""

    def __init__(self, default_s: float) -> None:
        self._run: tuple[float, object] = default_s, None
        self._next_s = default_s

    def __call__(self, frame: av.AudioFrame) -> tuple[float, object]:
        kind = frame.format.name, frame.layout.nb_channels, frame.rate
        time_s = self._next_s if frame.time is None else frame.time
        if kind != self._run[1] or abs(time_s - self._next_s) > _STAMP_JITTER_S:
            self._run, self._next_s = (time_s, kind), time_s
        self._next_s += frame.samples / frame.rate
        return self._run


def _resampled(run: Iterator[av.AudioFrame]) -> Iterator[Samples]:
    """Frames are joined first, since a call to the resampler costs more than its work on one of them."""
    resampler, joined = av.AudioResampler("s16", "mono", SAMPLE_RATE, threads=1), av.AudioFifo()
    while True:
        for frame in islice(run, _FRAMES_JOINED):
            frame.pts = None
            joined.write(frame)
        block = joined.read()
        for part in resampler.resample(block):
            yield np.asarray(part.to_ndarray()[0], np.int16)
        if block is None:
            return
