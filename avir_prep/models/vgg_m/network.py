"""Define VGG-M's five convolutions and three dense layers."""

import torch
from torch import Tensor, nn

from avir_prep.models.classifier import Classifier, ClassifierConfig, ClassifierTrainer

_TILES_ACROSS = 7
# The channels, the kernel's side, the stride, the padding, and whether a pooling follows.
_LAYERS = (
    (96, 7, 2, 0, True),
    (256, 5, 2, 1, True),
    (512, 3, 1, 1, False),
    (512, 3, 1, 1, False),
    (512, 3, 1, 1, True),
)
_LAST_SIDE, _DENSE = 6, 4096


class VggM(Classifier):
    """It sees 49 frames tiled into one picture of 224 by 224. The small size has an eighth of the width."""

    frame_count, picture_size = _TILES_ACROSS**2, (32, 32)

    def __init__(self, config: ClassifierConfig) -> None:
        super().__init__(config)
        narrowing, width = 1 if config.size == "thesis" else 8, 1
        self.layers = nn.Sequential()
        for channels, side, stride, padding, is_pooled in _LAYERS:
            self.layers.append(
                nn.Conv2d(width, width := channels // narrowing, side, stride, padding, bias=False)
            )
            if is_pooled:
                self.layers.append(nn.MaxPool2d(3, 2, ceil_mode=True))
            self.layers.extend([nn.BatchNorm2d(width), nn.ReLU()])
        self.layers.append(nn.Flatten())
        width *= _LAST_SIDE**2
        for _ in range(2):
            self.layers.extend([nn.Linear(width, width := _DENSE // narrowing), nn.ReLU(), nn.Dropout(0.3)])
        self.layers.append(nn.Linear(width, len(config.words)))
        self.layers.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, videos: Tensor) -> Tensor:
        """Tile what moves in each video, in reading order, and classify that."""
        moving = videos - videos.mean(1, keepdim=True)
        mosaics = (
            torch.unflatten(moving, 1, (_TILES_ACROSS, _TILES_ACROSS))
            .transpose(2, 3)
            .flatten(3)
            .flatten(1, 2)
        )
        logits: Tensor = self.layers(mosaics[:, None])
        return logits


class VggTrainer(ClassifierTrainer):
    """This trains VGG-M from nothing."""

    model_type, options, starts_from = VggM, ("size",), "vgg-m"
    examples_shown, learning_rate = 40_000, 1e-3
