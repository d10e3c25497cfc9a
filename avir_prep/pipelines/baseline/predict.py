"""Read new videos with a trained model, and decide whether they answer a challenge."""

from collections.abc import Sequence
from math import prod
from pathlib import Path
from typing import NamedTuple

from avir_prep.dataset.clip import Clip
from avir_prep.errors import OptionError, Rejected
from avir_prep.liveness import slots_for, verify
from avir_prep.media.take_reader import declared_seconds
from avir_prep.models.base import Recogniser
from avir_prep.models.catalogue import load_recogniser, load_translator
from avir_prep.models.choice import LONGEST_S
from avir_prep.models.classifier import Classifier, WordVideos
from avir_prep.models.pix2pix.network import Translated
from avir_prep.pipelines.crop_video import run_crop
from avir_prep.pipelines.options import CropOptions, parse
from avir_prep.sources import read_video
from avir_protocols.languages import UNDETERMINED
from avir_protocols.words import spoken_words

_MOST_HYPOTHESES = 100
_CHALLENGES_A_HYPOTHESIS = 500  # So a replay passes by luck about one time in 500 at most.


class Prediction(NamedTuple):
    """A prediction is the text that was read from a video, or from the videos of a passcode."""

    text: str
    hypotheses: list[str]
    """The likeliest comes first, and is the text."""
    accepted: bool | None
    """This says whether it answers the challenge, if there was one."""


class Reader:
    """A reader holds the model at `path`, and any pix2pix model to see IR through."""

    def __init__(self, path: Path, translate: Path | None = None) -> None:
        self._model = load_recogniser(path)
        self._translator = load_translator(translate) if translate else None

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
        count = n_best or (_safe_count(model, len(words)) if words else 1)
        clips = [self._cropped(video, face) for video in videos]
        stream = model.config.stream if model.config.stream in clips[0].streams else clips[0].streams[0]
        if isinstance(model, Classifier):
            seen = WordVideos(clips, stream, model)
            hypotheses = model.sequences(seen, seen.examples, count)
        else:
            (hypotheses,) = model.read(clips, stream, count)
        accepted = verify(" ".join(words), hypotheses, distance) if words else None
        return Prediction(hypotheses[0], hypotheses, accepted)

    def _words_of(self, challenge: str, distance: int) -> list[str]:
        config = self._model.config
        spellings = [spoken_words(challenge, language) for language in ("en", UNDETERMINED)]
        words = min(spellings, key=lambda own: len(set(own) - set(config.words)))
        if not 0 <= distance < len(words):
            raise OptionError("The challenge must have more words than the distance, or silence would pass.")
        if getattr(config, "units", "words") == "words" and (unknown := set(words) - set(config.words)):
            raise OptionError(
                f"The model cannot read {', '.join(sorted(unknown))}. Use the words that it learnt."
            )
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
        clip.words = []  # Whatever lies beside the video must not help.
        if self._translator and "ir" not in clip.streams:
            raise Rejected(f"{video} has no IR to translate. Name a take that has, or leave out --translate.")
        return Translated(clip, self._translator) if self._translator else clip


def _safe_count(model: Recogniser, length: int) -> int:
    """The 100 best texts would hold every challenge of two digits, so short challenges get fewer."""
    challenges = prod(len(slot) for slot in slots_for(model.config.texts, length))
    return min(max(challenges // _CHALLENGES_A_HYPOTHESIS, 1), _MOST_HYPOTHESES)
