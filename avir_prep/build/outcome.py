"""What became of each input, and clips.csv, which lists it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from avir_prep.corpus import FrameFlag, Take
from avir_prep.dataset.shard import StoredClip
from avir_prep.tables import write_table

_FLAG_WARNINGS = {
    "filled": "frames show no face, and their landmarks are filled in",
    "off_edge": "crops run over the picture's edge",
    "blank": "crops are blank in one stream",
    "damaged": "frames have decoding errors",
}


@dataclass
class Outcome:
    take: Take
    reason: str = ""
    """Why it was rejected."""
    stored: StoredClip | None = None
    shard: Path | None = None
    video_digest: str = ""
    sound_key: str = ""
    aligned: bool = False
    reused: bool = False
    tracked: bool = False
    split: str = ""

    @property
    def warnings(self) -> list[str]:
        if not self.stored:
            return list(self.take.warnings)
        counts = self.stored.flag_counts
        flagged = [f"{counts[name]} {text}" for name, text in _FLAG_WARNINGS.items() if counts[name]]
        return [*self.take.warnings, *self.stored.warnings, *flagged]


@dataclass
class Report:
    outcomes: list[Outcome]
    notes: list[str] = field(default_factory=list)
    published: bool = True
    labels: dict[str, int] = field(default_factory=dict)
    """The size of each of the protocol's labels."""

    @property
    def built(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.stored]


def write_clip_table(path: Path, outcomes: Sequence[Outcome], fps: float) -> None:
    flags = [str(flag.name).lower() for flag in FrameFlag if flag is not FrameFlag.TRANSFERRED]
    columns = ["id", "source", "speaker", "split", "status", "reason", "warnings", "text", "lighting", "set"]
    columns += [
        "frames",
        "seconds",
        "audio",
        *(f"{flag}_frames" for flag in flags),
        "streams",
        "ir_led_frames",
        "word_times",
    ]
    rows = []
    for outcome in outcomes:
        take, stored = outcome.take, outcome.stored
        row: list[object] = [take.id, take.source, take.speaker, outcome.split]
        row += ["built" if stored else "rejected", outcome.reason, "; ".join(outcome.warnings)]
        row += [take.text, take.lighting, take.prompt_set]
        if stored:
            row += [stored.frame_count, round(stored.frame_count / fps, 3)]
            row += ["yes" if stored.sample_count else "no", *(stored.flag_counts[flag] for flag in flags)]
            row += ["+".join(stored.streams), getattr(stored.streams.get("ir"), "led", "")]
            row += ["aligned" if outcome.aligned else "given" if take.words else "no"]
        rows.append(row + [""] * (len(columns) - len(row)))
    write_table(path, columns, rows)
