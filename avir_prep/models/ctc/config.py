"""Describe a model: its size, what it looks at, and the units that it spells with."""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import ceil
from typing import Literal

from msgspec import Struct

from avir_prep.models.base import ModelConfig

Units = Literal["words", "characters"]
BLANK = 0

# A word must be seen a few times to be learnt whole.
_MOST_WORDS, _FEWEST_USES_A_WORD = 300, 2
_FEWEST_STEPS, _MOST_EPOCHS = 1500, 200


class Size(Struct, frozen=True):
    """A size sets the network's dimensions and how it is trained."""

    view: float
    """The network sees this share of the crop's width and height."""
    width: int
    """Its input is at most this many pixels wide."""
    channels: tuple[int, int, int]
    hidden: int
    channel_dropout: float
    batch: int
    learning_rate: float
    epochs: int

    def epochs_for(self, clip_count: int) -> int:
        """Choose the number of epochs.

        A small dataset gets more, since CTC needs some thousands of steps whatever their data.
        """
        steps_an_epoch = ceil(clip_count / self.batch)
        needed = ceil(_FEWEST_STEPS / steps_an_epoch)
        return max(self.epochs, min(needed, _MOST_EPOCHS))


SIZES = {
    "small": Size(0.68, 48, (24, 48, 64), 128, 0.1, 8, 2e-3, 60),
    "thesis": Size(0.92, 162, (32, 64, 96), 128, 0.5, 50, 1e-4, 500),
}


class CtcConfig(ModelConfig, frozen=True, kw_only=True):
    """This adds the network's size, and the units that it spells with."""

    size: Size
    units: Units

    @property
    def picture_size(self) -> tuple[int, int]:
        """Give the width and height of the network's input, in pixels."""
        width, height = self.size_of_crop
        input_width = min(self.size.width, round(width * self.size.view))
        return input_width, round(input_width * height / width)

    @property
    def frames_a_step(self) -> int:
        """Give the number of frames in each output step.

        Words are long enough for half the frame rate, which trains twice as fast.
        """
        return 2 if self.units == "words" else 1

    @property
    def vocabulary(self) -> list[str]:
        """List the tokens in the order of the network's outputs. CTC's blank comes first."""
        return ["", *sorted({token for text in self.texts for token in self.tokens(text)})]

    def tokens(self, text: str) -> list[str]:
        """Split a text into the model's units."""
        return text.split() if self.units == "words" else list(text)

    def text(self, tokens: Iterable[str]) -> str:
        """Join tokens into a text, with one space between words."""
        return " ".join(tokens if self.units == "words" else "".join(tokens).split())


def units_for(texts: Sequence[str]) -> Units:
    """Choose words if the texts keep to a small vocabulary, and characters otherwise."""
    words = Counter(word for text in texts for word in text.split())
    is_closed = len(words) <= _MOST_WORDS and words.total() >= _FEWEST_USES_A_WORD * len(words)
    return "words" if is_closed else "characters"
