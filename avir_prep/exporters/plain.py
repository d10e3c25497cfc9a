"""Export formats that are meant for no trainer in particular."""

from collections.abc import Iterator
from typing import Any

from avir_prep.dataset.flat import write_flat
from avir_prep.exporters.base import Exporter, ExportItem


class Clips(Exporter):
    """This exporter writes each clip as an MP4, with a WAV and a text file if it has sound and text."""

    def write_item(self, item: ExportItem) -> None:
        """Write the clip's video, sound and text."""
        base = f"{item.label}/{item.name}"
        self.write_mp4(f"{base}.mp4", item, with_sound=True)
        self.write_wav(f"{base}.wav", item)
        if item.clip.text:
            self.write_lines(f"{base}.txt", [item.clip.text])


class Hdf5(Exporter):
    """This exporter writes each label as one flat HDF5 file."""

    def write_label(self, label: str, items: list[ExportItem], results: Iterator[Any]) -> None:
        """Write all the label's clips into one HDF5 file."""
        write_flat(self.path(f"{label}.h5"), [item.clip for item in items], items[0].stream, results)
