"""Videos made to order, and the command run as a user runs it."""

import csv
import subprocess
import sys
from fractions import Fraction

import av
import numpy as np
import pytest

import warm
from avir_prep import open_dataset
from avir_prep.media.audio import read_audio
from avir_prep.simulate.face import APPEARANCES, Pose, portrait
from avir_prep.sources import read_corpus
from avir_prep.speech.recogniser import is_installed
from avir_protocols.protocol import load_protocol

SIZE = (320, 240)
needs_aligner = pytest.mark.skipif(not is_installed(), reason="needs pocketsphinx")


def pose_at(index, shift=0):
    return Pose(160 + shift + 115j + 4 * np.sin(index / 8), 84, np.sin(index / 3) ** 2)


def talking(count, look=0, shift=0):
    return [portrait(SIZE, pose_at(index, shift), APPEARANCES[look]) for index in range(count)]


def write_video(
    path,
    pictures,
    fps=25,
    *,
    times=None,
    codec="libx264",
    pix_fmt="yuv420p",
    tone_s=None,
    audio=None,
    audio_start_s=0,
    audio_codec="aac",
    rate=44100,
    prepare=lambda stream: None,
    convert=None,
    options=None,
):
    path.parent.mkdir(parents=True, exist_ok=True)
    if tone_s:
        audio = 0.3 * np.sin(2 * np.pi * 440 * np.arange(round(tone_s * rate)) / rate)
    fps = Fraction(fps).limit_denominator(1001)
    with av.open(path, "w", options=options) as container:
        video = container.add_stream(codec, fps, pix_fmt=pix_fmt)
        encoder = video.codec_context
        encoder.height, encoder.width = pictures[0].shape[:2]
        encoder.time_base = tick = 1 / fps if times is None else Fraction(1, 1000)
        encoder.bit_rate = 2_000_000
        prepare(video)
        coder = {"aac_coder": "fast"} if audio_codec == "aac" and rate < 44100 else {}  # The other can hang.
        sound = None if audio is None else container.add_stream(audio_codec, rate, coder, layout="mono")
        packets = []
        for index, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
            frame = frame.reformat(format=pix_fmt, **(convert or {"dst_color_range": "MPEG"}))
            frame.pts, frame.time_base = index if times is None else round(times[index] * 1000), tick
            packets += video.encode(frame)
        packets += video.encode()
        if sound:
            for start in range(0, len(audio), 1024):
                block = av.AudioFrame.from_ndarray(
                    np.float32(audio[None, start : start + 1024]), "flt", "mono"
                )
                block.sample_rate, block.time_base = rate, Fraction(1, rate)
                block.pts = round(audio_start_s * rate) + start
                packets += sound.encode(block)
            packets += sound.encode()
        container.mux(packets)
    return path


def remux(source, target):
    with av.open(source) as old, av.open(target, "w") as new:
        streams = {stream: new.add_stream_from_template(stream) for stream in old.streams}
        for packet in old.demux():
            if packet.dts is not None:
                packet.stream = streams[packet.stream]
                new.mux(packet)


def prep_command(*arguments, program="avir_prep"):
    return [sys.executable, "-X", "utf8", "-m", program, *map(str, arguments)]


def prep(*arguments, status=0, program="avir_prep", **options):
    if warm.IS_POSSIBLE and options.keys() <= {"cwd", "input"} and program == "avir_prep":
        found, *printed = warm.run(program, list(map(str, arguments)), **options)
    else:
        command = prep_command(*arguments, program=program)
        result = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
        found, *printed = result.returncode, result.stdout, result.stderr
    output = "".join(printed)
    assert "Traceback" not in output, output
    assert found in np.atleast_1d(status), output
    return output


def collect(*arguments, **options):
    return prep(*arguments, program="avir_collect", **options)


def build(source, out, *arguments, **options):
    return prep("build-splits", source, "--out", out, *arguments, **options)


def rows_of(out):
    with (out / "clips.csv").open(encoding="utf-8", newline="") as file:
        return {row["source"]: row for row in csv.DictReader(file)}


def clips_of(out):
    dataset = open_dataset(out)
    return {clip.id: clip for split in ("train", "val", "test") for clip in dataset[split]}


def assert_same_clips(one, other):
    first, second = clips_of(one), clips_of(other)
    assert first.keys() == second.keys()
    for name, clip in first.items():
        for field in ("rgb", "rgb_landmarks", "rgb_flags", "ir", "ir_flags", "audio"):
            np.testing.assert_array_equal(getattr(clip, field), getattr(second[name], field))


def tree(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def takes(root, files, layout="folders"):
    return {take.id: take for take in read_corpus(tree(root, files), load_protocol(layout)).takes}


def sound(path, count=48000):
    return np.concatenate([block for block, _ in read_audio(path, 0, count)])
