"""Train a model. Each epoch has its own seed, so a resumed run ends as an unbroken one would."""

from collections.abc import Callable, Iterator
from math import ceil, cos, pi
from pathlib import Path

import numpy as np
import torch
from msgspec import Struct
from torch import Tensor
from torch.nn import functional

from avir_prep.models.ctc.decoding import Decoder
from avir_prep.models.ctc.examples import Examples
from avir_prep.models.ctc.network import LipReader, best_device
from avir_prep.models.model_file import read_tensors, save_model, write_tensors
from avir_prep.models.scoring import word_error_rate

_WARM_UP = 0.05
_WEIGHT_DECAY = 0.05
_LONGEST_GRADIENT = 5


class Epoch(Struct, frozen=True):
    number: int
    train_loss: float
    """For each token, as is the next."""
    val_loss: float
    val_word_error: float

    @property
    def rank(self) -> tuple[float, float]:
        return self.val_word_error, self.val_loss


class Checkpoint(Struct, frozen=True):
    run: str
    """A digest of the data and the settings."""
    history: list[Epoch]


class CtcTrainer:
    def __init__(self, model: LipReader, train: Examples, val: Examples, seed: int) -> None:
        self._device, self._config = best_device(), model.config
        self._model, self._train, self._val, self._seed = model.to(self._device), train, val, seed
        self._numbers = {token: number for number, token in enumerate(model.config.vocabulary)}
        self._optimiser = torch.optim.AdamW(model.parameters(), weight_decay=_WEIGHT_DECAY, fused=True)
        self.history: list[Epoch] = []

    def resume(self, checkpoint: Path) -> None:
        tensors, about = read_tensors(checkpoint, Checkpoint)
        self._model.load_state_dict({name: tensors[name] for name in self._model.state_dict()})
        state = self._optimiser.state_dict()
        for number, (name, weights) in enumerate(self._model.named_parameters()):
            # The fused optimiser needs its moments laid out in memory as their weights are.
            instants = {
                part: torch.empty_like(weights).copy_(tensors[f"{name}/{part}"])
                for part in ("exp_avg", "exp_avg_sq")
            }
            state["state"][number] = instants | {"step": tensors[f"{name}/step"]}
        self._optimiser.load_state_dict(state)
        self.history = about.history

    def run(
        self, out: Path, checkpoint: Path, run: str, on_progress: Callable[[float], None]
    ) -> Iterator[Epoch]:
        """`out` always holds the epoch that is best on val so far."""
        for number in range(len(self.history) + 1, self._config.size.epochs + 1):
            epoch = Epoch(number, self._learn(number, on_progress), *self._validate())
            if all(epoch.rank < earlier.rank for earlier in self.history):
                save_model(out, self._model)
            self.history.append(epoch)
            instants = {
                f"{name}/{part}": tensor
                for name, weights in self._model.named_parameters()
                for part, tensor in self._optimiser.state[weights].items()
            }
            write_tensors(checkpoint, self._model.state_dict() | instants, Checkpoint(run, self.history))
            yield epoch

    def _learn(self, epoch: int, on_progress: Callable[[float], None]) -> float:
        random, size = np.random.default_rng([self._seed, epoch]), self._config.size
        torch.manual_seed(int(random.integers(2**62)))
        self._model.train()
        batches, losses = list(self._train.shuffled(random)), []
        for step, numbers in enumerate(batches):
            done = (epoch - 1 + (step + 0.5) / len(batches)) / size.epochs
            self._optimiser.param_groups[0]["lr"] = size.learning_rate * min(
                done / _WARM_UP, (1 + cos(pi * done)) / 2
            )
            # Short excerpts at first, and whole clips more and more.
            videos, lengths, texts = self._train.varied(numbers, random.random() > 0.1 + 0.5 * done, random)
            loss = self._loss(self._model(videos.to(self._device)), lengths, texts)
            self._optimiser.zero_grad()
            torch.autograd.backward(loss)
            torch.nn.utils.clip_grad_norm_(self._model.parameters(), _LONGEST_GRADIENT)
            self._optimiser.step()
            losses.append(loss.item())
            on_progress(done)
        return float(np.mean(losses))

    def _validate(self) -> tuple[float, float]:
        decoder, losses, pairs = Decoder(self._config), [], []
        for text, scores in zip(self._val.texts, read_lips(self._model, self._val), strict=True):
            losses.append(self._loss(scores[None], [len(scores) * self._config.frames_a_step], [text]).item())
            pairs.append((text, decoder.greedy(scores.numpy())))
        return float(np.mean(losses)), word_error_rate(pairs)

    def _loss(self, scores: Tensor, frame_counts: list[int], texts: list[str]) -> Tensor:
        """A token that training never shows counts in the word error alone."""
        labels = [
            [self._numbers[t] for t in self._config.tokens(text) if t in self._numbers] for text in texts
        ]
        return functional.ctc_loss(
            scores.transpose(0, 1),
            torch.tensor(
                [number for label in labels for number in label], dtype=torch.long, device=scores.device
            ),
            torch.tensor([ceil(count / self._config.frames_a_step) for count in frame_counts]),
            torch.tensor([len(label) for label in labels]),
            zero_infinity=True,
        )


def read_lips(model: LipReader, examples: Examples) -> Iterator[Tensor]:
    """Each clip's log probabilities. Clips go one at a time, so that none depends on another's length."""
    model.eval().to(device := best_device())
    for number in range(len(examples)):
        with torch.no_grad():
            scores = model(examples.plain(number)[None].to(device))[0].cpu()
        yield scores
