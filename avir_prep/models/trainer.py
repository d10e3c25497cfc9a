"""Train any model. Each epoch has its own seed, so a resumed run ends as an unbroken one would."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from math import cos, pi
from pathlib import Path
from typing import ClassVar, NamedTuple, TypeVar

import numpy as np
import torch
from msgspec import Struct
from torch import Tensor, nn

from avir_prep.dataset.clip import Clip
from avir_prep.models.base import Model, ModelConfig, best_device
from avir_prep.models.choice import Say
from avir_prep.models.model_file import read_tensors, write_tensors

_WARM_UP = 0.05
_WEIGHT_DECAY = 0.05
_LONGEST_GRADIENT = 5

T = TypeVar("T")


class Request(NamedTuple):
    """What a model is to learn from, with the options of `baseline train`."""

    config: ModelConfig
    train: list[Clip]
    val: list[Clip]
    start: Model | None
    size: str | None
    units: str | None
    network: str | None
    epochs: int | None
    seed: int
    say: Say


class Epoch(Struct, frozen=True):
    """An epoch's record holds its losses and, for a recogniser, its word error rate on val."""

    number: int
    train_loss: float
    val_loss: float
    val_word_error: float | None


class Checkpoint(Struct, frozen=True):
    """A checkpoint's record says which run it belongs to, and how far that got."""

    run: str
    """The run is named by a digest of the data and the settings."""
    history: list[Epoch]


class Trainer(ABC):
    """Making a trainer prepares its examples and its model, or raises Unfit if the clips do not suit it."""

    model_type: ClassVar[type[Model]]
    options: ClassVar[tuple[str, ...]]
    """It takes these of size, units and network."""
    starts_from: ClassVar[str]
    """--init must name this kind of model."""
    model: Model
    epochs: int
    digest: str
    """This changes with anything that training sees."""

    def __init__(self, request: Request) -> None:
        torch.manual_seed(request.seed)
        self.device, self._seed = best_device(), request.seed
        self.history: list[Epoch] = []
        self.helpers = nn.ModuleDict()
        """These networks are trained beside the model, and kept only in the checkpoint."""
        self.optimisers: list[torch.optim.Optimizer] = []
        self._on_progress: Callable[[float], None] = lambda share: None

    @abstractmethod
    def learn(self, random: np.random.Generator) -> float:
        """Train for one epoch, and give the mean loss."""

    @abstractmethod
    def validate(self) -> tuple[float, float | None]:
        """Give the loss on val, and any word error rate."""

    def rank(self, epoch: Epoch) -> tuple[float, ...]:
        """Give a key that sorts the best epoch first: by word error on val, and then by loss."""
        return epoch.val_word_error or 0, epoch.val_loss

    def finish(self, out: Path) -> Iterator[str]:
        """Do what is left once the model holds its best epoch, and yield lines for the user."""
        return iter(())

    @property
    def best(self) -> Epoch:
        """This is the best epoch so far."""
        return min(self.history, key=self.rank)

    def optimise(self) -> None:
        """Put the model on its device, with the optimiser that `descend` uses."""
        weights = self.model.to(self.device).parameters()
        self.optimisers = [torch.optim.AdamW(weights, weight_decay=_WEIGHT_DECAY, fused=True)]

    def steps(self, batches: Sequence[T]) -> Iterator[tuple[T, float]]:
        """Yield an epoch's batches, each with the share of all the training that is done."""
        for step, batch in enumerate(batches):
            done = (len(self.history) + (step + 0.5) / len(batches)) / self.epochs
            yield batch, done
            self._on_progress(done)

    def descend(self, loss: Tensor, learning_rate: float, done: float) -> float:
        """Take one step, at a rate that warms up and then decays, and give the loss."""
        (optimiser,) = self.optimisers
        optimiser.param_groups[0]["lr"] = learning_rate * min(done / _WARM_UP, (1 + cos(pi * done)) / 2)
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(self.model.parameters(), _LONGEST_GRADIENT)
        optimiser.step()
        return loss.item()

    def resume(self, checkpoint: Path) -> None:
        """Take up the weights, optimiser state and history of a checkpoint."""
        tensors, about = read_tensors(checkpoint, Checkpoint)
        for network in self.model, self.helpers:
            network.load_state_dict({name: tensors[name] for name in network.state_dict()})
        for optimiser, name, weights in self._optimised():
            # The fused optimiser needs its moments laid out in memory as their weights are.
            moments = {
                part: torch.empty_like(weights).copy_(tensors[f"{name}/{part}"])
                for part in ("exp_avg", "exp_avg_sq")
            }
            optimiser.state[weights] = moments | {"step": tensors[f"{name}/step"].to(weights.device)}
        self.history = about.history

    def run(
        self, out: Path, checkpoint: Path, run: str, on_progress: Callable[[float], None]
    ) -> Iterator[Epoch]:
        """Train and yield each remaining epoch. `out` always holds the one that is best on val so far."""
        self._on_progress = on_progress
        for number in range(len(self.history) + 1, self.epochs + 1):
            random = np.random.default_rng([self._seed, number])
            torch.manual_seed(int(random.integers(2**62)))
            self.model.train()
            loss = self.learn(random)
            self.model.eval()
            self.history.append(epoch := Epoch(number, loss, *self.validate()))
            if epoch is self.best:
                self.save(out)
            moments = {
                f"{name}/{part}": tensor
                for optimiser, name, weights in self._optimised()
                for part, tensor in optimiser.state[weights].items()
            }
            tensors = self.model.state_dict() | self.helpers.state_dict() | moments
            write_tensors(checkpoint, tensors, Checkpoint(run, self.history))
            yield epoch
        self.model.load_state_dict(read_tensors(out, ModelConfig)[0])
        self.model.eval()

    def save(self, out: Path) -> None:
        """Write the model's weights with its config."""
        write_tensors(out, self.model.state_dict(), self.model.config)

    def _optimised(self) -> Iterator[tuple[torch.optim.Optimizer, str, Tensor]]:
        names = {
            weights: name for own in (self.model, self.helpers) for name, weights in own.named_parameters()
        }
        for optimiser in self.optimisers:
            for weights in optimiser.param_groups[0]["params"]:
                yield optimiser, names[weights], weights
