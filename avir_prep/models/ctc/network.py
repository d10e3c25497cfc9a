"""Define the network: three spatio-temporal convolutions, two bidirectional GRUs, and a softmax for CTC."""

from collections.abc import Iterator, Sequence
from math import ceil

import torch
from torch import Tensor, nn

from avir_prep.dataset.clip import Clip
from avir_prep.models.base import Recogniser
from avir_prep.models.ctc.config import CtcConfig
from avir_prep.models.ctc.decoding import Decoder
from avir_prep.models.ctc.examples import Examples

_DROPOUT = 0.3


class LipReader(Recogniser):
    """This network reads grey mouth videos, and scores each token at each step."""

    config_type = CtcConfig
    config: CtcConfig

    def __init__(self, config: CtcConfig) -> None:
        super().__init__(config)
        size = config.size
        layers: list[nn.Module] = []
        for number, (in_channels, out_channels) in enumerate(
            zip((1, *size.channels), size.channels, strict=False)
        ):
            side, stride = (5, 2) if number == 0 else (3, 1)
            padding = 1, side // 2, side // 2
            convolution = nn.Conv3d(
                in_channels, out_channels, (3, side, side), (1, stride, stride), padding, bias=False
            )
            nn.init.kaiming_normal_(convolution.weight)
            pooling = nn.MaxPool3d((config.frames_a_step if number == 1 else 1, 2, 2), ceil_mode=True)
            layers += [
                convolution,
                pooling,
                nn.BatchNorm3d(out_channels),
                nn.ReLU(),
                nn.Dropout3d(size.channel_dropout),
            ]
        # With the channels last, a CPU convolves a third faster.
        self.convolutions = nn.Sequential(*layers).to(memory_format=torch.channels_last_3d)  # type: ignore[call-overload]
        # The first stride and the three poolings each halve the picture, rounding up.
        across, down = (ceil(side / 16) for side in config.picture_size)
        self.recurrent = nn.GRU(
            size.channels[-1] * across * down,
            size.hidden,
            2,
            batch_first=True,
            dropout=_DROPOUT,
            bidirectional=True,
        )
        for name, weights in self.recurrent.named_parameters():
            if name.startswith("weight"):
                nn.init.orthogonal_(weights)
        self.output = nn.Sequential(nn.Dropout(_DROPOUT), nn.Linear(2 * size.hidden, len(config.vocabulary)))

    def forward(self, videos: Tensor) -> Tensor:
        """Turn (B, T, H, W) float32 videos into each token's log probability, (B, steps, tokens)."""
        features = self.convolutions(videos[:, None]).transpose(1, 2).flatten(2)
        scores: Tensor = self.output(self.recurrent(features)[0])
        return scores.log_softmax(-1)

    def scores(self, examples: Examples) -> Iterator[Tensor]:
        """Yield each clip's log probabilities, one at a time so that none depends on another's length."""
        device = next(self.parameters()).device
        for frames in examples.frames:
            with torch.no_grad():
                scores = self(examples.seen(frames)[None].to(device))[0].cpu()
            yield scores

    def read(
        self, clips: Sequence[Clip], stream: str, count: int, language_weight: float | None = None
    ) -> Iterator[list[str]]:
        """Decode each clip by beam search."""
        decoder = Decoder(self.config, language_weight)
        for scores in self.scores(Examples(clips, self.config, stream)):
            yield decoder.n_best(scores.numpy(), count)

    def start_from(self, other: "LipReader") -> int:
        """Take another model's weights, and return how many of our tokens it had an output for."""
        own, theirs = self.state_dict(), other.state_dict()
        rows = {token: row for row, token in enumerate(other.config.vocabulary)}
        shared = {row: rows[token] for row, token in enumerate(self.config.vocabulary) if token in rows}
        if self.config.units != other.config.units:  # The word "a" is not the letter.
            shared = {0: 0}
        for name, weights in own.items():
            if name.startswith("output"):
                weights[list(shared)] = theirs[name][list(shared.values())]
            else:
                weights.copy_(theirs[name])
        return len(shared) - 1
