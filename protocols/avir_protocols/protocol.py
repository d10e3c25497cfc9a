"""A protocol says how a corpus is laid out and how its speakers are split."""

from pathlib import Path
from typing import Annotated, Literal, get_args

from msgspec import Meta, field

from avir_protocols.toml_files import Strict, load_toml, locate

SplitName = Literal["train", "val", "test"]
SPLITS: tuple[SplitName, ...] = get_args(SplitName)


class Protocol(Strict, frozen=True):
    name: str
    layout: Literal["folders", "grid"] = "folders"
    fps: Annotated[float, Meta(ge=1, le=120)] = 25
    seed: int = 0
    shares: dict[SplitName, float] = field(default_factory=lambda: {"train": 0.8, "val": 0.1, "test": 0.1})
    speakers: dict[SplitName, list[str]] = field(default_factory=dict)
    """Splits whose speakers are fixed. Nobody else joins a split that is listed here."""
    crops: dict[str, str] = field(default_factory=dict)
    """Crop presets that have a variant for this corpus."""

    def __post_init__(self) -> None:
        if min(self.shares.values(), default=0) < 0 or not self.shares.get("train"):
            raise ValueError("shares must not be negative, and train needs one above 0")
        split_of: dict[str, str] = {}
        for split, speakers in self.speakers.items():
            for speaker in speakers:
                if (other := split_of.setdefault(speaker.casefold(), split)) != split:
                    raise ValueError(f"speaker {speaker} is in both {other} and {split}; keep one")


def load_protocol(name_or_path: str) -> Protocol:
    return load_toml(locate(name_or_path, Path(__file__).with_name("splits")), Protocol)
