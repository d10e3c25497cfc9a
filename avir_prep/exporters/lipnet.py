"""Export in the layout of the Keras LipNet."""

import re
from collections.abc import Iterator
from itertools import chain, repeat

from avir_landmarks.drawing import as_rgb
from avir_prep.corpus import ALIGN_TICKS_A_SECOND
from avir_prep.dataset.reader import Dataset
from avir_prep.exporters.base import Exporter, ExportItem
from avir_prep.runtime.wording import count
from avir_protocols.words import spoken_words, unaccented

_FRAMES = 75
_MOST_CHARACTERS = 32


class LipNet(Exporter):
    """This exporter writes a folder of PNG frames and an .align file for each clip."""

    crops = ("lipnet", "lipnet-grid")
    fps = 25
    needs = ("text", "word times")

    def past_limits(self, item: ExportItem) -> str:
        """Say so if the clip or its text is longer than LipNet takes."""
        if (length := len(item.words)) > _MOST_CHARACTERS:
            return f"its text has {length} characters, and LipNet takes {_MOST_CHARACTERS}"
        if item.clip.frame_count > _FRAMES:
            return f"it has {item.clip.frame_count} frames, and LipNet takes {_FRAMES}"
        return ""

    def unwritable(self, item: ExportItem) -> str:
        """Say so if the text has letters that LipNet lacks."""
        return (
            "" if re.fullmatch("[a-z ]+", _spelling(item.words, item)) else "LipNet's labels have only a to z"
        )

    def prepare(self, dataset: Dataset, items: list[ExportItem]) -> Iterator[str]:
        """Say how many clips will be padded."""
        if short := sum(item.clip.frame_count < _FRAMES for item in items):
            yield (
                f"LipNet takes exactly {_FRAMES} frames, so the last was "
                f"repeated in {count(short, 'shorter clip')}."
            )

    def write_item(self, item: ExportItem) -> None:
        """Write the clip's frames as pictures, and its word times."""
        frame_count = max(item.clip.frame_count, _FRAMES)
        (last,) = item.clip.visible(item.stream, slice(-1, None))
        for number, picture in zip(range(frame_count), chain(item.pictures, repeat(last)), strict=False):
            self.write_png(f"{item.label}/{item.speaker}/{item.name}/mouth_{number:03}.png", as_rgb(picture))
        spans = []
        done = 0
        # An empty word at the clip's end gives the closing silence.
        for word, start_s, end_s in [*item.clip.words, ("", frame_count / item.clip.fps, 0)]:
            start = max(round(start_s * ALIGN_TICKS_A_SECOND), done)
            end = round(end_s * ALIGN_TICKS_A_SECOND)
            if start > done:
                spans.append((done, start, "sil"))
            # The loader takes one word a line.
            spans += [(start, end, part) for part in _spelling(word, item).split()]
            done = max(end, start)
        # Clips of several labels share this file, and all write the same bytes.
        self.write_lines(f"align/{item.name}.align", (" ".join(map(str, span)) for span in spans))


def _spelling(text: str, item: ExportItem) -> str:
    return unaccented(" ".join(spoken_words(text, item.clip.language))).replace("'", "")
