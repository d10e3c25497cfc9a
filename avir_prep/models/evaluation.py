"""Transcribe a split's clips with a lip reader."""

from pathlib import Path
from typing import NamedTuple

from avir_prep.dataset.clip import Clip
from avir_prep.dataset.reader import Dataset
from avir_prep.errors import AvirError
from avir_prep.models.catalogue import load_recogniser, load_translator
from avir_prep.models.choice import Say, check_crop, usable_clips, with_word_times
from avir_prep.models.classifier import Classifier
from avir_prep.models.pix2pix.network import Translated
from avir_prep.runtime.progress import Stage
from avir_prep.runtime.wording import count

_MOST_TEXTS_COMPARED = 200


class Transcription(NamedTuple):
    """A transcription is a clip with the texts that the model read from it."""

    clip: Clip
    hypotheses: list[str]
    """The likeliest comes first."""

    @property
    def pair(self) -> tuple[str, str]:
        """This is the reference text and the best hypothesis, as scoring takes them."""
        return self.clip.spoken_text, self.hypotheses[0]


class Evaluation:
    """An evaluation loads the model at `path`, and chooses the clips of the split `label` to test it on.

    `say` is warned of what would make the score mislead: another frame rate, or speakers or texts that
    training saw. Without a `stream`, the model reads the one that it was trained on. With the pix2pix model
    at `translate`, it reads IR through that.
    """

    def __init__(
        self,
        path: Path,
        dataset: Dataset,
        label: str,
        stream: str | None,
        prompt_set: str | None,
        say: Say,
        translate: Path | None = None,
    ) -> None:
        self._model = load_recogniser(path)
        config = self._model.config
        check_crop(path, config, dataset)
        if translate and (stream == "rgb" or config.stream == "ir"):
            raise AvirError(
                "--translate turns IR into grey for a colour model. Name one, and leave out --stream."
            )
        self.stream = "ir" if translate else stream or config.stream
        self.simulated = bool(config.simulated or dataset.provenance["simulated"])
        self.clips, speakers = (
            usable_clips(dataset, label, self.stream, prompt_set, say),
            set(config.speakers),
        )
        if isinstance(self._model, Classifier):
            self.clips = with_word_times(self.clips, label, say)
            if any(" " in clip.spoken_text for clip in self.clips):
                say("A word classifier is told where each word lies, which other models must find out.")
        if translate:
            translator = load_translator(translate)
            check_crop(translate, translator.config, dataset)
            self.clips = [Translated(clip, translator) for clip in self.clips]
            self.simulated |= translator.config.simulated
            speakers |= set(translator.config.speakers)
        if config.fps != dataset.fps:
            say(f"The model was trained at {config.fps:g} fps, and this dataset is at {dataset.fps:g}.")
        if seen := {clip.speaker for clip in self.clips} & speakers:
            say(
                f"Training saw {count(len(seen), 'speaker')} of these, "
                "so this says nothing about new speakers."
            )
        sample = [clip.spoken_text for clip in self.clips[:_MOST_TEXTS_COMPARED]]
        # The spaces make it match only whole words.
        recited = sum(any(f" {spoken} " in f" {text} " for text in config.texts) for spoken in sample)
        if recited and any(" " in spoken for spoken in sample):
            say(
                f"{recited / len(sample):.0%} of these texts occur in training, "
                "as all of XM2VTS's windows do, "
                "so a model can score well by memory."
            )

    def read(self, n_best: int, language_weight: float | None, progress: Stage) -> list[Transcription]:
        """Transcribe every clip, with up to `n_best` hypotheses for each."""
        lists = self._model.read(self.clips, self.stream, n_best, language_weight)
        return list(map(Transcription, self.clips, progress.counted(lists, len(self.clips))))

    @property
    def is_word_by_word(self) -> bool:
        """Tell whether each word of a hypothesis stands for one word that was said."""
        return isinstance(self._model, Classifier) or self._model.config.has_single_words
