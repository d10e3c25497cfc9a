"""Define the four networks, which all turn DCT features into the chances of the states."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from avir_prep.models.base import ModelConfig
from avir_prep.models.hmm_gmm.word_models import FEATURES, WordModels

# The features were interpolated from about a quarter as many frames, so a step of four rows loses nothing.
ROWS_A_STEP = 4
_DROPOUT = 0.3
_CONTEXTS = {"feed-forward": ((5, 1), (1, 1), (1, 1)), "tdnn": ((5, 1), (3, 2), (3, 3), (3, 3))}
"""The steps that each layer sees, and how far apart they are."""
_WIDTH, _HIDDEN = 384, 160


class DnnConfig(ModelConfig, frozen=True, kw_only=True):
    """This adds the kind of network."""

    network: str


class Dnn(WordModels):
    """A state's likelihood is its chance by the network, over its share of the training frames."""

    config_type = DnnConfig
    log_priors: Tensor

    def __init__(self, config: DnnConfig) -> None:
        super().__init__(config)
        self.register_buffer("log_priors", torch.zeros(self.state_count))
        self.convolutions, width = nn.Sequential(), FEATURES * ROWS_A_STEP
        for steps, apart in _CONTEXTS.get(config.network, ((3, 1),)):
            layer = nn.Conv1d(width, _WIDTH, steps, padding="same", dilation=apart, bias=False)
            self.convolutions.extend([layer, nn.BatchNorm1d(_WIDTH), nn.ReLU(), nn.Dropout(_DROPOUT)])
            width = _WIDTH
        self.recurrent = None
        if config.network not in _CONTEXTS:
            both_ways = config.network == "blstm"
            self.recurrent = nn.LSTM(
                width, _HIDDEN, 2, batch_first=True, dropout=_DROPOUT, bidirectional=both_ways
            )
            width = _HIDDEN * (1 + both_ways)
        self.output = nn.Sequential(nn.Dropout(_DROPOUT), nn.Linear(width, ROWS_A_STEP * self.state_count))

    def logits(self, features: Tensor) -> Tensor:
        """Turn (B, rows, 42) scaled features into (B, rows, states)."""
        batch, rows, _ = features.shape
        padded = functional.pad(features, (0, 0, 0, -rows % ROWS_A_STEP))
        steps = self.convolutions(padded.reshape(batch, -1, FEATURES * ROWS_A_STEP).mT).mT
        logits: Tensor = self.output(self.recurrent(steps)[0] if self.recurrent else steps)
        return logits.view(batch, -1, self.state_count)[:, :rows]

    def forward(self, features: Tensor) -> Tensor:
        """Score one clip."""
        return self.logits(features[None])[0].log_softmax(1) - self.log_priors
