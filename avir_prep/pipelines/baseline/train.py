"""Train a lip reader: settle the data and the model, resume if there is a checkpoint, and keep the curve."""

from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec.structs import astuple

from avir_prep.corpus import ledger
from avir_prep.dataset.clip import Clip
from avir_prep.dataset.origins import consenting_people, origins_of_dataset
from avir_prep.dataset.reader import Dataset
from avir_prep.errors import AvirError, OptionError
from avir_prep.models.base import Model, ModelConfig
from avir_prep.models.catalogue import TRAINERS, load_model
from avir_prep.models.choice import Say, Unfit, check_crop, held_out, require_recurring_words, usable_clips
from avir_prep.models.model_file import read_tensors
from avir_prep.models.pix2pix.trainer import Pix2PixTrainer
from avir_prep.models.plots import draw_curve
from avir_prep.models.trainer import Checkpoint, Epoch, Request, Trainer
from avir_prep.runtime.files import digest_of, file_digest
from avir_prep.runtime.progress import OnProgress, Stage
from avir_prep.runtime.tables import write_table
from avir_prep.runtime.wording import count
from avir_prep.vision.presets import NO_CROP


@dataclass
class Training:
    """This is one run of `baseline train`. Its fields are the command's options."""

    dataset: Dataset
    out: Path
    model: str | None = None
    stream: str = "rgb"
    init: Path | None = None
    size: str | None = None
    units: str | None = None
    network: str | None = None
    epochs: int | None = None
    prompt_set: str | None = None
    seed: int = 0
    restart: bool = False

    def run(self, say: Say, on_progress: OnProgress) -> None:
        """Train to the end, or carry on from the checkpoint. `say` gets each line for the user."""
        start = load_model(self.init) if self.init else None
        heirs = (name for name, kind in TRAINERS.items() if start and kind.starts_from == start.config.model)
        name = self.model or next(heirs, None)
        train, val = self._clips("pairs" if name == "pix2pix" else self.stream, say)
        name = name or self._usual_model(train)
        self._check_options(name, start)
        if name == "hmm-dnn" and not start:
            gmm = self._beside("-gmm")
            say(f"First, an HMM-GMM to align the clips, in {gmm}")
            replace(self, out=gmm, model="hmm-gmm", network=None, epochs=None).run(say, on_progress)
            replace(self, model=name, init=gmm).run(say, on_progress)
            return
        origins, people = origins_of_dataset(self.dataset), consenting_people(self.dataset, train + val)
        if self.init and (ancestor := ledger.recall("model", self.init)):
            origins, people = origins + ancestor.origins, people.union(ancestor.speaker_digests)
        config = self._config(name, train, val, start)
        options = self.size, self.units, self.network, self.epochs, self.seed
        trainer = TRAINERS[name](Request(config, train, val, start, *options, say))
        run = digest_of(
            trainer.model.config,
            trainer.digest,
            trainer.epochs,
            self.seed,
            self.init and file_digest(self.init),
        )
        checkpoint = self._beside(".checkpoint")
        resuming = self._may_resume(checkpoint, run)
        say(
            f"Training {name} on {count(len(train), 'clip')} ({config.stream}) for "
            f"{count(trainer.epochs, 'epoch')}, on the {'GPU' if trainer.device.type == 'cuda' else 'CPU'}."
        )
        if resuming:
            trainer.resume(checkpoint)
            say(f"Resuming after epoch {len(trainer.history)}.")
        with ExitStack() as stack:
            entries = [
                stack.enter_context(ledger.making("model", path, origins, people))
                for path in (self.out, checkpoint)
            ]
            self._train(trainer, checkpoint, run, say, Stage(f"Training {name}", on_progress))
            for entry in entries:
                entry.finish()
            if isinstance(trainer, Pix2PixTrainer):  # It shows faces, so a withdrawal must delete it.
                with ledger.making("overlay", sheet := self._beside("-sheet.jpg"), origins, people) as entry:
                    trainer.draw(sheet)
                    entry.finish()
                say(f"To see IR, truth and result, open {sheet}")

    def _train(self, trainer: Trainer, checkpoint: Path, run: str, say: Say, progress: Stage) -> None:
        for epoch in trainer.run(
            self.out, checkpoint, run, lambda share: progress.report(int(100 * share), 100, share)
        ):
            say(f"Epoch {epoch.number}: loss {epoch.train_loss:.3f}; on val {_results(epoch)}")
            write_table(self._beside("-curve.csv"), Epoch.__struct_fields__, map(astuple, trainer.history))
        best = trainer.best
        draw_curve(self._beside("-curve.png"), trainer.history, best)
        simulated = " (simulated)" if trainer.model.config.simulated else ""
        say(
            f"\n{self.out} holds epoch {best.number}, the best on val, with loss {_results(best)}{simulated}."
        )
        for line in trainer.finish(self.out):
            say(line)
        say(f"To see the learning curve, open {self._beside('-curve.png')}")

    def _clips(self, stream: str, say: Say) -> tuple[list[Clip], list[Clip]]:
        train = usable_clips(self.dataset, "train", stream, self.prompt_set, say)
        if len(self.dataset["val"]):
            return train, usable_clips(self.dataset, "val", stream, self.prompt_set, say)
        return held_out(train, {clip.speaker for clip in self.dataset["test"]}, say)

    def _usual_model(self, train: list[Clip]) -> str:
        if self.network:
            return "hmm-dnn"
        if self.size or self.units or are_sentences(train):
            return "ctc"
        try:
            require_recurring_words(Counter(clip.spoken_text for clip in train), lambda _: None)
        except Unfit:
            return "ctc"
        return "word-cnn"

    def _check_options(self, name: str, start: Model | None) -> None:
        kind = TRAINERS[name]
        for option in "size", "units", "network":
            if getattr(self, option) and option not in kind.options:
                owners = (own for own, other in TRAINERS.items() if option in other.options)
                raise OptionError(f"--{option} is not for {name}, but for {', '.join(owners)}.")
        if start and self.init:
            if start.config.model != kind.starts_from:
                mend = (
                    f"Name a model of the kind {kind.starts_from}."
                    if kind.starts_from
                    else "Leave out --init."
                )
                raise AvirError(
                    f"{name} cannot start from {self.init}, which is {start.config.model}. {mend}"
                )
            check_crop(self.init, start.config, self.dataset)

    def _config(self, name: str, train: list[Clip], val: list[Clip], start: Model | None) -> ModelConfig:
        provenance, translates = self.dataset.provenance, name == "pix2pix"
        return ModelConfig(
            model=name,
            crop=provenance["crop"],
            fps=self.dataset.fps,
            stream="ir" if translates else self.stream,
            texts={} if translates else dict(Counter(clip.spoken_text for clip in train)),
            speakers=sorted(
                {clip.speaker for clip in train + val}.union(start.config.speakers if start else ())
            ),
            simulated=provenance["simulated"],
            crop_size=tuple(provenance["crop_size"]) if provenance["crop"] == NO_CROP else None,
            language=Counter(clip.language for clip in train).most_common(1)[0][0],
            landmarks=provenance.get("landmarks", "dlib"),
        )

    def _may_resume(self, checkpoint: Path, run: str) -> bool:
        if self.init and self.init.resolve() == self.out.resolve():
            raise AvirError("--out would replace the model that --init names. Choose another --out.")
        if not self.out.exists():
            return False
        load_model(self.out)  # Even --restart replaces nothing but a model.
        if not self.restart and not (
            checkpoint.exists() and read_tensors(checkpoint, Checkpoint)[1].run == run
        ):
            raise AvirError(
                f"{self.out} was trained on other data or settings, so it was left alone. "
                "Choose another --out, or pass --restart."
            )
        return not self.restart

    def _beside(self, ending: str) -> Path:
        return self.out.with_name(self.out.name + ending)


def are_sentences(clips: list[Clip]) -> bool:
    """Tell whether any of those clips has more than one word."""
    return any(" " in clip.spoken_text for clip in clips)


def _results(epoch: Epoch) -> str:
    words = "" if epoch.val_word_error is None else f", and {epoch.val_word_error:.1%} word error"
    return f"{epoch.val_loss:.3f}{words}"
