"""Stream a file's sound as 16 kHz mono, laid by time under a span of its video."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, groupby
from pathlib import Path

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Discard
from numpy.typing import NDArray

from avir_prep.corpus import SAMPLE_RATE, to_samples
from avir_prep.errors import Rejected
from avir_prep.media.container import open_media

Samples = NDArray[np.int16]

_BLOCK = 4 * SAMPLE_RATE
# Containers round their time stamps. A block this close to the one before is taken to follow on from it.
_STAMP_JITTER = to_samples(0.015)


def read_audio(path: Path, start_s: float, count: int) -> Iterator[tuple[Samples, int]]:
    """Exactly `count` samples from `start_s`, or none if the file has no sound in that span.

    They come in blocks, each with the number of its samples that were recorded. The rest are silence.
    """
    pieces = _pieces(path, start_s, count)
    piece = next(pieces, None)
    for start in range(0, count if piece else 0, _BLOCK):
        block, recorded = np.zeros(min(_BLOCK, count - start), np.int16), 0
        while piece and (offset := piece[0] - start) < len(block):
            fitting, rest = piece[1][: len(block) - offset], piece[1][len(block) - offset :]
            block[offset : offset + len(fitting)] = fitting
            recorded += len(fitting)
            piece = (start + len(block), rest) if len(rest) else next(pieces, None)
        yield block, recorded


def _pieces(path: Path, start_s: float, count: int) -> Iterator[tuple[int, Samples]]:
    """Runs of samples with their offsets from `start_s`: in order, apart, and within `count`."""
    with open_media(path) as container:
        stream = container.streams.best("audio")
        if not isinstance(stream, AudioStream):
            return
        done, following = 0, None
        for block in _resampled(_decoded(container, stream)):
            offset = (following or 0) if block.pts is None else to_samples(block.time - start_s)
            if following is not None and abs(offset - following) <= _STAMP_JITTER:
                offset = following
            following = offset + block.samples
            first, last = max(offset, done), min(following, count)
            if first < last:
                samples = np.frombuffer(block.planes[0], np.int16, block.samples)
                yield first, samples[first - offset : last - offset]
                done = last
            if done == count:
                return


def _decoded(container: InputContainer, stream: AudioStream) -> Iterator[av.AudioFrame]:
    for other in container.streams:
        if other is not stream:
            other.discard = Discard.all
    for packet in container.demux(stream):
        with suppress(av.FFmpegError):  # A bad packet becomes a gap, which the caller counts.
            yield from stream.decode(packet)


def _resampled(frames: Iterable[av.AudioFrame]) -> Iterator[av.AudioFrame]:
    try:
        for _, run in groupby(frames, lambda frame: (frame.format.name, frame.layout.name, frame.rate)):
            resampler = av.AudioResampler("s16", "mono", SAMPLE_RATE, threads=1)
            for frame in chain(run, [None]):
                yield from resampler.resample(frame)
    except av.FFmpegError as error:
        raise Rejected(f"its sound cannot be decoded ({error.strerror})") from error
