"""Fit each state's Gaussians to the frames that lie in it, align the clips again, and repeat."""

import warnings
from math import log, pi

import numpy as np
import torch
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits
from torch import Tensor

from avir_prep.dataset.clip import Clip
from avir_prep.features import FEATURES_A_SECOND
from avir_prep.models.base import ModelConfig
from avir_prep.models.choice import timed_words
from avir_prep.models.hmm_gmm.search import PAUSE, STATES
from avir_prep.models.hmm_gmm.word_models import FEATURES, HmmTrainer, WordModels
from avir_prep.models.trainer import Request

GAUSSIANS = 9
_EPOCHS = 16
_ROWS_A_GAUSSIAN, _MOST_ROWS = 100, 4000
_ADDED_VARIANCE = 0.1
_PAUSED_SHARE = 0.15  # At each end of a clip that has no word times, until the first alignment.


class Gmm(WordModels):
    """Each state is a mixture of diagonal Gaussians. One that has seen few frames uses fewer of them."""

    config_type = ModelConfig
    log_weights: Tensor
    means: Tensor
    variances: Tensor

    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config)
        self.register_buffer("log_weights", torch.full((self.state_count, GAUSSIANS), -log(GAUSSIANS)))
        self.register_buffer("means", torch.zeros(self.state_count, GAUSSIANS, FEATURES))
        self.register_buffer("variances", torch.ones(self.state_count, GAUSSIANS, FEATURES))

    def forward(self, features: Tensor) -> Tensor:
        """The squared distances are expanded, so that one product of matrices gives them all."""
        precisions = 1 / self.variances
        constants = (
            self.log_weights - (self.means**2 * precisions + (2 * pi * self.variances).log()).sum(2) / 2
        )
        factors = torch.cat([self.means * precisions, -precisions / 2], 2).transpose(0, 1).flatten(0, 1)
        scores = torch.addmm(constants.T.flatten(), torch.cat([features, features**2], 1), factors.T)
        return scores.view(len(features), GAUSSIANS, -1).logsumexp(1)

    def align(self, features: Tensor, text: str) -> Tensor:
        """Give each row's state on the best path through the text."""
        return torch.from_numpy(self.trellis(self.scores(features)).align(self.tokens(text)))


class GmmTrainer(HmmTrainer):
    """This is Viterbi training, with more Gaussians as it goes. Its loss is the negative log likelihood."""

    model_type, options, starts_from = Gmm, (), ""
    model: Gmm

    def __init__(self, request: Request) -> None:
        super().__init__(request, Gmm(request.config))
        self.epochs, self.device = request.epochs or _EPOCHS, torch.device("cpu")
        if not any(clip.words or " " not in clip.spoken_text for clip in self.clips):
            request.say("There are no word times, so the words start evenly spaced.")

    def learn(self, random: np.random.Generator) -> float:
        """Align every clip, and fit every state."""
        model, paths = self.model, []
        for (clip, features), _ in self.steps(list(zip(self.clips, self.features, strict=True))):
            paths.append(
                model.align(features, clip.spoken_text)
                if self.history
                else self._first_path(clip, len(features))
            )
        rows, states = model.scaled(torch.cat(self.features)).numpy(), torch.cat(paths).numpy()
        visits = torch.cat([torch.unique_consecutive(path) for path in paths]).bincount(
            minlength=model.state_count
        )
        counts = torch.from_numpy(states).bincount(minlength=model.state_count)
        model.staying.copy_((counts - visits + 1) / (counts + 2))
        gaussians = min(1 + round(1.5 * GAUSSIANS * len(self.history) / self.epochs), GAUSSIANS)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning), threadpool_limits(1):
            totals = [
                self._fit(state, rows[states == state], gaussians, random) for state in range(len(counts))
            ]
        return -sum(totals) / len(rows)

    def _fit(self, state: int, rows: np.ndarray, gaussians: int, random: np.random.Generator) -> float:
        """Fit one state, and give the log likelihood of its rows."""
        if len(rows) < 2:
            return 0
        used = min(max(len(rows) // _ROWS_A_GAUSSIAN, 1), gaussians)
        mixture = GaussianMixture(
            used,
            covariance_type="diag",
            reg_covar=_ADDED_VARIANCE,
            max_iter=10,
            random_state=int(random.integers(2**31)),
        ).fit(random.permutation(rows)[:_MOST_ROWS])
        self.model.log_weights[state] = -1e4
        self.model.log_weights[state, :used] = torch.tensor(np.log(mixture.weights_))
        self.model.means[state, :used] = torch.tensor(mixture.means_)
        self.model.variances[state, :used] = torch.tensor(mixture.covariances_)
        return float(mixture.lower_bound_) * len(rows)

    def _first_path(self, clip: Clip, rows: int) -> Tensor:
        """Share each word's rows, and each pause's, evenly among its states."""
        timed = timed_words(clip) if clip.words else []
        if not timed:
            words = clip.spoken_text.split()
            edges = np.linspace(_PAUSED_SHARE, 1 - _PAUSED_SHARE, len(words) + 1) * rows / FEATURES_A_SECOND
            timed = list(zip(words, edges, edges[1:], strict=False))
        path, reached = torch.zeros(rows, dtype=torch.long), 0
        for word, *span_s in [*timed, ("", np.inf, np.inf)]:
            start, stop = (round(min(time_s * FEATURES_A_SECOND, rows)) for time_s in span_s)
            for model, first, end in (PAUSE, reached, start), (self.model.numbers[word], start, stop):
                if end > first:
                    path[first:end] = model * STATES + torch.arange(end - first) * STATES // (end - first)
            reached = stop
        return path
