"""A protocol says how a corpus is laid out and how its speakers are split."""

from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Literal, get_args

from msgspec import Meta, field

from avir_protocols.languages import language_code
from avir_protocols.names import check_id
from avir_protocols.toml_files import Strict, load_toml, locate

SplitName = Literal["train", "val", "test"]
SPLITS: tuple[SplitName, ...] = get_args(SplitName)
SPLIT_SPELLINGS: dict[str, SplitName] = {
    **dict.fromkeys(["train", "training", "pretrain", "trainval"], "train"),
    **dict.fromkeys(["val", "valid", "validation", "dev"], "val"),
    **dict.fromkeys(["test", "testing"], "test"),
}
"""What people and corpora call the splits, in lower case."""


class Label(Strict, frozen=True):
    """A label is a named part of a dataset. An empty list rules nothing out."""

    splits: list[SplitName]
    sets: list[str] = field(default_factory=list)
    lighting: list[str] = field(default_factory=list)
    streams: list[Literal["rgb", "ir"]] = field(default_factory=list)
    """A clip must have all of these. The first is the one that exports use."""
    window: Annotated[int, Meta(ge=0)] = 0
    """If set, the label holds every run of this many words in place of whole clips."""

    def holds(self, split: str, prompt_set: str, lighting: str, streams: Collection[str]) -> bool:
        """Tell whether a clip with this split, set, lighting and streams belongs to the label."""
        choices = (prompt_set, self.sets), (lighting, self.lighting)
        return (
            split in self.splits
            and all(not allowed or value.lower() in map(str.lower, allowed) for value, allowed in choices)
            and all(stream in streams for stream in self.streams)
        )


class Protocol(Strict, frozen=True):
    """A protocol gives a corpus's layout, frame rate, splits and labels."""

    name: str
    layout: Literal["folders", "grid", "xm2vts", "lrs2", "lrs3", "lrw"] = "folders"
    pattern: str = ""
    """How the files of the folders or xm2vts layout are named."""
    language: str = ""
    fps: Annotated[float, Meta(ge=1, le=120)] = 25
    source_fps: Annotated[float, Meta(ge=1, le=1000)] | None = None
    """The rate of folders of pictures, if it is not `fps`."""
    seed: int = 0
    shares: dict[SplitName, float] = field(default_factory=lambda: {"train": 0.8, "val": 0.1, "test": 0.1})
    speakers: dict[SplitName, list[str]] = field(default_factory=dict)
    """These splits have fixed speakers. Nobody else joins a split that is listed here."""
    crops: dict[str, str] = field(default_factory=dict)
    """This maps a crop preset to its variant for this corpus, where it has one."""

    labels: dict[str, Label] = field(default_factory=dict)

    def all_labels(self) -> dict[str, Label]:
        """Give a label for each split, and then the protocol's own labels."""
        return {split: Label([split]) for split in SPLITS} | self.labels

    def __post_init__(self) -> None:
        if self.language:
            language_code(self.language)
        for name, label in self.labels.items():
            check_id("label", name)
            if name.lower() in SPLITS or ("test" in label.splits and len(set(label.splits)) > 1):
                raise ValueError(
                    f"the label {name} must not take a split's name, or mix test with other splits"
                )
        if min(self.shares.values(), default=0) < 0 or not self.shares.get("train"):
            raise ValueError("shares must not be negative, and train needs one above 0")
        split_of: dict[str, str] = {}
        for split, speakers in self.speakers.items():
            for speaker in speakers:
                other = split_of.setdefault(speaker.casefold(), split)
                if other != split:
                    raise ValueError(f"speaker {speaker} is in both {other} and {split}; keep one")


def load_protocol(name_or_path: str) -> Protocol:
    """Load a shipped protocol by its name, or a user's by its path. Raise ProtocolError if it is faulty."""
    return load_toml(locate(name_or_path, Path(__file__).with_name("splits")), Protocol)
