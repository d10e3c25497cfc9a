"""Train whichever models are missing, and tabulate their word errors on a dataset's test labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from avir_prep.dataset.clip import Clip
from avir_prep.dataset.reader import Dataset
from avir_prep.errors import AvirError
from avir_prep.models import scoring
from avir_prep.models.catalogue import load_recogniser
from avir_prep.models.choice import Say, Unfit, check_crop
from avir_prep.models.evaluation import Evaluation, Transcription
from avir_prep.pipelines.baseline.train import Training, are_sentences
from avir_prep.runtime.progress import OnProgress, Stage
from avir_prep.runtime.tables import write_table

_SENTENCE_MODELS, _WORD_MODELS = ("hmm-gmm", "hmm-dnn", "ctc"), ("vgg-m", "word-cnn")


class Row(NamedTuple):
    """A row is one model's word error rate on some test clips, with its 95% interval."""

    model: str
    stream: str
    label: str
    lighting: str
    clips: int
    word_error: float
    low: float
    high: float
    simulated: bool


@dataclass
class Comparison:
    """This is one run of `baseline compare`. Models that are finished are not trained again."""

    dataset: Dataset
    out: Path
    models: Sequence[str]
    colour: Path | None
    prompt_set: str | None
    epochs: int | None
    seed: int
    restart: bool
    say: Say
    on_progress: OnProgress
    _left_out: list[str] = field(default_factory=list)
    _trained: dict[str, Path | None] = field(default_factory=dict)

    def run(self) -> str:
        """Write models.csv and, if there is IR, ir-strategies.csv, and give them as text."""
        if not (tested := self._clips_of("test")):
            of_set = f" of the set {self.prompt_set!r}" if self.prompt_set else ""
            raise AvirError(
                f"The test split has no clips{of_set}. See the split and set columns of clips.csv."
            )
        if self.colour:
            config = load_recogniser(self.colour).config
            check_crop(self.colour, config, self.dataset)
            if (config.model, config.stream) != ("ctc", "rgb"):
                raise AvirError(
                    "The ways to read IR are compared on ctc, so --colour must name a colour ctc model."
                )
        streams = sorted({stream for clip in tested for stream in clip.streams}, reverse=True)
        names = self.models or (*_SENTENCE_MODELS, *(() if are_sentences(tested) else _WORD_MODELS))
        tables = {
            "models": [
                row
                for stream in streams
                for name in names
                for row in self._rows(name, self._model(name, stream), stream)
            ]
        }
        if "ir" in streams:
            tables["ir-strategies"] = list(self._strategies("rgb" in streams))
        if not any(tables.values()):
            raise AvirError("\n".join(["No model could be compared.", *self._left_out]))
        lines = []
        for name, rows in tables.items():
            write_table(self.out / f"{name}.csv", Row._fields, rows)
            lines += [
                "",
                f"Word error, with its 95% interval and its clips, as in {self.out / name}.csv",
                *_side_by_side(rows),
            ]
        if are_sentences(tested) and set(names) & set(_WORD_MODELS):
            lines.append(
                "The classifiers were told where each word lies, which the other models had to find out."
            )
        return "\n".join([*lines, *self._left_out])

    def _clips_of(self, label: str) -> list[Clip]:
        wanted = self.prompt_set and self.prompt_set.lower()
        return [clip for clip in self.dataset[label] if wanted in (None, clip.prompt_set.lower())]

    def _strategies(self, has_colour: bool) -> Iterator[Row]:
        """The thesis's three ways to read IR, after the colour model as it is."""
        colour = self.colour or (self._model("ctc", "rgb") if has_colour else None)
        yield from self._rows("colour model", colour, "ir")
        yield from self._rows("IR alone", self._model("ctc", "ir"), "ir")
        if not colour:
            self._left_out.append("Transfer and translation need a colour model. Name one with --colour.")
            return
        yield from self._rows("transfer", self._train("transfer-ir", None, "ir", colour), "ir")
        if translator := self._train("pix2pix", "pix2pix", "ir"):
            yield from self._rows("translation", colour, "ir", translator)

    def _model(self, name: str, stream: str) -> Path | None:
        gmm = self._model("hmm-gmm", stream) if name == "hmm-dnn" else None
        return self._train(f"{name}-{stream}", name, stream, gmm)

    def _train(self, title: str, name: str | None, stream: str, init: Path | None = None) -> Path | None:
        if title not in self._trained:
            path, self._trained[title] = self.out / title, None
            self.say(f"\n{title}")
            training = Training(self.dataset, path, name, stream, init, epochs=self.epochs)
            training.prompt_set, training.seed, training.restart = self.prompt_set, self.seed, self.restart
            try:
                training.run(self.say, self.on_progress)
            except Unfit as error:
                self._left_out.append(f"Left out {title}: {error}")
            else:
                self._trained[title] = path
        return self._trained[title]

    def _rows(
        self, title: str, model: Path | None, stream: str, translate: Path | None = None
    ) -> Iterator[Row]:
        for label in self._labels(stream) if model else ():
            assert model
            say = self.say if label == "test" else lambda _: None  # The other labels are parts of it.
            try:
                evaluation = Evaluation(model, self.dataset, label, stream, self.prompt_set, say, translate)
            except Unfit as error:
                if label == "test":
                    self._left_out.append(f"Left out {title} on {stream}: {error}")
                continue
            read = evaluation.read(1, None, Stage(f"Testing {title}", self.on_progress))
            for lighting, pairs in _by_lighting(read).items():
                rates = (
                    round(rate, 4) for rate in (scoring.word_error_rate(pairs), *scoring.interval(pairs))
                )
                error_rate, low, high = rates
                yield Row(
                    title, stream, label, lighting, len(pairs), error_rate, low, high, evaluation.simulated
                )

    def _labels(self, stream: str) -> list[str]:
        """List the labels that hold only test clips, and are not meant for the other stream."""
        defined = self.dataset.provenance["protocol"].get("labels", {})
        return [
            label
            for label in self.dataset.splits
            if {clip.split for clip in self._clips_of(label)} == {"test"}
            and (defined.get(label, {}).get("streams") or [stream])[0] == stream
        ]


def _by_lighting(transcriptions: list[Transcription]) -> dict[str, list[tuple[str, str]]]:
    groups = {"all": [own.pair for own in transcriptions]}
    if len(lightings := sorted({own.clip.lighting for own in transcriptions})) > 1:
        for name in lightings:
            groups[name or "(none)"] = [own.pair for own in transcriptions if own.clip.lighting == name]
    return groups


def _side_by_side(rows: list[Row]) -> Iterator[str]:
    """Lay the rows out with a column for each model."""
    models = list(dict.fromkeys(row.model for row in rows))
    cells = {(row.label, row.stream, row.lighting): dict.fromkeys(models, "") for row in rows}
    for row in rows:
        cells[row.label, row.stream, row.lighting][row.model] = (
            f"{row.word_error:.1%} ({100 * row.low:.1f} to {100 * row.high:.1f}; n={row.clips})"
        )
    table = [["label", "stream", "lighting", *models], *([*key, *own.values()] for key, own in cells.items())]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for line in table:
        yield "  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip()
    if any(row.simulated for row in rows):
        yield "These results are simulated."
