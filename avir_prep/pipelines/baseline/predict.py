"""Read new videos with a trained model, and decide whether they answer a challenge."""

import re
from collections.abc import Sequence
from math import prod
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from avir_prep.dataset.clip import Clip
from avir_prep.errors import OptionError, Rejected
from avir_prep.liveness import slots_for, verify
from avir_prep.media.take_reader import declared_seconds
from avir_prep.models.base import Recogniser
from avir_prep.models.catalogue import load_recogniser, load_translator
from avir_prep.models.choice import LONGEST_S
from avir_prep.models.classifier import Classifier, WordVideos
from avir_prep.models.ctc.config import CtcConfig
from avir_prep.pipelines.crop_video import run_crop
from avir_prep.pipelines.options import CropOptions, parse
from avir_prep.sources import read_video
from avir_protocols.words import spoken_words

_LEAST_CHANGE = 1  # In grey levels, over the whole clip.
_MOST_TINT = 4
_MOST_HYPOTHESES = 100
_CHALLENGES_A_HYPOTHESIS = 500  # So a replay passes by luck about one time in 500 at most.


class Prediction(NamedTuple):
    """A prediction is the text that was read from a video, or from the videos of a passcode."""

    text: str
    hypotheses: list[str]
    """The likeliest comes first, and is the text."""
    accepted: bool | None
    """This says whether it answers the challenge, if there was one."""


class _Shown(Clip):
    """A clip that shows these frames, and has no word times: whatever lies beside a video must not help."""

    def __init__(self, clip: Clip, frames: NDArray[np.uint8]) -> None:
        vars(self).update(vars(clip), words=[])
        self._frames = frames

    def visible(self, stream: str, frames: slice = slice(None)) -> NDArray[np.uint8]:
        return self._frames[frames]


class Reader:
    """A reader holds the model at `path`, and any pix2pix model to see IR through."""

    def __init__(self, path: Path, translate: Path | None = None) -> None:
        self._model = load_recogniser(path)
        self._translator = load_translator(translate) if translate else None
        self._stream = "ir" if translate else self._model.config.stream

    @property
    def reads_single_words(self) -> bool:
        """Tell whether each video must be of one word."""
        return isinstance(self._model, Classifier)

    def predict(
        self,
        videos: Sequence[Path],
        challenge: str | None = None,
        distance: int = 0,
        n_best: int | None = None,
        face: int | None = None,
    ) -> Prediction:
        """Read one video or, with a word classifier, a sequence of them with one word in each."""
        model, words = self._model, self._words_of(challenge, distance) if challenge is not None else None
        if not videos or (len(videos) > 1 and not self.reads_single_words):
            raise OptionError("Give one video. Only a word classifier reads a sequence of them as one text.")
        if words and self.reads_single_words and len(words) != len(videos):
            raise OptionError(
                f"This model reads one word a video, so that challenge needs {len(words)} videos."
            )
        count = n_best or (
            _safe_count(model, words) if words and not (distance or self.reads_single_words) else 1
        )
        clips = [self._cropped(video, face) for video in videos]
        stream = self._stream
        if isinstance(model, Classifier):
            seen = WordVideos(clips, stream, model)
            hypotheses = model.sequences(seen, seen.examples, count)
        else:
            (hypotheses,) = model.read(clips, stream, count)
        accepted = verify(" ".join(words), hypotheses, distance) if words else None
        return Prediction(hypotheses[0], hypotheses, accepted)

    def _words_of(self, challenge: str, distance: int) -> list[str]:
        config = self._model.config
        # A number may be meant whole or digit by digit, and a model of characters needs only to spell it.
        spaced = re.sub(r"(?<=\d)(?=\d)", " ", challenge)
        spellings = [spoken_words(text, config.language) for text in (challenge, spaced)]
        spells = isinstance(config, CtcConfig) and config.units == "characters"
        known = set("".join(config.words)) if spells else set(config.words)

        def unknown_in(words: list[str]) -> list[str]:
            return [word for word in words if not known.issuperset(word if spells else [word])]

        words = min(spellings, key=lambda own: len(unknown_in(own)))
        if not 0 <= distance < len(words):
            raise OptionError("The challenge must have more words than the distance, or silence would pass.")
        if unknown := unknown_in(words):
            raise OptionError(f"The model cannot read {', '.join(unknown)}. Use the words that it learnt.")
        return words

    def _cropped(self, video: Path, face: int | None) -> Clip:
        config = self._model.config
        settings = {"crop": config.crop, "fps": config.fps, "landmarks": config.landmarks, "face": face}
        options = parse(CropOptions, video=video, **settings)
        try:
            take = read_video(video)
            seconds = 0 if take.rejection else declared_seconds(take)
        except Rejected:  # Cropping it says why.
            seconds = 0
        if seconds > LONGEST_S + 1:
            raise Rejected(
                f"{video} lasts {seconds:.0f} s, and a model reads up to {LONGEST_S}. Cut it into sentences."
            )
        clip = run_crop(options)
        frames = clip.visible(self._stream if self._stream in clip.streams else clip.streams[0])
        if self._stream == "ir" and frames.ndim == 4:  # An ordinary file does not say that it is IR.
            if np.ptp(frames, axis=3).mean() > _MOST_TINT:
                raise Rejected(f"{video} is in colour, and this model reads IR. Name an infrared video.")
            frames = frames[..., 1]
        height, width = frames.shape[1:3]
        if config.crop_size and (width, height) != config.crop_size:
            raise Rejected(
                f"{video} is {width}x{height}, and this model reads mouths of "
                f"{config.crop_size[0]}x{config.crop_size[1]}. Crop it as the model's videos were."
            )
        if np.ptp(frames, axis=0).mean() < _LEAST_CHANGE:
            raise Rejected(f"Nothing moves in {video}, so there are no lips to read.")
        return _Shown(clip, self._translator.translate(frames) if self._translator else frames)


def _safe_count(model: Recogniser, words: list[str]) -> int:
    """The 100 best texts would hold every challenge of two digits, so short challenges get fewer."""
    config = model.config
    digits = set(spoken_words(" ".join("0123456789"), config.language))
    slots = [digits] * len(words) if digits.issuperset(words) else slots_for(config.texts, len(words))
    return min(max(prod(map(len, slots)) // _CHALLENGES_A_HYPOTHESIS, 1), _MOST_HYPOTHESES)
