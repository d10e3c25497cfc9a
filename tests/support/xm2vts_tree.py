"""Stand-ins for XM2VTS: interlaced DV of GRID faces, with digits joined from single recordings."""

import wave
from fractions import Fraction
from itertools import chain, cycle

import av
import numpy as np

from avir_prep.media.audio import read_audio
from avir_prep.media.writer import wav_writer

PHRASE = "01234567895069281374"


def spoken(data, voice, digits, seed=0):
    """16 kHz samples that last a whole number of frames, and each digit's true start and end."""
    random, parts, spans, length = np.random.default_rng(seed), [], [], 0
    for digit in digits:
        path = data / "digits-isolated" / f"{digit}_{voice}_{random.integers(5)}.wav"
        with wave.open(str(path)) as file:
            count = 2 * file.getnframes()
        pause = int(random.integers(1600)) if parts else 3200
        parts += [np.zeros(pause, np.int16), *(block for block, _ in read_audio(path, 0, count))]
        length += pause + count
        spans.append(((length - count) / 16000, length / 16000))
    return np.concatenate([*parts, np.zeros(3200 + -length % 640, np.int16)]), spans


def write_wav(path, samples):
    with wav_writer(path) as write:
        write(samples)


def write_dv(path, face_video, samples, with_sound=True):
    """The face plays forwards and backwards for as long as the sound."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(face_video) as source:
        faces = [frame.reformat(720, 576) for frame in source.decode(video=0)][:25]
    with av.open(path, "w") as container:
        video = container.add_stream(
            "dvvideo", 25, width=720, height=576, pix_fmt="yuv420p", options={"flags": "+ildct"}
        )
        video.codec_context.sample_aspect_ratio = Fraction(16, 15)
        sound = container.add_stream("pcm_s16le", 32000, layout="stereo") if with_sound else None
        pictures = []
        for number, face in enumerate(faces):
            face.pts, face.time_base = number, Fraction(1, 25)
            pictures += map(bytes, video.encode(face))
        for number, (picture, part) in enumerate(
            zip(cycle(chain(pictures, pictures[::-1])), samples.reshape(-1, 640), strict=False)
        ):
            packet = av.Packet(picture)
            packet.stream, packet.time_base, packet.pts, packet.dts, packet.is_keyframe = (
                video,
                Fraction(1, 25),
                number,
                number,
                True,
            )
            container.mux(packet)
            if sound:
                block = av.AudioFrame.from_ndarray(part[None], "s16", "mono")
                block.sample_rate, block.pts = 16000, 640 * number
                container.mux(sound.encode(block))
