"""What an exporter is, and the writing that they share."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, ClassVar, Literal, NamedTuple

import cv2
import numpy as np

from avir_landmarks.shape import Image
from avir_prep.corpus import to_samples
from avir_prep.dataset.reader import Clip, Dataset
from avir_prep.media.writer import Mp4, wav_writer


class ExportItem(NamedTuple):
    clip: Clip
    label: str
    stream: str
    speaker: str
    name: str
    """Unique within the export: the speaker, a hyphen, and more ASCII letters, digits and _."""

    @property
    def pictures(self) -> Iterator[Image]:
        return self.clip.pictures(self.stream)

    @property
    def words(self) -> str:
        return self.clip.spoken_text


@dataclass
class Exporter:
    """`write_item` runs in the workers. `write_label` then gets each item with what that returned."""

    folder: Path
    """Where to write. It is renamed once the export is whole."""
    root: PurePosixPath
    """Where the export will be when it is read, for formats that need absolute paths."""
    tokenizer: Path | None = None

    crops: ClassVar[tuple[str, ...]] = ()
    """The presets that its trainer needs, the usual one first. Empty for any."""
    fps: ClassVar[float | None] = None
    needs: ClassVar[tuple[Literal["text", "audio", "word times", "both streams"], ...]] = ()

    wants_text: ClassVar[bool] = False
    """Whether a clip needs text once any other has it."""

    def past_limits(self, item: ExportItem) -> str:
        """Why the trainer's stock settings would not take this clip, if so."""
        return ""

    def unwritable(self, item: ExportItem) -> str:
        """Why the format cannot hold this clip at all, if so."""
        return ""

    def prepare(self, dataset: Dataset, items: list[ExportItem]) -> Iterator[str]:
        """Write what all labels share, and yield what the user should be told."""
        return iter(())

    def write_item(self, item: ExportItem) -> Any:
        return None

    def write_label(self, label: str, items: list[ExportItem], results: Iterator[Any]) -> None:
        """`items` are sorted by name."""

    def path(self, relative: str) -> Path:
        path = self.folder / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def write_lines(self, relative: str, lines: Iterable[str]) -> None:
        self.path(relative).write_bytes("".join(f"{line}\n" for line in lines).encode())

    def write_png(self, relative: str, picture: Image) -> None:
        self.path(relative).write_bytes(
            cv2.imencode(".png", picture[..., ::-1] if picture.ndim == 3 else picture)[1].tobytes()
        )

    def write_mp4(self, relative: str, item: ExportItem, *, with_sound: bool) -> None:
        clip = item.clip
        audio = clip.audio if with_sound else None
        edges = [to_samples(number / clip.fps) for number in range(1, clip.frame_count)]
        sounds = [None] * clip.frame_count if audio is None else np.split(audio, edges)
        with closing(Mp4(self.path(relative), clip.fps, audio is not None)) as video:
            for picture, samples in zip(item.pictures, sounds, strict=True):
                video.write(picture, samples)

    def write_wav(self, relative: str, item: ExportItem) -> None:
        """Nothing, for a clip with no sound."""
        if item.clip.audio is not None:
            with wav_writer(self.path(relative)) as write:
                write(item.clip.audio)
