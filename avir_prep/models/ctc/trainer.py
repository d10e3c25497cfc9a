"""Train the lip reader with CTC."""

from math import ceil

import numpy as np
import torch
from msgspec.structs import asdict, replace
from torch import Tensor
from torch.nn import functional

from avir_prep.errors import AvirError
from avir_prep.models.choice import keep
from avir_prep.models.ctc.config import SIZES, CtcConfig, units_for
from avir_prep.models.ctc.decoding import Decoder
from avir_prep.models.ctc.examples import Examples, fewest_frames
from avir_prep.models.ctc.network import LipReader
from avir_prep.models.scoring import word_error_rate
from avir_prep.models.trainer import Request, Trainer


class CtcTrainer(Trainer):
    """Its loss is CTC's, for each token."""

    model_type, options, starts_from = LipReader, ("size", "units"), "ctc"
    model: LipReader

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._config = config = _config_for(request)
        advice = "Check that the texts belong to the videos"
        advice += ", or use --units words." if config.units == "characters" else "."
        train = keep(
            request.train,
            lambda clip: clip.frame_count >= fewest_frames(clip.spoken_text, config),
            "train",
            "too few frames for its text",
            advice,
            request.say,
        )
        self._train, self._val = (Examples(clips, config, config.stream) for clips in (train, request.val))
        self.digest, self.epochs = self._train.digest + self._val.digest, config.size.epochs
        self._numbers = {token: number for number, token in enumerate(config.vocabulary)}
        self.model = LipReader(config)
        known = f"{len(config.vocabulary) - 1} {config.units}"
        if isinstance(request.start, LipReader):
            request.say(f"The model of --init knows {self.model.start_from(request.start)} of these {known}.")
        else:
            request.say(f"It spells with {known}.")
        self.optimise()

    def learn(self, random: np.random.Generator) -> float:
        """Learn from short excerpts at first, and from whole clips more and more."""
        losses = []
        for numbers, done in self.steps(list(self._train.shuffled(random))):
            videos, lengths, texts = self._train.varied(numbers, random.random() > 0.1 + 0.5 * done, random)
            loss = self._loss(self.model(videos.to(self.device)), lengths, texts)
            losses.append(self.descend(loss, self._config.size.learning_rate, done))
        return float(np.mean(losses))

    def validate(self) -> tuple[float, float]:
        """Decode val greedily."""
        decoder = Decoder(self._config)
        losses, pairs = [], []
        for text, scores in zip(self._val.texts, self.model.scores(self._val), strict=True):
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


def _config_for(request: Request) -> CtcConfig:
    size = SIZES[request.size or "small"]
    if isinstance(start := request.start, LipReader):
        if request.size and start.config.size.channels != size.channels:
            raise AvirError(f"The model of --init is not of the {request.size} size. Leave out --size.")
        size = next(own for own in SIZES.values() if own.channels == start.config.size.channels)
    size = replace(size, epochs=request.epochs or size.epochs_for(len(request.train)))
    units = request.units or units_for([clip.spoken_text for clip in request.train])
    return CtcConfig(**asdict(request.config), size=size, units="words" if units == "words" else "characters")
