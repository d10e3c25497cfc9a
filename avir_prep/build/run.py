"""One build, from finding the takes to publishing the index."""

from contextlib import closing
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from avir_landmarks.calibration import Calibration
from avir_landmarks.model_file import known_digest
from avir_prep import __version__
from avir_prep.build.outcome import Outcome, Report, write_clip_table
from avir_prep.build.settings import Settings, plan_job
from avir_prep.build.shards import ShardBuilder
from avir_prep.build.split_notes import split_notes
from avir_prep.build.word_times import add_word_times
from avir_prep.corpus import Corpus, Take
from avir_prep.corpus.records import write_record
from avir_prep.dataset.contact_sheet import contact_sheet
from avir_prep.dataset.folder import DatasetFolder, claim_folder
from avir_prep.dataset.format import CALIBRATION, CLIP_TABLE, CONTACT_SHEET, INDEX
from avir_prep.dataset.index import write_index
from avir_prep.dataset.reader import open_dataset
from avir_prep.dataset.segments import Entry, Segments
from avir_prep.errors import AvirError
from avir_prep.files import file_digest, printable, published
from avir_prep.infrared.model_card import read_card, refuse_seen
from avir_prep.infrared.survey import calibration_for_takes
from avir_prep.sources import read_corpus
from avir_prep.speech.dictionary import Pronunciations
from avir_prep.splits import Splits, Unit
from avir_prep.workers import OnProgress, Workers
from avir_protocols.protocol import SPLITS, Protocol


@dataclass
class Build:
    source: Path
    out: Path
    protocol: Protocol
    settings: Settings
    split_by: Unit
    splits_file: Path | None
    calibration_file: Path | None
    dictionary: Pronunciations | None
    """None turns alignment off."""

    def run(self, workers: Workers, on_building: OnProgress, on_aligning: OnProgress) -> Report:
        corpus = read_corpus(self.source, self.protocol.layout, self.protocol.pattern)
        report = Report([], corpus.notes + ["These takes are simulated."] * corpus.simulated)
        with claim_folder(self.out) as folder, closing(workers):
            splits = self._open_splits(report)
            corpus.takes = [
                take
                if take.rejection or splits.has_room_for(take)
                else replace(
                    take,
                    rejection=f"the {self.protocol.name} protocol has no split for speaker {take.speaker}",
                )
                for take in corpus.takes
            ]
            outcomes = self._digest(corpus)
            takes = [outcome.take for outcome in outcomes.values() if not outcome.reason]
            self._check_ir_model(
                deepcopy(splits), takes, report
            )  # Now, so as not to refuse after hours of work.

            stored = folder.stored()
            self._calibrate(takes, {clip.key for clips in stored.values() for clip in clips}, workers)
            jobs = [plan_job(take, self.settings, self._digests) for take in takes]
            for outcome in ShardBuilder(folder, stored, self.settings).build(jobs, workers, on_building):
                outcomes[outcome.take.id] = outcome
            report.outcomes = list(outcomes.values())

            if not report.built:
                # Such a run says more about the source or the machine than about an earlier dataset.
                report.published = False
                if not (self.out / INDEX).exists():
                    write_clip_table(self.out / CLIP_TABLE, report.outcomes, self.settings.fps)
                return report
            if self.dictionary is not None:
                add_word_times(report.built, self.dictionary, self.settings.cache, workers, on_aligning)
            # Only now, so that no split is left to a speaker whose clips were all rejected.
            built = [outcome.take for outcome in report.built]
            splits.deal(built)
            self._check_ir_model(splits, built)
            for outcome in report.outcomes:
                outcome.split = splits.split_of(outcome.take)
            splits.save(self._own_splits_file)
            report.notes += split_notes(report, splits, self.protocol, self.split_by)
            self._publish(folder, report, corpus.simulated)
        return report

    @property
    def _own_splits_file(self) -> Path:
        return self.out / f"splits-by-{self.split_by}.csv"

    def _open_splits(self, report: Report) -> Splits:
        path = self.splits_file or self._own_splits_file
        splits = Splits(path, self.split_by, self.protocol, self._own_splits_file)
        if self.splits_file and not path.exists():
            report.notes.append(f"{path} did not exist, so it was made.")
        if moved := splits.against_protocol():
            fault = f"{path} and the {self.protocol.name} protocol disagree about {', '.join(moved)}."
            if not self.splits_file:
                raise AvirError(
                    f"{fault} Delete it to follow the protocol, or pass it as --splits to keep it."
                )
            report.notes.append(fault)
        return splits

    def _digest(self, corpus: Corpus) -> dict[str, Outcome]:
        """Digest every file. Each take's outcome has a reason already if it cannot be built."""
        paths = {path for take in corpus.takes if not take.rejection for path in take.files}
        found = self.settings.cache.digests(self.source, paths)
        self._digests = {path: digest for path, digest in found.items() if isinstance(digest, str)}
        for model in filter(None, (self.settings.tracking.model, self.settings.tracking.ir_model)):
            self._digests[model] = known_digest(model) or file_digest(model)
        outcomes = {}
        for take in corpus.takes:
            errors = ((path, error) for path in take.files if isinstance(error := found.get(path), OSError))
            unreadable = (
                f"{printable(path.name)} cannot be read ({error.strerror})" for path, error in errors
            )
            outcomes[take.id] = Outcome(take, take.rejection or min(unreadable, default=""))
        return outcomes

    def _check_ir_model(self, splits: Splits, takes: list[Take], report: Report | None = None) -> None:
        if model := self.settings.tracking.ir_model:
            splits.deal(takes)
            if card := read_card(model, self._digests[model]):
                refuse_seen(card, model, (take.speaker for take in takes if splits.split_of(take) == "test"))
            elif report:
                report.notes.append(
                    f"{model} has no record from train-ir, so it may have seen the test speakers."
                )

    def _calibrate(self, takes: list[Take], stored_keys: set[str], workers: Workers) -> None:
        """A dataset keeps its calibration, so that a new speaker does not change every clip."""
        paired, own = [take for take in takes if take.may_be_paired], self.out / CALIBRATION
        path = self.calibration_file or (own if paired and own.exists() else None)
        if path:
            self._use(Calibration.load(path))
            paired = [t for t in paired if plan_job(t, self.settings, self._digests).key not in stored_keys]
        self._use(calibration_for_takes(path, paired, self.settings.tracking.model, workers))

    def _use(self, calibration: Calibration | None) -> None:
        self.settings = replace(
            self.settings, tracking=replace(self.settings.tracking, calibration=calibration)
        )

    def _publish(self, folder: DatasetFolder, report: Report, simulated: bool) -> None:
        settings, tracking = self.settings, self.settings.tracking
        entries = [
            Entry(outcome.take, outcome.split, outcome.shard.name, outcome.stored, outcome.video_digest)
            for outcome in report.outcomes
            if outcome.stored and outcome.shard
        ]
        provenance = {
            "avir_version": __version__,
            "protocol": self.protocol,
            "simulated": simulated,
            "split_by": self.split_by,
            "crop": settings.crop,
            "max_gap_s": tracking.max_gap_s,
            "landmark_model_sha256": self._digests[tracking.model],
            "ir_predictor_sha256": tracking.ir_model and self._digests[tracking.ir_model],
            "calibration": tracking.calibration,
        }
        with published(self.out / INDEX) as index:
            segments = Segments(entries, self.protocol.all_labels(), settings.fps)
            report.notes += segments.notes
            write_index(
                index, entries, segments, settings.fps, settings.pixels, msgspec.to_builtins(provenance)
            )
            # Inside, so that a table that Excel holds open, or a full disk, stops the index too.
            write_clip_table(self.out / CLIP_TABLE, report.outcomes, settings.fps)
            if tracking.calibration:
                write_record(self.out / CALIBRATION, tracking.calibration)
        folder.discard_all_but({outcome.shard for outcome in report.outcomes if outcome.shard})

        with (
            closing(open_dataset(self.out)) as dataset,
            published(self.out / CONTACT_SHEET, durable=False) as sheet,
        ):
            clips = [clip for split in SPLITS for clip in dataset[split]]
            sheet.write_bytes(
                contact_sheet(clips, {outcome.take.id for outcome in report.built if outcome.warnings})
            )
            report.labels = {name: len(dataset[name]) for name in self.protocol.labels}
