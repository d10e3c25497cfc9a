"""Export AV-HuBERT's manifests, which hold absolute paths."""

import re
from collections.abc import Iterator
from typing import Any

from avir_prep.dataset.reader import Dataset
from avir_prep.errors import AvirError
from avir_prep.exporters.base import Exporter, ExportItem
from avir_prep.exporters.subwords import pieces_of, train_subwords
from avir_protocols.words import unaccented

_MOST_FRAMES = 500


class AvHubert(Exporter):
    """This exporter writes an MP4 and a WAV for each clip, and a .tsv and a .wrd file for each label."""

    crops = ("av-hubert", "auto-avsr")
    fps = 25
    needs = ("text", "audio")

    def past_limits(self, item: ExportItem) -> str:
        """Say so if the clip is longer than the stock settings take."""
        return f"it has over {_MOST_FRAMES} frames" if item.clip.frame_count > _MOST_FRAMES else ""

    def unwritable(self, item: ExportItem) -> str:
        """Say so if the text is not ASCII."""
        return "" if unaccented(item.words).isascii() else "AV-HuBERT misreads labels that are not ASCII"

    def prepare(self, dataset: Dataset, items: list[ExportItem]) -> Iterator[str]:
        """Check the paths, and write the vocabulary."""
        if re.search(r"[:\t\n]", self._absolute("")):
            raise AvirError(
                "AV-HuBERT cannot read a path with a colon or a tab. Choose another --out or --root."
            )
        model = train_subwords(dataset, items, unaccented)
        self.path("spm_unigram.model").write_bytes(model)
        self.write_lines("dict.wrd.txt", (f"{piece} 1" for piece in pieces_of(model)))
        if not any(item.label == "val" for item in items):
            yield "There is no valid.tsv, which training needs: export a val split too."
        yield f"Train with task.tokenizer_bpe_model={self._absolute('spm_unigram.model')}"

    def write_item(self, item: ExportItem) -> None:
        """Write the clip's video and sound."""
        self.write_mp4(_video(item), item, with_sound=False)
        self.write_wav(_audio(item), item)

    def write_label(self, label: str, items: list[ExportItem], results: Iterator[Any]) -> None:
        """Write the label's manifest and its transcripts."""
        name = "valid" if label == "val" else label
        rows = (
            f"{item.name}\t{self._absolute(_video(item))}\t{self._absolute(_audio(item))}\t"
            f"{item.clip.frame_count}\t{item.clip.sample_count}"
            for item in items
        )
        self.write_lines(f"{name}.tsv", ["/", *rows])
        self.write_lines(f"{name}.wrd", (unaccented(item.words) for item in items))

    def _absolute(self, relative: str) -> str:
        """Give the absolute path without a drive letter, since the loader splits paths at colons."""
        return re.sub(r"^[A-Za-z]:", "", str(self.root / relative))


def _video(item: ExportItem) -> str:
    return f"video/{item.label}/{item.name}.mp4"


def _audio(item: ExportItem) -> str:
    return f"audio/{item.label}/{item.name}.wav"
