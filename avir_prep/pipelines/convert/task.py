"""Convert one take, in a worker. Its files appear only once they are all whole."""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import chain, count, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from avir_prep.corpus import FrameFlag, Take, to_samples
from avir_prep.corpus.records import CONVERSION, Conversion, read_conversion, write_record
from avir_prep.errors import Rejected
from avir_prep.media.audio import Samples
from avir_prep.media.streams import FrameSet
from avir_prep.media.take_reader import TakeReader
from avir_prep.media.timing import LONGEST_CLIP_S
from avir_prep.media.writer import Mp4, wav_writer
from avir_prep.runtime.files import digest_of, scratch_folder
from avir_protocols.languages import UNDETERMINED

FPS = 30
PRESET = "ultrafast"  # At 1080p it is three times as quick as x264's next, as faithful, and a sixth larger.


class Converted(NamedTuple):
    """This is the result of converting one take."""

    is_fresh: bool
    """This is false if an earlier conversion still held."""
    warnings: list[str]


def convert_take(take: Take, out: Path, full_range: bool, threads: int) -> Converted:
    """Convert a take into its own folder under `out`. Only convert's own files are ever replaced."""
    folder = out / take.id
    try:
        stats = [path.stat() for path in sorted(take.files)]
    except OSError as error:
        raise Rejected(f"it cannot be read ({error.strerror})") from error
    source = digest_of(
        [(stat.st_size, stat.st_mtime_ns) for stat in stats],
        take.text,
        full_range,
        take.trim_s,
        take.attributes,
        take.language,
        take.sex,
    )
    before = read_conversion(folder) or Conversion([])
    if before.source == source and all((folder / name).exists() for name in before.files):
        return Converted(False, before.warnings)
    own_names = ["rgb.mp4", "ir.mp4", "audio.wav"]
    if take.text:
        own_names.append("rgb.txt")
    if folder.is_file() or any((folder / name).exists() and name not in before.files for name in own_names):
        raise Rejected(f"{folder} holds files that convert did not write, so it was left alone")

    reader = TakeReader(take, full_range=full_range)
    # From the first moment the record says whose take it is, so that a withdrawal finds even half of it.
    record = Conversion(
        files=[],
        lighting=take.lighting,
        set=take.prompt_set,
        sex=take.sex,
        simulated=take.simulated,
        corpus_id=take.origin.corpus_id if take.origin else "",
        speaker=take.person,
        take=take.source if take.origin else "",
        attributes=dict(take.attributes),
        language="" if take.language == UNDETERMINED else take.language,
        sensor=reader.sensor,
        rig_id=take.rig_id,
        sound_path=take.sound_path,
        trim_s=take.trim_s and (take.trim_s[0], min(take.trim_s[1], LONGEST_CLIP_S)),
    )
    with scratch_folder(folder) as scratch:
        repeats, warnings = _write(reader, scratch, threads)
        if take.text:
            (scratch / "rgb.txt").write_text(f"{take.text}\n", "utf-8")
        files = [name for name in own_names if (scratch / name).exists()]
        write_record(folder / CONVERSION, replace(record, files=[*files, *before.files]))
        for name in set(own_names) & set(before.files):
            (folder / name).unlink(missing_ok=True)
        for name in files:
            (scratch / name).replace(folder / name)
    record = replace(
        record, files=files, source=source, ir_white=reader.white, repeated_frames=repeats, warnings=warnings
    )
    write_record(folder / CONVERSION, record)
    return Converted(True, warnings)


def _write(reader: TakeReader, folder: Path, threads: int) -> tuple[dict[str, list[int]], list[str]]:
    """Write a take's videos and sound. Give the numbers of the repeated frames, by stream, and warnings."""
    frame_sets = reader.frame_sets(FPS, whole=True)
    first = next(frame_sets)
    sound = reader.audio(first.time_s, to_samples(LONGEST_CLIP_S + 60))
    opening = next(sound, None)
    slices = _a_frame_at_a_time(chain([opening], sound)) if opening else None
    repeats: dict[str, list[int]] = {stream: [] for stream in reader.streams}
    cut_short: list[str] = []
    with ExitStack() as stack:
        videos = {
            stream: stack.enter_context(
                closing(Mp4(folder / f"{stream}.mp4", FPS, bool(slices), threads, PRESET))
            )
            for stream in reader.streams
        }
        write_wav = stack.enter_context(wav_writer(folder / "audio.wav")) if slices else None
        for number, frame_set in enumerate(_as_far_as_they_go(chain([first], frame_sets), cut_short)):
            samples = next(slices) if slices else None
            if write_wav and samples is not None:
                write_wav(samples)
            for stream, frame in frame_set.frames.items():
                plane = reader.visible_ir(frame) if stream == "ir" else None
                videos[stream].write(
                    plane.sample(np.eye(3), plane.size) if plane else frame.picture.playable(), samples
                )
                if FrameFlag.REPEATED in frame.flags:
                    repeats[stream].append(number)
    present = {"colour": "rgb" in videos, "IR": "ir" in videos, "sound": slices is not None}
    lacking = [name for name, is_present in present.items() if not is_present]
    warnings = [*reader.warnings, *cut_short, *(f"it has no {name}" for name in lacking)]
    warnings += [
        f"{len(frames)} {stream} frames are repeats" for stream, frames in repeats.items() if len(frames) > 2
    ]
    return repeats, warnings


def _as_far_as_they_go(frame_sets: Iterator[FrameSet], reasons: list[str]) -> Iterator[FrameSet]:
    """Yield frame sets until one cannot be read, and then add the reason to `reasons`."""
    try:
        yield from frame_sets
    except Rejected as rejection:
        reasons.append(f"it ends early: {rejection}")


def _a_frame_at_a_time(blocks: Iterator[tuple[Samples, int]]) -> Iterator[Samples]:
    """Cut blocks of sound into the (N,) int16 samples that go with each video frame."""
    held = np.zeros(0, np.int16)
    for start, end in pairwise(to_samples(number / FPS) for number in count()):
        if len(held) < end - start:
            held = np.concatenate([held, next(blocks)[0]])
        yield held[: end - start]
        held = held[end - start :]
