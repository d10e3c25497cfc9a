"""Transcribe a split's clips with a lip reader, and sum up the word errors."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from avir_prep.dataset.clip import Clip
from avir_prep.dataset.reader import Dataset
from avir_prep.models import scoring
from avir_prep.models.choice import Say, check_crop, usable_clips
from avir_prep.models.ctc.decoding import Decoder
from avir_prep.models.ctc.examples import Examples
from avir_prep.models.ctc.trainer import read_lips
from avir_prep.models.model_file import load_model
from avir_prep.runtime.progress import Stage
from avir_prep.runtime.tables import write_table
from avir_prep.runtime.wording import count

_MOST_POSITIONS = 20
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
    training saw. Without a `stream`, the model reads the one that it was trained on.
    """

    def __init__(
        self, path: Path, dataset: Dataset, label: str, stream: str | None, prompt_set: str | None, say: Say
    ) -> None:
        self._model = load_model(path)
        self._config = config = self._model.config
        check_crop(path, config, dataset)
        self.stream = stream or config.stream
        self.simulated = bool(config.simulated or dataset.provenance["simulated"])
        self.clips = usable_clips(dataset, label, self.stream, prompt_set, say)
        if config.fps != dataset.fps:
            say(f"The model was trained at {config.fps:g} fps, and this dataset is at {dataset.fps:g}.")
        if seen := {clip.speaker for clip in self.clips} & set(config.speakers):
            say(
                f"Training saw {count(len(seen), 'speaker')} of these, "
                "so this says nothing about new speakers."
            )
        sample = [clip.spoken_text for clip in self.clips[:_MOST_TEXTS_COMPARED]]
        # The spaces make it match only whole words.
        recited = sum(any(f" {spoken} " in f" {text} " for text in config.texts) for spoken in sample)
        if recited:
            say(
                f"{recited / len(sample):.0%} of these texts occur in training, "
                "as all of XM2VTS's windows do, "
                "so a model can score well by memory."
            )

    def read(self, n_best: int, language_weight: float | None, progress: Stage) -> list[Transcription]:
        """Transcribe every clip, with up to `n_best` hypotheses for each."""
        decoder, transcriptions = Decoder(self._config, language_weight), []
        scores = read_lips(self._model, Examples(self.clips, self._config, self.stream))
        for clip, log_probabilities in zip(self.clips, scores, strict=True):
            transcriptions.append(Transcription(clip, decoder.n_best(log_probabilities.numpy(), n_best)))
            progress.report(len(transcriptions), len(self.clips))
        return transcriptions


def write_hypotheses(path: Path, transcriptions: list[Transcription]) -> Path:
    """Write the best hypotheses to `path` and the N-best lists beside it, and give the lists' path."""
    write_table(
        path,
        ["id", "reference", "hypothesis"],
        ((transcription.clip.id, *transcription.pair) for transcription in transcriptions),
    )
    lists = path.with_name(f"{path.stem}-n-best.csv")
    rows = (
        (clip.id, rank, text)
        for clip, hypotheses in transcriptions
        for rank, text in enumerate(hypotheses, 1)
    )
    write_table(lists, ["id", "rank", "hypothesis"], rows)
    return lists


def summary(transcriptions: list[Transcription]) -> Iterator[str]:
    """Yield lines that give the word error rate: overall, by group, and by position in the sentence."""
    pairs = [transcription.pair for transcription in transcriptions]
    yield f"Word error rate: {_rate(pairs)}"
    for title, attribute in ("speaker", "speaker"), ("lighting", "lighting"), ("prompt set", "prompt_set"):
        groups = defaultdict(list)
        for transcription in transcriptions:
            groups[getattr(transcription.clip, attribute)].append(transcription.pair)
        if any(groups):
            yield f"By {title}:"
            yield from (f"  {name or '(none)':<12} {_rate(group)}" for name, group in sorted(groups.items()))
    shares = scoring.by_position(pairs)[:_MOST_POSITIONS]
    yield f"By word position: {'  '.join(f'{place}: {share:.0%}' for place, share in enumerate(shares, 1))}"


def _rate(pairs: scoring.Pairs) -> str:
    low, high = scoring.interval(pairs)
    return (
        f"{scoring.word_error_rate(pairs):.1%} (95% interval {low:.1%} to {high:.1%}; "
        f"{count(len(pairs), 'clip')})"
    )
