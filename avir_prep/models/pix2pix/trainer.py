"""Train the translator on the moments at which both cameras saw the mouth well."""

from collections.abc import Sequence
from math import ceil
from pathlib import Path

import numpy as np
import torch
from msgspec.structs import asdict
from torch import Tensor
from torch.nn import functional

from avir_prep.corpus import FrameFlag
from avir_prep.dataset.clip import Clip
from avir_prep.errors import AvirError
from avir_prep.models.choice import Say, keep
from avir_prep.models.pix2pix.network import RANGE, Translator, TranslatorConfig, patch_discriminator
from avir_prep.models.plots import draw_translations
from avir_prep.models.trainer import Request, Trainer
from avir_prep.models.videos import Videos

_L1_WEIGHT = 100
_MOST_VALIDATED, _SHOWN = 400, 8
_UNSOUND = FrameFlag.REPEATED | FrameFlag.FILLED | FrameFlag.DAMAGED | FrameFlag.BLANK


class Pairs:
    """These are some clips' pairs of IR and grey frames, each standardised by its own clip."""

    def __init__(self, clips: Sequence[Clip], label: str, side: int, say: Say) -> None:
        advice = "pix2pix needs takes with both streams, in good light. Record some, and build again."
        clips = keep(
            clips, lambda clip: len(_good_frames(clip)) > 0, label, "no well-lit colour", advice, say
        )
        self._streams = [Videos(clips, stream, (side, side), 1) for stream in ("ir", "rgb")]
        self.digest = "".join(videos.digest for videos in self._streams)
        self.places = np.array([(n, frame) for n, clip in enumerate(clips) for frame in _good_frames(clip)])
        self._levels = [[_levels_of(frames) for frames in videos.frames] for videos in self._streams]

    def batch(self, places: np.ndarray, device: torch.device) -> tuple[Tensor, Tensor]:
        """Give the IR and the grey of those clips and frames, each as (B, 1, side, side)."""
        infrared, grey = (
            torch.tensor(
                np.array([(videos.frames[n][frame] - levels[n][0]) / levels[n][1] for n, frame in places])
            )
            .float()[:, None]
            .to(device)
            for videos, levels in zip(self._streams, self._levels, strict=True)
        )
        return infrared, (grey / RANGE).clamp(-1, 1)

    def spread(self, count: int) -> np.ndarray:
        """Give up to that many places, from all through the clips."""
        return self.places[:: ceil(len(self.places) / count)]


def _levels_of(frames: np.ndarray) -> tuple[float, float]:
    return float(frames.mean()), float(frames.std()) + 1


def _good_frames(clip: Clip) -> np.ndarray:
    """Colour takes its landmarks from IR when it is dim or unevenly lit, and is then no truth to learn."""
    colour, infrared = (clip.read(stream, "flags") for stream in ("rgb", "ir"))
    return np.flatnonzero((colour & (_UNSOUND | FrameFlag.TRANSFERRED) | infrared & _UNSOUND) == 0)


class Pix2PixTrainer(Trainer):
    """The loss that it reports is the mean difference from the true grey."""

    model_type, options, starts_from = Translator, ("size",), "pix2pix"
    model: Translator

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.model = Translator(TranslatorConfig(**asdict(request.config), size=request.size or "small"))
        size = self.model.size
        if start := request.start:
            if not isinstance(start, Translator) or start.size != size:
                raise AvirError("The model of --init is of another size. Name it with --size.")
            self.model.load_state_dict(start.state_dict())
        self._train = Pairs(request.train, "train", size.side, request.say)
        self._val = Pairs(request.val, "val", size.side, request.say)
        self.digest, self.epochs = self._train.digest + self._val.digest, request.epochs or size.epochs
        self.helpers["discriminator"] = patch_discriminator(size)
        self.optimisers = [
            torch.optim.Adam(own.to(self.device).parameters(), betas=(0.5, 0.999), fused=True)
            for own in (self.model, self.helpers)
        ]

    def learn(self, random: np.random.Generator) -> float:
        """Train the discriminator and the generator in turn, on a sample of the frames."""
        size, losses = self.model.size, []
        places = random.permutation(self._train.places)[: size.frames_an_epoch]
        for batch, done in self.steps(np.array_split(places, ceil(len(places) / size.batch))):
            infrared, grey = self._train.batch(batch, self.device)
            made = self.model(infrared)
            rate = size.learning_rate * min(2 * (1 - done), 1)
            self._step(
                1, (self._doubt(infrared, grey, 1) + self._doubt(infrared, made.detach(), 0)) / 2, rate
            )
            difference = functional.l1_loss(made, grey)
            self._step(0, self._doubt(infrared, made, 1) + _L1_WEIGHT * difference, rate)
            losses.append(difference.item())
        return float(np.mean(losses))

    def validate(self) -> tuple[float, None]:
        """Compare a sample of val with its translation."""
        places = self._val.spread(_MOST_VALIDATED)
        batches = (
            self._val.batch(own, self.device) for own in np.array_split(places, ceil(len(places) / 32))
        )
        with torch.no_grad():
            return float(
                np.mean([functional.l1_loss(self.model(ir), grey).item() for ir, grey in batches])
            ), None

    def draw(self, sheet: Path) -> None:
        """Draw some frames of val, in which a collapse to one picture would show."""
        infrared, grey = self._val.batch(self._val.spread(_SHOWN), self.device)
        with torch.no_grad():
            rows = {"IR": infrared / RANGE, "Truth": grey, "Result": self.model(infrared)}
        draw_translations(
            sheet, {name: row[:, 0].cpu().numpy() for name, row in rows.items()}, self.model.config
        )

    def _doubt(self, infrared: Tensor, grey: Tensor, truth: float) -> Tensor:
        logits = self.helpers["discriminator"](torch.cat([infrared, grey], 1))
        return functional.binary_cross_entropy_with_logits(logits, torch.full_like(logits, truth))

    def _step(self, number: int, loss: Tensor, rate: float) -> None:
        optimiser = self.optimisers[number]
        optimiser.param_groups[0]["lr"] = rate
        optimiser.zero_grad()
        torch.autograd.backward(loss, inputs=optimiser.param_groups[0]["params"])
        optimiser.step()
