"""Export lhotse's recording and supervision manifests."""

import gzip
import json
from collections.abc import Iterator
from typing import Any

from avir_prep.corpus import SAMPLE_RATE
from avir_prep.exporters.base import Exporter, ExportItem
from avir_protocols.languages import UNDETERMINED


class Lhotse(Exporter):
    """This exporter writes an MP4 with sound for each clip, and two manifests for each label."""

    needs = ("audio",)

    def write_item(self, item: ExportItem) -> dict[str, Any]:
        """Write the clip's MP4, and give its entry in the manifest of recordings."""
        clip = item.clip
        video = f"clips/{item.label}/{item.name}.mp4"
        self.write_mp4(video, item, with_sound=True)
        height, width = (side + side % 2 for side in clip.visible(item.stream, slice(1)).shape[1:3])
        picture = {"fps": clip.fps, "num_frames": clip.frame_count, "height": height, "width": width}
        return {
            "id": _id(item),
            "sampling_rate": SAMPLE_RATE,
            "num_samples": clip.sample_count,
            "duration": _duration(item),
            "channel_ids": [0],
            "sources": [
                {"type": "file", "channels": [0], "source": str(self.root / video), "video": picture}
            ],
        }

    def write_label(self, label: str, items: list[ExportItem], results: Iterator[Any]) -> None:
        """Write the label's manifests of recordings and supervisions."""
        for kind, records in ("recordings", results), ("supervisions", map(_supervision, items)):
            with gzip.open(
                self.path(f"{label}_{kind}.jsonl.gz"), "wt", encoding="ascii", newline="\n"
            ) as file:
                file.writelines(f"{json.dumps(record)}\n" for record in records)


def _id(item: ExportItem) -> str:
    return f"{item.name}-{item.stream}"


def _duration(item: ExportItem) -> float:
    return item.clip.sample_count / SAMPLE_RATE


def _supervision(item: ExportItem) -> dict[str, Any]:
    clip = item.clip
    words = [
        [word, round(start_s, 4), round(end_s - start_s, 4), None] for word, start_s, end_s in clip.words
    ]
    supervision: dict[str, Any] = {
        "id": _id(item),
        "recording_id": _id(item),
        "start": 0.0,
        "duration": _duration(item),
        "channel": 0,
        "speaker": clip.speaker,
        "custom": {"clip": clip.id, "lighting": clip.lighting, "stream": item.stream},
    }
    if clip.text:
        supervision["text"] = clip.text
    if clip.language not in ("", UNDETERMINED):
        supervision["language"] = clip.language
    if words:
        supervision["alignment"] = {"word": words}
    return supervision
