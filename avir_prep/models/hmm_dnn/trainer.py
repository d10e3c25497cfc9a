"""Teach a network the states that an HMM-GMM finds in the training clips."""

from math import ceil

import numpy as np
import torch
from msgspec.structs import asdict
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from avir_prep.errors import AvirError
from avir_prep.models.hmm_dnn.network import Dnn, DnnConfig
from avir_prep.models.hmm_gmm.trainer import Gmm
from avir_prep.models.hmm_gmm.word_models import FEATURES, HmmTrainer
from avir_prep.models.trainer import Request

_EPOCHS, _BATCH, _LEARNING_RATE = 30, 16, 3e-3
_LONGEST_CHUNK = 400
_MOST_STRETCH, _NOISE, _MIXING = 0.2, 0.3, 0.08
_SMOOTHING = 0.1
_PADDING = -100


class DnnTrainer(HmmTrainer):
    """Its loss is the cross-entropy of each frame's state."""

    model_type, options, starts_from = Dnn, ("network",), "hmm-gmm"
    model: Dnn

    def __init__(self, request: Request) -> None:
        torch.manual_seed(request.seed)
        super().__init__(
            request, Dnn(DnnConfig(**asdict(request.config), network=request.network or "blstm"))
        )
        gmm, model = request.start, self.model
        if not (isinstance(gmm, Gmm) and gmm.vocabulary == model.vocabulary):
            raise AvirError("The HMM-GMM of --init has other words than these clips. Leave out --init.")
        self.epochs = request.epochs or _EPOCHS
        self._paths = [
            gmm.align(features, clip.spoken_text)
            for clip, features in zip(self.clips, self.features, strict=True)
        ]
        counts = torch.cat(self._paths).bincount(minlength=model.state_count) + 1
        model.log_priors.copy_((counts / counts.sum()).log())
        model.staying.copy_(gmm.staying)
        self.optimise()

    def learn(self, random: np.random.Generator) -> float:
        """Show every clip once, in chunks if it is long."""
        numbers = [n for n, path in enumerate(self._paths) for _ in range(0, len(path), _LONGEST_CHUNK)]
        losses = []
        for batch, done in self.steps(
            np.array_split(random.permutation(numbers), ceil(len(numbers) / _BATCH))
        ):
            features, paths = zip(*(self._varied(number, random) for number in batch), strict=True)
            logits = self.model.logits(pad_sequence(list(features), batch_first=True))
            states = pad_sequence(list(paths), True, _PADDING).flatten().to(self.device)
            loss = functional.cross_entropy(logits.flatten(0, 1), states, label_smoothing=_SMOOTHING)
            losses.append(self.descend(loss, _LEARNING_RATE, done))
        return float(np.mean(losses))

    def loss_on(self, scores: Tensor, path: Tensor) -> float:
        """Put the priors back, so that it compares with the loss in training."""
        return super().loss_on(scores + self.model.log_priors.cpu(), path)

    def _varied(self, number: int, random: np.random.Generator) -> tuple[Tensor, Tensor]:
        """Re-time a clip, and mix its coefficients a little, as another pose or light would."""
        features, path = self.model.scaled(self.features[number]), self._paths[number]
        pace = 1 + random.uniform(-_MOST_STRETCH, _MOST_STRETCH)
        rows = torch.arange(random.random(), len(path) - 1e-3, pace).long()
        first = random.integers(max(len(rows) - _LONGEST_CHUNK, 0) + 1)
        rows, static = rows[first : first + _LONGEST_CHUNK], FEATURES // 3
        mixing = (torch.eye(static) + _MIXING * torch.randn(static, static)).to(self.device)
        mixed = (features[rows].view(-1, 3, static) @ mixing).flatten(1)
        return mixed + _NOISE * torch.randn_like(mixed), path[rows]
