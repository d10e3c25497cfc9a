"""Convert one take, in a worker. Its folder appears whole or not at all."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from itertools import chain, count, pairwise
from pathlib import Path

import numpy as np

from avir_prep.corpus import FrameFlag, Take, to_samples
from avir_prep.errors import Rejected
from avir_prep.files import is_vacant, published_folder
from avir_prep.media.audio import Samples
from avir_prep.media.footage import Footage, Moment
from avir_prep.media.timing import LONGEST_CLIP_S
from avir_prep.media.writer import Mp4, wav_writer

FPS = 30
_RECORD = "conversion.json"


def convert_take(take: Take, folder: Path, full_range: bool, threads: int) -> tuple[bool, list[str]]:
    """Whether there was work to do, and what the user should know."""
    stamp = [[path.stat().st_size, path.stat().st_mtime_ns] for path in sorted(take.files)], full_range
    with suppress(OSError, ValueError, KeyError):
        done = json.loads((folder / _RECORD).read_bytes())
        if done["source"] == list(stamp) and all((folder / name).exists() for name in done["files"]):
            return False, done["warnings"]
    if folder.is_file() or not (is_vacant(folder) or (folder / _RECORD).exists()):
        raise Rejected(f"{folder} holds other files, so it was left alone")

    footage = Footage(take, full_range=full_range)
    with published_folder(folder) as scratch:
        repeats, warnings = _write(footage, scratch, threads)
        if take.text:
            (scratch / f"{footage.streams[0]}.txt").write_text(f"{take.text}\n", "utf-8")
        files = sorted(path.name for path in scratch.iterdir())
        record = {
            "source": stamp,
            "files": files,
            "ir_white": footage.white,
            "repeated_frames": repeats,
            "warnings": warnings,
        }
        (scratch / _RECORD).write_text(json.dumps(record))
    return True, warnings


def _write(footage: Footage, folder: Path, threads: int) -> tuple[dict[str, list[int]], list[str]]:
    moments = footage.moments(FPS, whole=True)
    first = next(moments)
    sound = footage.audio(first.time_s, to_samples(LONGEST_CLIP_S + 60))
    opening = next(sound, None)
    slices = _a_frame_at_a_time(chain([opening], sound)) if opening else None
    repeats: dict[str, list[int]] = {stream: [] for stream in footage.streams}
    cut_short: list[str] = []
    with ExitStack() as stack:
        videos = {
            stream: stack.enter_context(closing(Mp4(folder / f"{stream}.mp4", FPS, bool(slices), threads)))
            for stream in footage.streams
        }
        write_wav = stack.enter_context(wav_writer(folder / "audio.wav")) if slices else None
        for number, moment in enumerate(_as_far_as_they_go(chain([first], moments), cut_short)):
            samples = next(slices) if slices else None
            if write_wav and samples is not None:
                write_wav(samples)
            for stream, frame in moment.frames.items():
                plane = footage.visible_ir(frame) if stream == "ir" else None
                videos[stream].write(
                    plane.sample(np.eye(3), plane.size) if plane else frame.picture.playable(), samples
                )
                if FrameFlag.REPEATED in frame.flags:
                    repeats[stream].append(number)
    lacking = [
        name
        for name, had in [("colour", "rgb" in videos), ("IR", "ir" in videos), ("sound", slices)]
        if not had
    ]
    warnings = [*footage.warnings, *cut_short, *(f"it has no {name}" for name in lacking)]
    warnings += [
        f"{len(frames)} {stream} frames are repeats" for stream, frames in repeats.items() if len(frames) > 2
    ]
    return repeats, warnings


def _as_far_as_they_go(moments: Iterator[Moment], reasons: list[str]) -> Iterator[Moment]:
    try:
        yield from moments
    except Rejected as rejection:
        reasons.append(f"it ends early: {rejection}")


def _a_frame_at_a_time(blocks: Iterator[tuple[Samples, int]]) -> Iterator[Samples]:
    held = np.zeros(0, np.int16)
    for start, end in pairwise(to_samples(number / FPS) for number in count()):
        if len(held) < end - start:
            held = np.concatenate([held, next(blocks)[0]])
        yield held[: end - start]
        held = held[end - start :]
