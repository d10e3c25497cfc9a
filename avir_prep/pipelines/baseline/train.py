"""Train a lip reader: settle the data and the model, resume if there is a checkpoint, and keep the curve."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import torch
from msgspec.structs import astuple, replace

from avir_prep.corpus import ledger
from avir_prep.dataset.clip import Clip
from avir_prep.dataset.origins import consenting_people, origins_of_dataset
from avir_prep.dataset.reader import Dataset
from avir_prep.errors import AvirError
from avir_prep.models.choice import Say, check_crop, keep, usable_clips
from avir_prep.models.ctc.config import SIZES, ModelConfig, Units, units_for
from avir_prep.models.ctc.examples import Examples, fewest_frames
from avir_prep.models.ctc.network import LipReader, best_device
from avir_prep.models.ctc.trainer import Checkpoint, CtcTrainer, Epoch
from avir_prep.models.model_file import load_model, read_tensors
from avir_prep.models.plots import draw_curve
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
    stream: str
    init: Path | None
    size: str | None
    units: Units | None
    epochs: int | None
    prompt_set: str | None
    seed: int
    restart: bool

    def run(self, say: Say, on_progress: OnProgress) -> None:
        """Train to the end, or carry on from the checkpoint. `say` gets each line for the user."""
        train, val = (
            usable_clips(self.dataset, split, self.stream, self.prompt_set, say) for split in ("train", "val")
        )
        start = load_model(self.init) if self.init else None
        config = self._config(train, start, {clip.speaker for clip in val})
        advice = "Check that the texts belong to the videos"
        advice += ", or use --units words." if config.units == "characters" else "."
        train = keep(
            train,
            lambda clip: clip.frame_count >= fewest_frames(clip.spoken_text, config),
            "train",
            "too few frames for its text",
            advice,
            say,
        )
        origins, people = origins_of_dataset(self.dataset), consenting_people(self.dataset, train + val)
        if self.init and (ancestor := ledger.recall("model", self.init)):
            origins, people = origins + ancestor.origins, people.union(ancestor.speaker_digests)

        train_examples, val_examples = Examples(train, config), Examples(val, config)
        data = train_examples.digest, val_examples.digest
        run = digest_of(config, data, self.seed, self.init and file_digest(self.init))
        checkpoint = self._beside(".checkpoint")
        resuming = self._may_resume(checkpoint, run)
        torch.manual_seed(self.seed)
        model = LipReader(config)
        if start:
            say(
                f"Starting from {self.init}, which knows {model.start_from(start)} of "
                f"these {len(config.vocabulary) - 1} {config.units}."
            )
        weights = sum(tensor.numel() for tensor in model.parameters())
        say(
            f"Training {weights / 1e6:.1f} million weights on {count(len(train), 'clip')} ({self.stream}, "
            f"{len(config.vocabulary) - 1} {config.units}) for {count(config.size.epochs, 'epoch')}, "
            f"on the {'GPU' if best_device().type == 'cuda' else 'CPU'}."
        )
        trainer = CtcTrainer(model, train_examples, val_examples, self.seed)
        if resuming:
            trainer.resume(checkpoint)
            say(f"Resuming after epoch {len(trainer.history)}.")
        progress = Stage("Training", on_progress)
        with (
            ledger.making("model", self.out, origins, people),
            ledger.making("model", checkpoint, origins, people),
        ):
            for epoch in trainer.run(
                self.out, checkpoint, run, lambda share: progress.report(int(100 * share), 100, share)
            ):
                say(
                    f"Epoch {epoch.number}: loss {epoch.train_loss:.3f}; on val {epoch.val_loss:.3f}, "
                    f"and {epoch.val_word_error:.1%} word error"
                )
                write_table(
                    self._beside("-curve.csv"), Epoch.__struct_fields__, map(astuple, trainer.history)
                )
        draw_curve(self._beside("-curve.png"), trainer.history)
        best = min(trainer.history, key=lambda epoch: epoch.rank)
        say(
            f"\n{self.out} holds epoch {best.number}, the best on val, with {best.val_word_error:.1%} "
            f"word error{' (simulated)' if config.simulated else ''}."
        )
        say(f"To see the learning curve, open {self._beside('-curve.png')}")

    def _config(self, train: list[Clip], start: LipReader | None, val_speakers: set[str]) -> ModelConfig:
        texts, provenance = [clip.spoken_text for clip in train], self.dataset.provenance
        size, speakers = SIZES[self.size or "small"], {clip.speaker for clip in train} | val_speakers
        if start and self.init:
            check_crop(self.init, start.config, self.dataset)
            if self.size and start.config.size.channels != size.channels:
                raise AvirError(f"{self.init} is not of the {self.size} size. Leave out --size.")
            size = next(own for own in SIZES.values() if own.channels == start.config.size.channels)
            speakers |= set(start.config.speakers)
        size = replace(size, epochs=self.epochs or size.epochs_for(len(train)))
        units = self.units or units_for(texts)
        return ModelConfig(
            size,
            provenance["crop"],
            self.dataset.fps,
            self.stream,
            units,
            dict(Counter(texts)),
            sorted(speakers),
            provenance["simulated"],
            tuple(provenance["crop_size"]) if provenance["crop"] == NO_CROP else None,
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
