"""Define what every model has: a config, weights, and for a recogniser a way to read clips."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import ClassVar

import torch
from msgspec import Struct
from torch import nn

from avir_prep.dataset.clip import Clip
from avir_prep.vision.presets import CROP_SIZES


class ModelConfig(Struct, frozen=True, kw_only=True):
    """This says what a model was trained on. Each kind of model adds what it needs to be built again."""

    model: str = "ctc"
    crop: str
    fps: float
    stream: str
    texts: dict[str, int]
    """These training texts, with their counts, give the vocabulary and the language model."""
    speakers: list[str]
    simulated: bool
    crop_size: tuple[int, int] | None = None
    """The width and height, if the crop is no preset."""
    language: str = "en"
    landmarks: str | None = "dlib"
    """The tracker that its crops came from. Files that name none were made when dlib was the only one."""

    @property
    def has_single_words(self) -> bool:
        """Tell whether every training text was one word."""
        return all(" " not in text for text in self.texts)

    @property
    def size_of_crop(self) -> tuple[int, int]:
        """Give the crop's width and height, in pixels."""
        return self.crop_size or CROP_SIZES[self.crop]

    @property
    def words(self) -> list[str]:
        """List the words of the training texts."""
        return sorted({word for text in self.texts for word in text.split()})


class Model(nn.Module):
    """A model is made from its config alone, and keeps all that it learns in its state dict."""

    config_type: ClassVar[type[ModelConfig]]

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.config = config


class Recogniser(Model, ABC):
    """A recogniser reads text from mouth videos."""

    @abstractmethod
    def read(
        self, clips: Sequence[Clip], stream: str, count: int, language_weight: float | None = None
    ) -> Iterator[list[str]]:
        """Yield up to `count` texts for each clip, and at least one, with the likeliest first."""


def best_device() -> torch.device:
    """Choose CUDA if it is there, or else the CPU. Apple's GPUs have no CTC loss."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")
