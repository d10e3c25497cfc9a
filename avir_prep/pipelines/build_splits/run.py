"""One build, from finding the takes to publishing the index."""

from contextlib import closing
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from avir_prep import __version__
from avir_prep.corpus import Corpus, Take, ledger
from avir_prep.corpus.records import write_record
from avir_prep.corpus.splits import Splits, Unit
from avir_prep.dataset.folder import DatasetFolder, claim_folder
from avir_prep.dataset.format import CALIBRATION, CLIP_TABLE, INDEX
from avir_prep.dataset.index import write_index
from avir_prep.dataset.segments import IndexEntry, Segments
from avir_prep.errors import AvirError
from avir_prep.pipelines.build_splits.outcome import ClipOutcome, Report, write_clip_table
from avir_prep.pipelines.build_splits.shards import ShardBuilder
from avir_prep.pipelines.build_splits.split_notes import split_notes
from avir_prep.pipelines.build_splits.word_times import add_word_times
from avir_prep.pipelines.description import describe_dataset
from avir_prep.pipelines.planning import Planner
from avir_prep.pipelines.settings import Settings
from avir_prep.runtime.checksums import relative_name
from avir_prep.runtime.files import atomic_write
from avir_prep.runtime.workers import OnProgress, Workers
from avir_prep.sources import read_corpus
from avir_prep.speech.dictionary import Pronunciations
from avir_prep.vision.model_card import read_card, refuse_seen
from avir_protocols.protocol import Protocol


@dataclass
class Build:
    source: Path
    out: Path
    protocol: Protocol
    settings: Settings
    split_by: Unit
    splits_file: Path | None
    calibration_file: Path | None
    decisions_file: Path | None
    dictionary: Pronunciations | None
    """None turns alignment off."""
    arguments: list[str]
    """Those that a similar build would need too."""

    def run(self, workers: Workers, on_building: OnProgress, on_aligning: OnProgress) -> Report:
        corpus = read_corpus(self.source, self.protocol.layout, self.protocol.pattern, self.decisions_file)
        report = Report([], corpus.notes + ["These takes are simulated."] * corpus.simulated)
        with claim_folder(self.out) as folder, closing(workers):
            # First, since an interrupted build leaves clips that a withdrawal must find.
            self._remember(adding=(self.out / INDEX).exists())
            splits = self._open_splits(report)
            planner = Planner(
                self.source, [self._placed(take, splits) for take in corpus.takes], self.settings
            )
            # Now, so as not to refuse after hours of work.
            self._check_ir_model(
                planner, deepcopy(splits), [t for t in planner.takes if not t.rejection], report
            )

            stored, own = folder.stored(), self.out / CALIBRATION
            # A dataset keeps its calibration, so that a new speaker does not change every clip.
            keeps = own.exists() and any(take.may_be_paired for take in planner.takes)
            done = {clip.key for clips in stored.values() for clip in clips}
            planner.calibrate(self.calibration_file or (own if keeps else None), done, workers)
            self.settings = planner.settings
            outcomes = {take.id: ClipOutcome(take, take.rejection) for take in planner.takes}
            shards = ShardBuilder(folder, stored, self.settings)
            outcomes |= {
                outcome.take.id: outcome for outcome in shards.build(planner.jobs(), workers, on_building)
            }
            report.outcomes = list(outcomes.values())

            if not report.built:
                # Such a run says more about the source or the machine than about an earlier dataset.
                report.published = False
                report.conclude(self.settings.limits.ignore)
                if not (self.out / INDEX).exists():
                    write_clip_table(self.out / CLIP_TABLE, report, self.settings.fps)
                return report
            if self.dictionary is not None:
                add_word_times(report.built, self.dictionary, self.settings, workers, on_aligning)
            # Only now, so that no split is left to a speaker whose clips were all rejected.
            built = [outcome.take for outcome in report.built]
            splits.assign(built)
            self._check_ir_model(planner, splits, built)
            for outcome in report.outcomes:
                outcome.split = splits.split_of(outcome.take)
            splits.save(self._own_splits_file)
            report.notes += split_notes(report, splits, self.protocol, self.split_by)
            report.conclude(self.settings.limits.ignore)
            self._publish(folder, report, corpus, planner.digests)
            self._remember(adding=False)
            describe_dataset(
                self.out,
                report.rows,
                {relative_name(self.out, path): digest.result() for path, digest in shards.digests.items()},
            )
        return report

    def _remember(self, adding: bool) -> None:
        origins = ledger.origins_of_source(self.source)
        ledger.remember("dataset", self.out, origins, (), self.settings.cache.root, self.arguments, adding)

    def _placed(self, take: Take, splits: Splits) -> Take:
        if take.rejection or splits.has_room_for(take):
            return take
        return replace(
            take, rejection=f"the {self.protocol.name} protocol has no split for speaker {take.speaker}"
        )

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

    def _check_ir_model(
        self, planner: Planner, splits: Splits, takes: list[Take], report: Report | None = None
    ) -> None:
        if model := self.settings.tracking.ir_model:
            splits.assign(takes)
            if card := read_card(model, planner.digests[model]):
                refuse_seen(card, model, (take.speaker for take in takes if splits.split_of(take) == "test"))
            elif report:
                report.notes.append(
                    f"{model} has no record from train-ir, so it may have seen the test speakers."
                )

    def _publish(
        self, folder: DatasetFolder, report: Report, corpus: Corpus, digests: dict[Path, str]
    ) -> None:
        settings, tracking = self.settings, self.settings.tracking
        entries = [
            IndexEntry(outcome.take, outcome.split, outcome.shard.name, outcome.stored, outcome.video_digest)
            for outcome in report.outcomes
            if outcome.stored and outcome.shard
        ]
        provenance = {
            "avir_version": __version__,
            "protocol": self.protocol,
            "simulated": corpus.simulated,
            "corpus_id": ledger.Origin.of(self.source).corpus_id,
            "recorded": corpus.is_recorded,
            "plan": corpus.plan,
            "thresholds": settings.limits,
            "split_by": self.split_by,
            "crop": settings.crop,
            "max_gap_s": tracking.max_gap_s,
            "landmark_model_sha256": digests[tracking.model],
            "ir_predictor_sha256": tracking.ir_model and digests[tracking.ir_model],
            "calibration": tracking.calibration,
        }
        with atomic_write(self.out / INDEX) as index:
            segments = Segments(entries, self.protocol.all_labels(), settings.fps)
            report.notes += segments.notes
            write_index(
                index, entries, segments, settings.fps, settings.pixels, msgspec.to_builtins(provenance)
            )
            # Inside, so that a table that Excel holds open, or a full disk, stops the index too.
            write_clip_table(self.out / CLIP_TABLE, report, settings.fps)
            if tracking.calibration:
                write_record(self.out / CALIBRATION, tracking.calibration)
        folder.discard_all_but({outcome.shard for outcome in report.outcomes if outcome.shard})
        report.labels = {name: len(segments.labels[name]) for name in self.protocol.labels}
