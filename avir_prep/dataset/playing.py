"""Turn a clip into a video that can be played, in a file or in a notebook."""

from base64 import b64encode
from collections.abc import Iterable
from contextlib import closing
from html import escape
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from avir_landmarks.drawing import as_rgb
from avir_landmarks.shape import Image
from avir_prep.corpus import to_samples
from avir_prep.media.writer import Mp4

if TYPE_CHECKING:
    from avir_prep.dataset.clip import Clip

_LONGEST_SHOWN_S = 30


def write_mp4(path: Path, pictures: Iterable[Image], fps: float, audio: NDArray[np.int16] | None) -> None:
    """Write uint8 RGB or grey pictures as H.264, with as much of the 16 kHz sound as they last."""
    with closing(Mp4(path, fps, audio is not None)) as video:
        for number, picture in enumerate(pictures):
            span = slice(to_samples(number / fps), to_samples((number + 1) / fps))
            video.write(picture, None if audio is None else audio[span])


def as_html(clip: "Clip") -> str:
    """Give a figure that plays the clip's first 30 s, with its streams side by side and its text below."""
    frames = zip(*(clip.pictures(stream) for stream in clip.streams), strict=True)
    shown = islice(frames, round(_LONGEST_SHOWN_S * clip.fps))
    pictures = (np.hstack([as_rgb(picture) for picture in streams]) for streams in shown)
    with TemporaryDirectory() as scratch:
        path = Path(scratch, "clip.mp4")
        write_mp4(path, pictures, clip.fps, clip.read_audio())
        video = b64encode(path.read_bytes()).decode()
    lines = [f"{clip.id} ({clip.verdict})", clip.text, *(finding.fact for finding in clip.findings)]
    caption = "<br>".join(escape(line) for line in lines if line)
    return (
        f'<figure><video controls loop height="216" src="data:video/mp4;base64,{video}"></video>'
        f"<figcaption>{caption}</figcaption></figure>"
    )
