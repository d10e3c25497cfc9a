"""Define the U-Net that translates, and the patch discriminator that it is trained against."""

from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from avir_prep.dataset.clip import Clip
from avir_prep.models.base import Model, ModelConfig
from avir_prep.models.videos import small_grey, standardised

RANGE = 3
"""The generator's -1 and 1 stand for this many deviations from a clip's mean grey."""
_FRAMES_AT_ONCE = 32


class Size(NamedTuple):
    """A size gives the pictures' side, the first layer's channels, the halvings, and the training."""

    side: int
    channels: int
    depth: int
    batch: int
    learning_rate: float
    epochs: int
    frames_an_epoch: int | None


SIZES = {"small": Size(64, 16, 5, 8, 1e-3, 20, 2000), "thesis": Size(256, 64, 8, 32, 2e-4, 60, None)}


class TranslatorConfig(ModelConfig, frozen=True, kw_only=True):
    """This adds the network's size."""

    size: str


def _halving(channels: int, out: int, is_normalised: bool = True, stride: int = 2) -> nn.Module:
    normalising = [nn.BatchNorm2d(out)] if is_normalised else []
    return nn.Sequential(
        nn.Conv2d(channels, out, 4, stride, 1, bias=not is_normalised), *normalising, nn.LeakyReLU(0.2)
    )


def patch_discriminator(size: Size) -> nn.Module:
    """Make the network that judges each patch of an IR picture and a grey one, as (B, 2, H, W)."""
    width = size.channels
    return nn.Sequential(
        _halving(2, width, is_normalised=False),
        _halving(width, 2 * width),
        _halving(2 * width, 4 * width),
        _halving(4 * width, 8 * width, stride=1),
        nn.Conv2d(8 * width, 1, 4, 1, 1),
    )


class Translator(Model):
    """A translator turns (B, 1, side, side) standardised IR into grey, from -1 to 1."""

    config_type = TranslatorConfig

    def __init__(self, config: TranslatorConfig) -> None:
        super().__init__(config)
        self.size = size = SIZES[config.size]
        widths = [1, *(size.channels * min(2**level, 8) for level in range(size.depth))]
        self.down, self.up = nn.ModuleList(), nn.ModuleList()
        for level in range(size.depth):
            is_innermost = level == size.depth - 1
            self.down.append(_halving(widths[level], widths[level + 1], 0 < level < size.depth - 1))
            doubling = nn.ConvTranspose2d(
                widths[level + 1] * (1 if is_innermost else 2), widths[level], 4, 2, 1
            )
            dropout = nn.Dropout(0.5 if level >= size.depth - 3 and level > 3 else 0)
            after = (nn.BatchNorm2d(widths[level]), dropout, nn.ReLU()) if level else (nn.Tanh(),)
            self.up.insert(0, nn.Sequential(doubling, *after))

    def forward(self, pictures: Tensor) -> Tensor:
        """Go down, and come up beside what each level saw on the way."""
        passed = []
        for layer in self.down:
            passed.append(pictures := layer(pictures))
        passed.pop()
        for layer in self.up:
            pictures = torch.cat([layer(pictures), passed.pop()], 1) if passed else layer(pictures)
        return pictures

    def translate(self, infrared: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """Turn one clip's (T, H, W) uint8 IR into grey of the same shape."""
        small = standardised(torch.tensor(small_grey(infrared, (self.size.side, self.size.side))).float())
        device, size = next(self.parameters()).device, (infrared.shape[2], infrared.shape[1])
        with torch.no_grad():
            grey = torch.cat(
                [self(part.to(device)).cpu() for part in torch.split(small[:, None], _FRAMES_AT_ONCE)]
            )
        return np.array([cv2.resize(own, size) for own in (127.5 * grey[:, 0] + 128).byte().numpy()])


class Translated(Clip):
    """This is a clip whose IR is seen through a translator."""

    def __init__(self, clip: Clip, translator: Translator) -> None:
        vars(self).update(vars(clip))
        self._translator = translator

    def visible(self, stream: str, frames: slice = slice(None)) -> NDArray[np.uint8]:
        """Give its IR as grey, whichever stream is asked for."""
        return self._translator.translate(super().visible("ir"))[frames]
