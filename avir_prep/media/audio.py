"""Stream a file's sound as 16 kHz mono, laid by time under a span of its video."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby, islice
from math import inf
from pathlib import Path

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Discard
from numpy.typing import NDArray

from avir_prep.corpus import SAMPLE_RATE, to_samples
from avir_prep.media.container import decoding, open_media

Samples = NDArray[np.int16]

_FRAMES_JOINED = 128
_BLOCK = 4 * SAMPLE_RATE
# Containers round their time stamps. A block this close to the one before is taken to follow on from it.
_STAMP_JITTER_S = 0.015
_SETTLING_S = 0.2  # A decoder's first output after a seek lacks what came before.
_SEEK_EARLY_S = 1  # Sound may be stored well ahead of its pictures.
_OPPOSED = 0.3  # The share of their power that two channels lose by cancelling.


def read_audio(path: Path, start_s: float, count: int) -> Iterator[tuple[Samples, int]]:
    """Yield exactly `count` samples from `start_s`, or none if the file has no sound in that span.

    They come in (N,) int16 blocks, each with the number of its samples that were recorded. The rest are
    silence.
    """
    return lay_out(sound_of(path, start_s), start_s, count)


def sound_of(path: Path, from_s: float = 0) -> Iterator[av.AudioFrame]:
    """Decode the file's main sound track or, if nothing of it decodes, the next one that does.

    It starts at or some way before `from_s`.
    """
    tried: set[int] = set()
    while True:
        with open_media(path, pictures=False) as container:
            tracks = [container.streams.best("audio"), *container.streams.audio]
            untried = [
                track for track in tracks if isinstance(track, AudioStream) and track.index not in tried
            ]
            if not untried:
                return
            tried.add(untried[0].index)
            frames = _decoded(container, untried[0], from_s)
            if first := next(frames, None):
                yield first
                yield from frames
                return


def sound_between(path: Path, start_s: float, end_s: float, shift_s: float = 0) -> Iterator[av.AudioFrame]:
    """Decode the sound that overlaps a span, once it is moved later by `shift_s`."""
    for frame in sound_of(path, start_s - shift_s):
        if frame.pts is not None and frame.time_base:
            frame.pts += round(shift_s / frame.time_base)
            if (frame.time or 0) >= end_s:
                return
            if (frame.time or 0) + frame.samples / frame.rate <= start_s:
                continue
        yield frame


def joined_sound(paths: Iterable[Path], shifts_s: Iterable[float]) -> Iterator[av.AudioFrame]:
    """Decode several files as one sound.

    Each is moved later by its own shift, or else follows straight on from the one before.
    """
    shifts = iter(shifts_s)
    end_s = 0.0
    for path in paths:
        shift_s = next(shifts, end_s)
        for frame in sound_of(path):
            if frame.pts is not None:
                if shift_s and frame.time_base:
                    frame.pts += round(shift_s / frame.time_base)
                end_s = (frame.time or 0) + frame.samples / frame.rate
            yield frame


def lay_out(frames: Iterable[av.AudioFrame], start_s: float, count: int) -> Iterator[tuple[Samples, int]]:
    """Place decoded frames by their times, and yield blocks as `read_audio` does."""
    pieces = _pieces(frames, start_s, count)
    piece = next(pieces, None)
    if piece is None:
        return
    for start in range(0, count, _BLOCK):
        block = np.zeros(min(_BLOCK, count - start), np.int16)
        recorded = 0
        while piece:
            piece_start, samples = piece
            offset = piece_start - start
            room = len(block) - offset
            if room <= 0:
                break
            fitting, rest = samples[:room], samples[room:]
            block[offset : offset + len(fitting)] = fitting
            recorded += len(fitting)
            piece = (start + len(block), rest) if len(rest) else next(pieces, None)
        yield block, recorded


def _pieces(frames: Iterable[av.AudioFrame], start_s: float, count: int) -> Iterator[tuple[int, Samples]]:
    """Yield runs of samples with their offsets from `start_s`: in order, apart, and within `count`."""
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


def _decoded(container: InputContainer, stream: AudioStream, from_s: float) -> Iterator[av.AudioFrame]:
    if stream.codec_context is None:  # FFmpeg has no decoder for it.
        return
    settled_s = from_s - _SETTLING_S
    if settled_s > _SEEK_EARLY_S:
        with suppress(av.FFmpegError):  # Then it is read from the start.
            # By the main stream, since Matroska indexes only its video.
            container.seek(int((settled_s - _SEEK_EARLY_S) * av.time_base))
    for other in container.streams:
        if other is not stream:
            other.discard = Discard.all
    first_stamp = settled_s / (stream.time_base or 1) if settled_s > 0 else -inf
    with decoding():
        for packet in container.demux(stream):
            if packet.pts is not None and packet.pts + (packet.duration or 0) < first_stamp:
                continue
            with suppress(av.FFmpegError):  # A bad packet becomes a gap, which the caller counts.
                yield from stream.decode(packet)


class _RunStart:
    """This key names a frame's unbroken run by its start. A jump in time or a new format begins another."""

    def __init__(self, default_s: float) -> None:
        self._run: tuple[float, object] = default_s, None
        self._next_s = default_s

    def __call__(self, frame: av.AudioFrame) -> tuple[float, object]:
        kind = frame.format.name, frame.layout.nb_channels, frame.rate
        time_s = self._next_s if frame.time is None else frame.time
        if kind != self._run[1] or abs(time_s - self._next_s) > _STAMP_JITTER_S:
            self._run = time_s, kind
            self._next_s = time_s
        self._next_s += frame.samples / frame.rate
        return self._run


def _resampled(run: Iterator[av.AudioFrame]) -> Iterator[Samples]:
    """Resample a run, joining its frames first: a call to the resampler costs more than one frame's work."""
    resampler = av.AudioResampler("s16", "mono", SAMPLE_RATE, threads=1)
    joined = av.AudioFifo()
    while True:
        with decoding():
            for frame in islice(run, _FRAMES_JOINED):
                frame.pts = None
                joined.write(frame)
            block = joined.read()
            parts = resampler.resample(None if block is None else _in_phase(block))  # None flushes it.
        for part in parts:
            yield np.asarray(part.to_ndarray()[0], np.int16)
        if block is None:
            return


def _in_phase(block: av.AudioFrame) -> av.AudioFrame:
    """Invert the right channel if it opposes the left, as from a miswired cable. Mixed, they would cancel."""
    if block.layout.nb_channels != 2:
        return block
    samples = block.to_ndarray()
    channels = samples if block.format.is_planar else samples.reshape(-1, 2).T
    sparse = channels[:, ::7].astype(np.float32)
    left, right = sparse - sparse.mean(axis=1, keepdims=True)
    if 2 * (left @ right) >= -_OPPOSED * (left @ left + right @ right):
        return block
    # For integers, ~ inverts the wave without overflow, whether or not they are signed.
    channels[1] = -channels[1] if channels.dtype.kind == "f" else ~channels[1]
    mended = av.AudioFrame.from_ndarray(samples, block.format.name, block.layout)
    mended.sample_rate, mended.time_base = block.sample_rate, block.time_base
    return mended
