"""Label IR frames from colour, train a predictor on them, and compare it with the stock one."""

import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil
from pathlib import Path

import numpy as np

from avir_landmarks import training
from avir_landmarks.drawing import GREEN, RED, YELLOW, captioned, sheet, with_points
from avir_landmarks.shape import MOUTH, Points
from avir_landmarks.training import Example
from avir_prep.corpus import Corpus, Take, in_turn
from avir_prep.corpus.records import write_record
from avir_prep.corpus.splits import Splits
from avir_prep.errors import AvirError, Rejected
from avir_prep.pipelines.train_ir.task import label_take, speaker_folder
from avir_prep.runtime.files import atomic_write, digest_of, file_digest, is_vacant, remove
from avir_prep.runtime.progress import Stage
from avir_prep.runtime.wording import count
from avir_prep.runtime.workers import Workers
from avir_prep.vision.model_card import ModelCard, card_path
from avir_prep.vision.settings import TrackingSettings

MARKER = ".avir-training"
_LIST, _COMPARISON = "training.xml", "held-out.jpg"
_FEWEST_FRAMES = 20
_FRAMES_A_TAKE = 20
_HELD_OUT_FRAMES = 400


@dataclass
class PredictorTrainer:
    """This makes the predictor `out` from up to `frames` labelled frames.

    Call `label` and then `train`. Each yields lines for the user as it goes.
    """

    corpus: Corpus
    splits: Splits
    tracking: TrackingSettings
    out: Path
    frames: int
    workers: Workers

    def __post_init__(self) -> None:
        self.folder = self.out.with_name(f"{self.out.stem}-training")
        if not (is_vacant(self.folder) or (self.folder / MARKER).exists()):
            raise AvirError(
                f"{self.folder} holds other files, and train-ir needs that folder. Choose another --out."
            )
        self._dropped: Counter[str] = Counter()
        self._unreadable: list[str] = []
        self._training: dict[str, list[Example]] = {}
        self._held_out: dict[str, list[Example]] = {}

    @property
    def speakers(self) -> list[str]:
        """These are the speakers whose pictures were kept."""
        return [*self._training, *self._held_out]

    def label(self, progress: Stage) -> Iterator[str]:
        """Save labelled pictures of the training speakers, and of others to hold out."""
        takes = [take for take in self.corpus.takes if take.may_be_paired and not take.rejection]
        by_split = {
            split: [take for take in takes if self.splits.split_of(take) == split]
            for split in ("train", "val", "test")
        }
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / MARKER).touch()
        self._training = self._examples(by_split["train"], self.frames, progress, vary=True)
        self._held_out = self._examples(by_split["val"], _HELD_OUT_FRAMES, progress)
        # The test speakers are looked at only when there are no validation speakers to choose a predictor by.
        if not self._held_out:
            self._held_out = self._examples(by_split["test"], _HELD_OUT_FRAMES, progress)
        found = len(_flat(self._training))
        yield f"Labelled {count(found, 'frame')} of {count(len(self._training), 'training speaker')}."
        yield from (
            f"  dropped {count(number, 'frame')}: {reason}" for reason, number in self._dropped.most_common()
        )
        yield from (f"  left out {line}" for line in self._unreadable)
        if found < _FEWEST_FRAMES:
            raise AvirError(
                f"Training needs at least {_FEWEST_FRAMES} well-lit frames with a face in both colour and IR."
            )

    def train(self) -> Iterator[str]:
        """Write the predictor and its record, and measure it on the held-out pictures."""
        examples, held_out = _flat(self._training), _flat(self._held_out)
        training.write_xml(self.folder / _LIST, examples)
        with atomic_write(self.out) as model:
            task = partial(training.train, model=model, threads=self.workers.count)
            (failure,) = self.workers.map(task, [examples], lambda _: "the training")
            if failure:
                raise AvirError(f"Training failed: {failure}. Try fewer --frames.")
            assert self.tracking.model
            models = {"trained": model, "stock": self.tracking.model} if held_out else {}
            predicted = {name: training.predictions(path, held_out) for name, path in models.items()}
            errors = {
                name: float(training.mouth_errors(points, held_out).mean())
                for name, points in predicted.items()
            }
            trained_on, tested_on = sorted(self._training), sorted(self._held_out)
            card = ModelCard(
                file_digest(model),
                trained_on,
                tested_on,
                len(examples),
                training.SETTINGS,
                errors,
                self.corpus.simulated,
            )
            write_record(card_path(self.out), card)
        yield f"\nWrote {self.out}, and its record {card_path(self.out)}."
        if not held_out:
            yield "No speaker was left to hold out, so its error is unknown. Record at least two."
            return
        picture = self.folder / _COMPARISON
        picture.write_bytes(_comparison(held_out, predicted))
        simulated = " (simulated)" if self.corpus.simulated else ""
        yield f"Mouth error against the transferred labels{simulated}, on held-out {', '.join(tested_on)}:"
        yield from (f"  {name:<8} {error:.2%} of the outer eye distance" for name, error in errors.items())
        if errors["trained"] < errors["stock"]:
            yield f"The trained predictor is better. Use it with build-splits --ir-predictor {self.out}"
        else:
            yield "The stock predictor is better. Build without --ir-predictor, or train on more speakers."
        yield f"To see the labels (green), trained (yellow) and stock (red) points, open {picture}"

    def _examples(
        self, takes: Sequence[Take], wanted: int, progress: Stage, vary: bool = False
    ) -> dict[str, list[Example]]:
        """Give examples by speaker. Takes are read from every speaker in turn, until there are enough."""
        order = in_turn(sorted(takes, key=lambda take: digest_of(take.id)), lambda take: take.speaker)
        most = max(_FRAMES_A_TAKE, ceil(2 * wanted / max(len(order), 1)))
        found: dict[str, list[Example]] = {}
        done = 0
        while order and done < wanted:
            size = ceil((wanted - done) / most)
            batch, order = order[:size], order[size:]
            task = partial(label_take, tracking=self.tracking, root=self.folder, most=most, vary=vary)
            for take, result in zip(
                batch, self.workers.map(task, batch, lambda take: take.source), strict=True
            ):
                if isinstance(result, Rejected):
                    self._unreadable.append(f"{take.source}: {result}")
                    continue
                labelled, dropped = result
                examples = labelled[: wanted - done]
                self._dropped += dropped
                if examples:
                    found.setdefault(take.speaker, []).extend(examples)
                done += len(examples)
                progress.report(done, wanted)
        return found


def remove_pictures(folder: Path, speaker: str) -> None:
    """Delete a speaker's pictures from a training folder, with the files that show or list them."""
    for path in speaker_folder(folder, speaker), folder / _LIST, folder / _COMPARISON:
        remove(path)


def _flat(by_speaker: dict[str, list[Example]]) -> list[Example]:
    return [example for examples in by_speaker.values() for example in examples]


def _comparison(examples: list[Example], predicted: dict[str, Points]) -> bytes:
    tiles = []
    for number in np.unique(np.linspace(0, len(examples) - 1, 20).astype(int)):
        image, label = examples[number]
        marks = {RED: predicted["stock"][number], YELLOW: predicted["trained"][number], GREEN: label}
        picture = with_points(
            training.load_image(image), {colour: points[MOUTH] for colour, points in marks.items()}
        )
        tiles.append(captioned(picture, image.parent.parent.name))
    return sheet(tiles)
