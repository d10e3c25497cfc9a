"""Export in auto_avsr's layout, whose labels are token ids."""

import shlex
from collections.abc import Iterator
from typing import Any

from avir_prep.dataset.reader import Dataset
from avir_prep.errors import AvirError
from avir_prep.exporters.base import Exporter, ExportItem
from avir_prep.exporters.subwords import load_subwords, pieces_of, train_subwords

_MODEL, _UNITS = "spm/unigram5000.model", "spm/unigram5000_units.txt"
_MOST_FRAMES, _MOST_FRAMES_IN_VAL = 1600, 1000


class AutoAvsr(Exporter):
    """This exporter writes an MP4, a WAV and a text for each clip, and a CSV of token ids for each label."""

    crops = ("auto-avsr", "av-hubert")
    fps = 25
    needs = ("text",)

    def past_limits(self, item: ExportItem) -> str:
        """Say so if the clip is longer than the stock settings take for its label."""
        most = _MOST_FRAMES_IN_VAL if item.label.partition("-")[0] == "val" else _MOST_FRAMES
        return f"it has over {most} frames" if item.clip.frame_count > most else ""

    def prepare(self, dataset: Dataset, items: list[ExportItem]) -> Iterator[str]:
        """Copy auto_avsr's own vocabulary or train one, and say how to use the export."""
        labels = {item.label for item in items}
        # As auto_avsr itself does for LRS3, which has no val.
        chosen = {"train": "train", "val": "val" if "val" in labels else "test", "test": "test"}
        files = (f"--{role}-file {_list_name(label)}" for role, label in chosen.items() if label in labels)
        yield " ".join(["Give auto_avsr: --root-dir", shlex.quote(str(self.root)), *files])
        if self.tokenizer:
            units = self.tokenizer.with_name(f"{self.tokenizer.stem}_units.txt")
            try:
                self.path(_MODEL).write_bytes(self.tokenizer.read_bytes())
                self.path(_UNITS).write_bytes(units.read_bytes())
                load_subwords(self.tokenizer.read_bytes())
            except (FileNotFoundError, RuntimeError) as error:
                raise AvirError(
                    f"--tokenizer must be auto_avsr's unigram5000.model, with {units.name} beside it."
                ) from error
            return
        model = train_subwords(dataset, items, str.upper)
        self.path(_MODEL).write_bytes(model)
        # Id 0 is CTC's blank.
        self.write_lines(
            _UNITS, (f"{piece} {number}" for number, piece in enumerate(["<unk>", *pieces_of(model)], 1))
        )
        yield (
            "The token ids are of a new vocabulary: copy the two files "
            "in spm/ over auto_avsr's spm/unigram/. "
            "For its pretrained models, export with --tokenizer "
            "auto_avsr/spm/unigram/unigram5000.model instead."
        )

    def write_item(self, item: ExportItem) -> None:
        """Write the clip's video, sound and text."""
        self.write_mp4(f"avir/{_place(item)}.mp4", item, with_sound=False)
        self.write_wav(f"avir/{_place(item)}.wav", item)
        self.write_lines(f"avir/avir_text_seg16s/{item.label}/{item.name}.txt", [item.words.upper()])

    def write_label(self, label: str, items: list[ExportItem], results: Iterator[Any]) -> None:
        """Write the label's CSV of paths, lengths and token ids."""
        subwords = load_subwords(self.path(_MODEL).read_bytes())
        ids = dict(line.split() for line in self.path(_UNITS).read_text("utf-8").splitlines())
        tokens = (
            (ids.get(piece, ids["<unk>"]) for piece in subwords.encode_as_pieces(item.words.upper()))
            for item in items
        )
        rows = (
            f"avir,{_place(item)}.mp4,{item.clip.frame_count},{' '.join(clip_tokens)}"
            for item, clip_tokens in zip(items, tokens, strict=True)
        )
        self.write_lines(f"labels/{_list_name(label)}", rows)


def _list_name(label: str) -> str:
    return f"avir_{label}_transcript_lengths_seg16s.csv"


def _place(item: ExportItem) -> str:
    return f"avir_video_seg16s/{item.label}/{item.name}"
