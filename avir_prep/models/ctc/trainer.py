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
    """An epoch's record holds its losses and its word error rate on val."""

    number: int
    train_loss: float
    """This is the mean CTC loss per token, and so is `val_loss`."""
    val_loss: float
    val_word_error: float

    @property
    def rank(self) -> tuple[float, float]:
        """Give a key that sorts the best epoch first: by word error on val, and then by loss."""
        return self.val_word_error, self.val_loss


class Checkpoint(Struct, frozen=True):
    """A checkpoint's record says which run it belongs to, and how far that got."""

    run: str
    """The run is named by a digest of the data and the settings."""
    history: list[Epoch]


class CtcTrainer:
    """This trains a lip reader, and checks it on val after each epoch."""

    def __init__(self, model: LipReader, train: Examples, val: Examples, seed: int) -> None:
        self._device = best_device()
        self._config = model.config
        self._model = model.to(self._device)
        self._train, self._val = train, val
        self._seed = seed
        self._numbers = {token: number for number, token in enumerate(model.config.vocabulary)}
        self._optimiser = torch.optim.AdamW(model.parameters(), weight_decay=_WEIGHT_DECAY, fused=True)
        self.history: list[Epoch] = []

    def resume(self, checkpoint: Path) -> None:
        """Take up the weights, optimiser state and history of a checkpoint."""
        tensors, about = read_tensors(checkpoint, Checkpoint)
        self._model.load_state_dict({name: tensors[name] for name in self._model.state_dict()})
        state = self._optimiser.state_dict()
        for number, (name, weights) in enumerate(self._model.named_parameters()):
            # The fused optimiser needs its moments laid out in memory as their weights are.
            moments = {
                part: torch.empty_like(weights).copy_(tensors[f"{name}/{part}"])
                for part in ("exp_avg", "exp_avg_sq")
            }
            state["state"][number] = moments | {"step": tensors[f"{name}/step"]}
        self._optimiser.load_state_dict(state)
        self.history = about.history

    def run(
        self, out: Path, checkpoint: Path, run: str, on_progress: Callable[[float], None]
    ) -> Iterator[Epoch]:
        """Train and yield each remaining epoch. `out` always holds the one that is best on val so far."""
        for number in range(len(self.history) + 1, self._config.size.epochs + 1):
            epoch = Epoch(number, self._learn(number, on_progress), *self._validate())
            if all(epoch.rank < earlier.rank for earlier in self.history):
                save_model(out, self._model)
            self.history.append(epoch)
            moments = {
                f"{name}/{part}": tensor
                for name, weights in self._model.named_parameters()
                for part, tensor in self._optimiser.state[weights].items()
            }
            write_tensors(checkpoint, self._model.state_dict() | moments, Checkpoint(run, self.history))
            yield epoch

    def _learn(self, epoch: int, on_progress: Callable[[float], None]) -> float:
        random = np.random.default_rng([self._seed, epoch])
        size = self._config.size
        torch.manual_seed(int(random.integers(2**62)))
        self._model.train()
        batches = list(self._train.shuffled(random))
        losses = []
        for step, numbers in enumerate(batches):
            done = (epoch - 1 + (step + 0.5) / len(batches)) / size.epochs
            warm_up, cosine_decay = done / _WARM_UP, (1 + cos(pi * done)) / 2
            self._optimiser.param_groups[0]["lr"] = size.learning_rate * min(warm_up, cosine_decay)
            # Short excerpts at first, and whole clips more and more.
            excerpts = random.random() > 0.1 + 0.5 * done
            videos, lengths, texts = self._train.varied(numbers, excerpts, random)
            loss = self._loss(self._model(videos.to(self._device)), lengths, texts)
            self._optimiser.zero_grad()
            torch.autograd.backward(loss)
            torch.nn.utils.clip_grad_norm_(self._model.parameters(), _LONGEST_GRADIENT)
            self._optimiser.step()
            losses.append(loss.item())
            on_progress(done)
        return float(np.mean(losses))

    def _validate(self) -> tuple[float, float]:
        decoder = Decoder(self._config)
        losses, pairs = [], []
        for text, scores in zip(self._val.texts, read_lips(self._model, self._val), strict=True):
            losses.append(self._loss(scores[None], [len(scores) * self._config.frames_a_step], [text]).item())
            pairs.append((text, decoder.greedy(scores.numpy())))
        return float(np.mean(losses)), word_error_rate(pairs)

    def _loss(self, scores: Tensor, frame_counts: list[int], texts: list[str]) -> Tensor:
        """Give the mean CTC loss. A token that training never shows counts in the word error alone."""
        labels = [
            [self._numbers[token] for token in self._config.tokens(text) if token in self._numbers]
            for text in texts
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
    """Yield each clip's log probabilities, as (steps, tokens) float32.

    Clips go one at a time, so that none depends on another's length.
    """
    device = best_device()
    model.eval().to(device)
    for number in range(len(examples)):
        with torch.no_grad():
            scores = model(examples.plain(number)[None].to(device))[0].cpu()
        yield scores
