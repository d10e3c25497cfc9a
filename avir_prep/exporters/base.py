"""Define what an exporter is, and the ways of writing files that all exporters share."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, ClassVar, Literal, NamedTuple

import cv2

from avir_landmarks.shape import Image
from avir_prep.dataset.clip import Clip
from avir_prep.dataset.playing import write_mp4
from avir_prep.dataset.reader import Dataset
from avir_prep.media.writer import wav_writer


class ExportItem(NamedTuple):
    """An item is one stream of one clip, to be written under one label."""

    clip: Clip
    label: str
    stream: str
    speaker: str
    name: str
    """The name is unique in the export: the speaker, a hyphen, and more ASCII letters, digits and _."""
    words: str
    """Its text, in lower case."""

    @property
    def pictures(self) -> Iterator[Image]:
        """Stream the clip's frames as uint8, (H, W) grey or (H, W, 3) RGB."""
        return self.clip.pictures(self.stream)


def keeps_numerals(dataset: Dataset) -> bool:
    """Tell whether the corpus's error rates are published against texts with numerals, as "in 2008"."""
    return dataset.provenance["protocol"]["layout"] in ("lrs2", "lrs3")


def text_of(clip: Clip, dataset: Dataset) -> str:
    """Give the text to export, in lower case: as it is spoken, or as a benchmark publishes it."""
    if keeps_numerals(dataset):
        return " ".join(re.sub(r"\{.*?\}", " ", clip.text).lower().split())  # Braces mark noises.
    return clip.spoken_text


@dataclass
class Exporter:
    """An exporter writes one format, by overriding the steps that it needs.

    `write_item` runs in the workers. `write_label` then gets each item with what that returned.
    """

    folder: Path
    """Files are written in this folder, which is renamed once the export is whole."""
    root: PurePosixPath
    """The export will be here when it is read. Some formats need that for absolute paths."""
    tokenizer: Path | None = None

    crops: ClassVar[tuple[str, ...]] = ()
    """The trainer needs one of these presets, of which the first is usual. If empty, any will do."""
    fps: ClassVar[float | None] = None
    needs: ClassVar[tuple[Literal["text", "audio", "word times", "both streams"], ...]] = ()

    wants_text: ClassVar[bool] = False
    """If this is true, a clip needs text once any other has it."""

    def past_limits(self, item: ExportItem) -> str:
        """Say why the trainer's stock settings would not take this clip, or give an empty string."""
        return ""

    def unwritable(self, item: ExportItem) -> str:
        """Say why the format cannot hold this clip at all, or give an empty string."""
        return ""

    def prepare(self, dataset: Dataset, items: list[ExportItem]) -> Iterator[str]:
        """Write what all labels share, and yield what the user should be told."""
        return iter(())

    def write_item(self, item: ExportItem) -> Any:
        """Write one clip's own files, and return whatever `write_label` needs of it."""
        return None

    def write_label(self, label: str, items: list[ExportItem], results: Iterator[Any]) -> None:
        """Write the files that cover a whole label. `items` are sorted by name."""

    def path(self, relative: str) -> Path:
        """Give the path of a file in the export, and make its folder."""
        path = self.folder / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def write_lines(self, relative: str, lines: Iterable[str]) -> None:
        """Write a UTF-8 text file, with a bare newline after each line."""
        self.path(relative).write_bytes("".join(f"{line}\n" for line in lines).encode())

    def write_png(self, relative: str, picture: Image) -> None:
        """Write an (H, W) grey or (H, W, 3) RGB picture."""
        pixels = picture[..., ::-1] if picture.ndim == 3 else picture  # OpenCV takes BGR.
        _, encoded = cv2.imencode(".png", pixels)
        self.path(relative).write_bytes(encoded.tobytes())

    def write_mp4(self, relative: str, item: ExportItem, *, with_sound: bool) -> None:
        """Write the item's frames as H.264, with its sound if it has any and `with_sound` is set."""
        write_mp4(self.path(relative), item.pictures, item.clip.fps, item.clip.audio if with_sound else None)

    def write_wav(self, relative: str, item: ExportItem) -> None:
        """Write the item's sound as 16 kHz mono. A clip with no sound gets no file."""
        if item.clip.audio is not None:
            with wav_writer(self.path(relative)) as write:
                write(item.clip.audio)
