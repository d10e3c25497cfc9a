"""Write pictures and sound as an MP4 that ordinary players open."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av

from avir_landmarks.shape import Image
from avir_prep.corpus import SAMPLE_RATE
from avir_prep.files import published
from avir_prep.media.audio import Samples


def write_mp4(path: Path, pictures: Iterable[Image], fps: float, audio: Samples | None) -> None:
    """`pictures` are RGB, with even sides."""
    with published(path, durable=False) as partial, av.open(partial, "w", "mp4") as container:
        video = container.add_stream("libx264", Fraction(fps).limit_denominator(1001))
        video.options = {"crf": "18", "preset": "veryfast"}
        sound = None if audio is None else container.add_stream("aac", SAMPLE_RATE, layout="mono")
        for index, picture in enumerate(pictures):
            if index == 0:
                video.height, video.width = picture.shape[:2]
            container.mux(video.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(video.encode())
        if sound is not None and audio is not None:
            block = av.AudioFrame.from_ndarray(audio[None], "s16", "mono")
            block.sample_rate, block.pts = SAMPLE_RATE, 0
            container.mux(sound.encode(block) + sound.encode())
