"""Define what both HMMs share: the features, the transitions, the grammar, and their training data."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from hashlib import sha256
from itertools import islice, product
from math import ceil
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from avir_prep.dataset.clip import Clip
from avir_prep.features import FEATURES_A_SECOND, dct_features
from avir_prep.models.base import ModelConfig, Recogniser
from avir_prep.models.choice import keep, require_recurring_words
from avir_prep.models.hmm_gmm.search import STATES, Scores, Trellis, best_sentences
from avir_prep.models.language import EDGE, NGrams
from avir_prep.models.scoring import word_error_rate
from avir_prep.models.trainer import Request, Trainer
from avir_prep.runtime.files import digest_of

FEATURES = 42
_LOOK_WEIGHT = 0.1  # Neighbouring frames say nearly the same, so each counts for less than the grammar.
_LANGUAGE_WEIGHTS, _PENALTIES = (0, 1, 2, 4), (-2, 0, 2, 4, 8, 16)
_MOST_CLIPS_DECODED = 100


def features_of(clip: Clip, stream: str) -> Tensor:
    """Give a clip's DCT features, as (rows, 42) float32."""
    return torch.from_numpy(dct_features(clip.visible(stream), clip.fps))


class WordModels(Recogniser):
    """Each word, and the pause, has a left-to-right model. A subclass scores the frames in each state."""

    centre: Tensor
    spread: Tensor
    staying: Tensor
    """This is each state's chance of lasting another frame."""
    settings: Tensor
    """These are the language weight and the insertion penalty, and then the penalty of the word loop."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config)
        self.vocabulary = ["", *config.words]
        self.numbers = {word: number for number, word in enumerate(self.vocabulary)}
        self.state_count = len(self.vocabulary) * STATES
        self.register_buffer("centre", torch.zeros(FEATURES))
        self.register_buffer("spread", torch.ones(FEATURES))
        self.register_buffer("staying", torch.full((self.state_count,), 0.75))
        self.register_buffer("settings", torch.tensor([2.0, 2.0, 8.0]))

    @abstractmethod
    def forward(self, features: Tensor) -> Tensor:
        """Turn one clip's scaled features into each state's log likelihood, as (rows, states)."""

    def scaled(self, features: Tensor) -> Tensor:
        """Give features the mean 0 and the deviation 1 that they had in training."""
        return (features.to(self.centre.device) - self.centre) / self.spread

    def scores(self, features: Tensor) -> Tensor:
        """Score a clip's own features."""
        with torch.no_grad():
            return self.forward(self.scaled(features)).cpu()

    def trellis(self, scores: Tensor) -> Trellis:
        """Join a clip's scores to the transitions."""
        staying = self.staying.cpu().view(-1, STATES)
        parts = scores.view(len(scores), -1, STATES), staying.log(), (1 - staying).log()
        return Trellis(*(_LOOK_WEIGHT * part.numpy() for part in parts))

    def decode(self, trellis: Trellis, weight: float, penalty: float, count: int) -> list[str]:
        """Give the best texts. With a weight of 0, any word may follow any other."""
        follows = weight * self._bigrams - penalty
        if self.config.has_single_words:
            follows[EDGE + 1 :, EDGE + 1 :] = -np.inf
        sentences = islice(best_sentences(trellis, follows), count)
        return [" ".join(self.vocabulary[word] for word in words) for words in sentences] or [""]

    def read(
        self, clips: Sequence[Clip], stream: str, count: int, language_weight: float | None = None
    ) -> Iterator[list[str]]:
        """Decode each clip, with the weight and the penalty that were best on val unless one is given."""
        weight, penalty, loop_penalty = self.settings.tolist()
        if language_weight is not None:
            weight, penalty = language_weight, penalty if language_weight else loop_penalty
        for clip in clips:
            yield self.decode(self.trellis(self.scores(features_of(clip, stream))), weight, penalty, count)

    def tokens(self, text: str) -> list[int]:
        """Give the numbers of a text's words, without any that it has no model of."""
        return [self.numbers[word] for word in text.split() if word in self.numbers]

    @cached_property
    def _bigrams(self) -> Scores:
        size = len(self.vocabulary)
        counted = NGrams(((self.tokens(text), uses) for text, uses in self.config.texts.items()), size, 2)
        return np.log([counted.probabilities((token,)) for token in range(size)])


class HmmTrainer(Trainer):
    """This holds the clips' features, and chooses the decoder's settings on val."""

    model: WordModels

    def __init__(self, request: Request, model: WordModels) -> None:
        super().__init__(request)
        self.model, stream = model, request.config.stream
        require_recurring_words(request.config.texts, request.say)
        self.clips = keep(
            request.train,
            _is_long_enough,
            "train",
            "too few frames for its text",
            "Check that the texts belong to the videos.",
            request.say,
        )
        val = request.val[:: ceil(len(request.val) / _MOST_CLIPS_DECODED)]
        self.features = [features_of(clip, stream) for clip in self.clips]
        self.val = [(clip.spoken_text, features_of(clip, stream)) for clip in val]
        pixels = sha256()
        for features in *self.features, *(own for _, own in self.val):
            pixels.update(features.numpy().data)
        self.digest = digest_of(
            pixels.hexdigest(), [(own.spoken_text, own.words) for own in self.clips + val]
        )
        joined = torch.cat(self.features)
        model.centre.copy_(joined.mean(0))
        model.spread.copy_(joined.std(0) + 1e-6)

    def validate(self) -> tuple[float, float]:
        """The loss is that of each frame, in its state on the best path through the true text."""
        model, losses, pairs = self.model, [], []
        weight, penalty, _ = model.settings.tolist()
        for text, features in self.val:
            trellis, tokens = model.trellis(scores := model.scores(features)), model.tokens(text)
            pairs.append((text, model.decode(trellis, weight, penalty, 1)[0]))
            if len(scores) >= STATES * max(len(tokens), 1):
                losses.append(self.loss_on(scores, torch.from_numpy(trellis.align(tokens))))
        return float(np.mean(losses or [0])), word_error_rate(pairs)

    def loss_on(self, scores: Tensor, path: Tensor) -> float:
        """Give the mean loss of a clip's frames in those states."""
        return -float(scores.gather(1, path[:, None]).mean())

    def finish(self, out: Path) -> Iterator[str]:
        """Choose the language weight and the insertion penalties."""
        model = self.model
        if model.config.has_single_words:  # Each clip is one word, so neither counts.
            return
        trellises = [(text, model.trellis(model.scores(features))) for text, features in self.val]
        errors = {
            setting: word_error_rate([(text, model.decode(own, *setting, 1)[0]) for text, own in trellises])
            for setting in product(_LANGUAGE_WEIGHTS, _PENALTIES)
        }
        best = min(errors, key=errors.__getitem__)
        loop = min((setting for setting in errors if not setting[0]), key=errors.__getitem__)
        model.settings.copy_(torch.tensor([*best, loop[1]]))
        self.save(out)
        yield (
            f"A language weight of {best[0]} and an insertion penalty of {best[1]} are best on val, with "
            f"{errors[best]:.1%} word error. The word loop, --lm-weight 0, has {errors[loop]:.1%}."
        )


def _is_long_enough(clip: Clip) -> bool:
    return round(clip.frame_count / clip.fps * FEATURES_A_SECOND) >= STATES * len(clip.spoken_text.split())
