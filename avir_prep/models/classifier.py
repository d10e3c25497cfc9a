"""Define what the word classifiers share: their examples, their training, and their N-best lists."""

from collections import Counter
from collections.abc import Iterator, Sequence
from heapq import nlargest
from math import ceil, floor
from typing import ClassVar, NamedTuple

import numpy as np
import torch
from msgspec.structs import asdict, replace
from torch import Tensor
from torch.nn import functional

from avir_prep.dataset.clip import Clip
from avir_prep.errors import AvirError
from avir_prep.models.base import ModelConfig, Recogniser
from avir_prep.models.choice import require_recurring_words, timed_words, with_word_times
from avir_prep.models.trainer import Epoch, Request, Trainer
from avir_prep.models.videos import STILL, Videos, random_warp

_BATCH, _SMOOTHING = 16, 0.1
_MOST_TRIMMED, _MOST_BEND = 0.12, 0.3
_MOST_EPOCHS, _SETTLED = 200, 0.8
_FLIPPED = STILL * [-1, 1, 1]


class ClassifierConfig(ModelConfig, frozen=True, kw_only=True):
    """This adds the network's size."""

    size: str


class WordExample(NamedTuple):
    """One word of a clip, with its frames."""

    word: str
    frames: np.ndarray


class WordVideos(Videos):
    """These are the words of some clips. A clip with no word times counts as one word."""

    def __init__(self, clips: Sequence[Clip], stream: str, model: "Classifier") -> None:
        super().__init__(clips, stream, model.picture_size, model.view)
        self._frame_count = model.frame_count
        self.by_clip = [list(_words_in(*pair)) for pair in zip(clips, self.frames, strict=True)]
        self.examples = [example for own in self.by_clip for example in own]

    def plain(self, example: WordExample) -> Tensor:
        """Give a word and its mirror image, as (2, frames, H, W)."""
        frames = self._spread(example.frames, np.linspace(0, 1, self._frame_count))
        return torch.stack([self.seen(frames, warp) for warp in (STILL, _FLIPPED)])

    def varied(self, example: WordExample, random: np.random.Generator) -> Tensor:
        """Give a word moved, trimmed and hurried in one part or another, as (frames, H, W)."""
        start, end = random.uniform(-_MOST_TRIMMED, _MOST_TRIMMED, 2)
        shares = np.linspace(0, 1, self._frame_count) ** np.exp(random.uniform(-_MOST_BEND, _MOST_BEND))
        return self.seen(
            self._spread(example.frames, start + shares * (1 + end - start)), random_warp(random, 2)
        )

    def _spread(self, frames: np.ndarray, shares: np.ndarray) -> np.ndarray:
        places = np.clip(shares, 0, 1) * (len(frames) - 1)
        before, later = places.astype(int), (places % 1).astype(np.float32)[:, None, None]
        return np.asarray(frames[before] * (1 - later) + frames[np.ceil(places).astype(int)] * later)


def _words_in(clip: Clip, frames: np.ndarray) -> Iterator[WordExample]:
    timed = timed_words(clip) if " " in clip.spoken_text else []
    for word, start_s, end_s in timed:
        first = min(floor(start_s * clip.fps), len(frames) - 1)
        yield WordExample(word, frames[max(first - 1, 0) : max(ceil(end_s * clip.fps), first) + 1])
    if not timed:
        yield WordExample(clip.spoken_text, frames)


class Classifier(Recogniser):
    """A classifier turns (B, frame_count, H, W) videos of single words into a logit for each word."""

    config_type = ClassifierConfig
    config: ClassifierConfig
    frame_count: ClassVar[int]
    picture_size: ClassVar[tuple[int, int]]

    @property
    def view(self) -> float:
        """It sees this share of the crop. Videos that were mouths already are seen nearly whole."""
        return 0.95 if self.config.crop_size else 0.68

    def scores(self, videos: WordVideos, example: WordExample) -> Tensor:
        """Give each word's log probability."""
        with torch.no_grad():
            logits: Tensor = self(videos.plain(example).to(next(self.parameters()).device))
        return logits.mean(0).log_softmax(0).cpu()

    def read(
        self, clips: Sequence[Clip], stream: str, count: int, language_weight: float | None = None
    ) -> Iterator[list[str]]:
        """Classify each word of each clip, between its known times."""
        videos = WordVideos(clips, stream, self)
        return (self.sequences(videos, examples, count) for examples in videos.by_clip)

    def sequences(self, videos: WordVideos, examples: Sequence[WordExample], count: int) -> list[str]:
        """Give the likeliest texts that have one word for each example."""
        best, words = [(0.0, "")], self.config.words
        for example in examples:
            likely = nlargest(count, zip(self.scores(videos, example).tolist(), words, strict=True))
            best = nlargest(
                count, ((so_far + own, f"{text} {word}") for so_far, text in best for own, word in likely)
            )
        return [text.strip() for _, text in best]


class ClassifierTrainer(Trainer):
    """Its loss is the cross-entropy of each word."""

    model_type: ClassVar[type[Classifier]]
    model: Classifier
    examples_shown: ClassVar[int]
    """By default, it trains for as many epochs as show about this many."""
    learning_rate: ClassVar[float]

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        train, val = (
            with_word_times(*own, request.say) for own in ((request.train, "train"), (request.val, "val"))
        )
        texts = dict(Counter(clip.spoken_text for clip in train))
        require_recurring_words(texts, request.say)
        config = ClassifierConfig(
            **asdict(replace(request.config, texts=texts)), size=request.size or "small"
        )
        self.model = self.model_type(config)
        if start := request.start:
            if not isinstance(start, Classifier) or (start.config.words, start.config.size) != (
                config.words,
                config.size,
            ):
                raise AvirError("The model of --init has other words, or another size. Leave out --init.")
            self.model.load_state_dict(start.state_dict())
        self._train, self._val = (WordVideos(clips, config.stream, self.model) for clips in (train, val))
        self._numbers = {word: number for number, word in enumerate(config.words)}
        self.digest = self._train.digest + self._val.digest
        self.epochs = request.epochs or min(
            ceil(self.examples_shown / len(self._train.examples)), _MOST_EPOCHS
        )
        self.optimise()

    def learn(self, random: np.random.Generator) -> float:
        """Show every word once, faintly overlaid with another."""
        examples, losses = self._train.examples, []
        for batch, done in self.steps(
            np.array_split(random.permutation(len(examples)), ceil(len(examples) / _BATCH))
        ):
            videos = torch.stack([self._train.varied(examples[number], random) for number in batch])
            labels = torch.tensor([self._numbers[examples[number].word] for number in batch])
            share, labels = random.beta(0.2, 0.2), functional.one_hot(labels, len(self._numbers)).float()
            videos, labels = (own.lerp(own.roll(1, 0), share).to(self.device) for own in (videos, labels))
            loss = functional.cross_entropy(self.model(videos), labels, label_smoothing=_SMOOTHING)
            losses.append(self.descend(loss, self.learning_rate, done))
        return float(np.mean(losses))

    def validate(self) -> tuple[float, float]:
        """A word that training never shows counts in the word error alone."""
        losses, errors = [], []
        for example in self._val.examples:
            scores, number = self.model.scores(self._val, example), self._numbers.get(example.word)
            errors.append(int(scores.argmax()) != number)
            if number is not None:
                losses.append(-float(scores[number]))
        return float(np.mean(losses or [0])), float(np.mean(errors))

    def rank(self, epoch: Epoch) -> tuple[float, ...]:
        """With one word a clip, val is mostly luck. So it only chooses among the last epochs, by its loss."""
        return -min(epoch.number, _SETTLED * self.epochs), epoch.val_loss
