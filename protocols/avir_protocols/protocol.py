"""A protocol says how a corpus is laid out and how its speakers are split."""

from pathlib import Path
from typing import Literal, Self, get_args

from pydantic import Field, model_validator

from avir_protocols.toml_files import Strict, load_toml, locate

SplitName = Literal["train", "val", "test"]
SPLITS: tuple[SplitName, ...] = get_args(SplitName)


class Protocol(Strict):
    name: str
    layout: Literal["folders", "grid"] = "folders"
    fps: float = Field(default=25, ge=1, le=120)
    seed: int = 0
    shares: dict[SplitName, float] = {"train": 0.8, "val": 0.1, "test": 0.1}
    speakers: dict[SplitName, list[str]] = {}
    """Splits whose speakers are fixed. Nobody else joins a split that is listed here."""
    crops: dict[str, str] = {}
    """Crop presets that have a variant for this corpus."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if min(self.shares.values(), default=0) < 0 or not self.shares.get("train"):
            raise ValueError("shares must not be negative, and train needs one above 0")
        split_of: dict[str, str] = {}
        for split, speakers in self.speakers.items():
            for speaker in speakers:
                if (other := split_of.setdefault(speaker.casefold(), split)) != split:
                    raise ValueError(f"speaker {speaker} is in both {other} and {split}; keep one")
        return self


def load_protocol(name_or_path: str) -> Protocol:
    return load_toml(locate(name_or_path, Path(__file__).with_name("splits")), Protocol)
