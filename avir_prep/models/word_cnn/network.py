"""Define the network: three spatio-temporal convolutions, two temporal ones, and an average over time."""

import torch
from torch import Tensor, nn

from avir_prep.models.classifier import Classifier, ClassifierConfig, ClassifierTrainer

_CHANNELS, _WIDTH = (24, 48, 64), 192


class WordCnn(Classifier):
    """It sees each frame beside its difference from the word's mean, which leaves out who is speaking."""

    frame_count, picture_size = 16, (48, 32)

    def __init__(self, config: ClassifierConfig) -> None:
        super().__init__(config)
        self.spatial, width = nn.Sequential(), 2
        for number, channels in enumerate(_CHANNELS):
            side, stride = (5, 2) if number == 0 else (3, 1)
            layer = nn.Conv3d(
                width, channels, (3, side, side), (1, stride, stride), (1, side // 2, side // 2), bias=False
            )
            self.spatial.extend([layer, nn.MaxPool3d((1, 2, 2)), nn.BatchNorm3d(channels), nn.ReLU()])
            width = channels
        self.spatial.to(memory_format=torch.channels_last_3d)  # type: ignore[call-overload]
        self.temporal = nn.Sequential()
        for apart in 1, 2:
            layer = nn.Conv1d(width, _WIDTH, 5, padding="same", dilation=apart, bias=False)  # type: ignore[assignment]
            self.temporal.extend([nn.Dropout(0.2), layer, nn.BatchNorm1d(_WIDTH), nn.ReLU()])
            width = _WIDTH
        self.output = nn.Sequential(nn.Dropout(0.3), nn.Linear(width, len(config.words)))

    def forward(self, videos: Tensor) -> Tensor:
        """Turn (B, 16, H, W) videos into (B, words) logits."""
        moving = videos - videos.mean(1, keepdim=True)
        moving = moving / (moving.std((1, 2, 3), keepdim=True) + 0.05)
        frames = self.spatial(torch.stack([videos, moving], 1)).mean((3, 4))
        logits: Tensor = self.output(self.temporal(frames).mean(2))
        return logits


class WordCnnTrainer(ClassifierTrainer):
    """This trains it."""

    model_type, options, starts_from = WordCnn, (), "word-cnn"
    examples_shown, learning_rate = 40_000, 3e-3
