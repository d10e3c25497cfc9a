"""baseline evaluate: read a split's lips, and sum up the errors."""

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


class Transcription(NamedTuple):
    clip: Clip
    hypotheses: list[str]
    """The best first."""

    @property
    def pair(self) -> tuple[str, str]:
        return self.clip.spoken_text, self.hypotheses[0]


class Evaluation:
    def __init__(
        self, path: Path, dataset: Dataset, label: str, stream: str | None, prompt_set: str | None, say: Say
    ) -> None:
        self._model = load_model(path)
        self._config = config = self._model.config
        check_crop(path, config, dataset)
        self.stream, self.simulated = (
            stream or config.stream,
            bool(config.simulated or dataset.provenance["simulated"]),
        )
        self.clips = usable_clips(dataset, label, self.stream, prompt_set, say)
        if config.fps != dataset.fps:
            say(f"The model was trained at {config.fps:g} fps, and this dataset is at {dataset.fps:g}.")
        if seen := {clip.speaker for clip in self.clips} & set(config.speakers):
            say(
                f"Training saw {count(len(seen), 'speaker')} of these, "
                "so this says nothing about new speakers."
            )
        if recited := sum(
            any(f" {clip.spoken_text} " in f" {text} " for text in config.texts) for clip in self.clips[:200]
        ):
            say(
                f"{recited / len(self.clips[:200]):.0%} of these texts occur in training, "
                "as all of XM2VTS's windows do, "
                "so a model can score well by memory."
            )

    def read(self, n_best: int, language_weight: float | None, progress: Stage) -> list[Transcription]:
        decoder, readings = Decoder(self._config, language_weight), []
        scores = read_lips(self._model, Examples(self.clips, self._config, self.stream))
        for clip, own in zip(self.clips, scores, strict=True):
            readings.append(Transcription(clip, decoder.n_best(own.numpy(), n_best)))
            progress.report(len(readings), len(self.clips))
        return readings


def write_hypotheses(path: Path, readings: list[Transcription]) -> Path:
    """And the N-best lists, whose path this returns."""
    write_table(
        path, ["id", "reference", "hypothesis"], ((reading.clip.id, *reading.pair) for reading in readings)
    )
    lists = path.with_name(f"{path.stem}-n-best.csv")
    rows = ((clip.id, rank, text) for clip, hypotheses in readings for rank, text in enumerate(hypotheses, 1))
    write_table(lists, ["id", "rank", "hypothesis"], rows)
    return lists


def summary(readings: list[Transcription]) -> Iterator[str]:
    pairs = [reading.pair for reading in readings]
    yield f"Word error rate: {_rate(pairs)}"
    for title, attribute in ("speaker", "speaker"), ("lighting", "lighting"), ("prompt set", "prompt_set"):
        groups = defaultdict(list)
        for reading in readings:
            groups[getattr(reading.clip, attribute)].append(reading.pair)
        if any(groups):
            yield f"By {title}:"
            yield from (f"  {name or '(none)':<12} {_rate(own)}" for name, own in sorted(groups.items()))
    shares = scoring.by_position(pairs)[:_MOST_POSITIONS]
    yield f"By word position: {'  '.join(f'{place}: {share:.0%}' for place, share in enumerate(shares, 1))}"


def _rate(pairs: scoring.Pairs) -> str:
    low, high = scoring.interval(pairs)
    return (
        f"{scoring.word_error_rate(pairs):.1%} (95% interval {low:.1%} to {high:.1%}; "
        f"{count(len(pairs), 'clip')})"
    )
