"""One build, from finding the takes to publishing the index."""

from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import msgspec

from avir_landmarks.model_file import known_digest
from avir_prep import __version__
from avir_prep.build.outcome import Outcome, Report, write_clip_table
from avir_prep.build.settings import Settings, plan_job
from avir_prep.build.shards import OnProgress, ShardBuilder
from avir_prep.build.workers import Workers
from avir_prep.dataset.contact_sheet import contact_sheet
from avir_prep.dataset.folder import DatasetFolder, claim_folder
from avir_prep.dataset.format import CLIP_TABLE, CONTACT_SHEET, INDEX
from avir_prep.dataset.index import Entry, write_index
from avir_prep.dataset.reader import open_dataset
from avir_prep.errors import AvirError
from avir_prep.files import file_digest, published
from avir_prep.sources import read_corpus
from avir_prep.splits import Splits, Unit
from avir_protocols.protocol import SPLITS, Protocol


@dataclass(frozen=True)
class Build:
    source: Path
    out: Path
    protocol: Protocol
    settings: Settings
    split_by: Unit
    splits_file: Path | None

    def run(self, workers: Workers, on_progress: OnProgress) -> Report:
        corpus = read_corpus(self.source, self.protocol.layout)
        report, model = Report([], corpus.notes), self.settings.model
        with claim_folder(self.out) as folder, closing(workers):
            splits = self._open_splits(report)
            takes = [take for take in corpus.takes if not take.rejection]
            paths = {path for take in takes for path in (take.rgb, take.audio)}
            found = self.settings.cache.digests(self.source, paths)
            digests = {path: digest for path, digest in found.items() if isinstance(digest, str)}
            digests[model] = known_digest(model) or file_digest(model)

            outcomes, jobs = {}, []
            for take in corpus.takes:
                errors = [e for path in (take.rgb, take.audio) if isinstance(e := found.get(path), OSError)]
                reason = take.rejection or next(
                    (f"the file cannot be read ({e.strerror})" for e in errors), ""
                )
                outcomes[take.id] = Outcome(take, reason)
                if not reason:
                    jobs.append(plan_job(take, self.settings, digests))
            for outcome in ShardBuilder(folder, self.settings).build(jobs, workers, on_progress):
                outcomes[outcome.take.id] = outcome
            report.outcomes = list(outcomes.values())

            if not report.built:
                # Such a run says more about the source or the machine than about an earlier dataset.
                report.published = False
                if not (self.out / INDEX).exists():
                    write_clip_table(self.out / CLIP_TABLE, report.outcomes, self.settings.fps)
                return report
            # Only now, so that no split is left to a speaker whose clips were all rejected.
            splits.deal(outcome.take for outcome in report.built)
            for outcome in report.outcomes:
                outcome.split = splits.split_of(outcome.take)
            splits.save(self._own_splits_file)
            if absent := splits.absent(corpus.takes):
                names = ", ".join(absent[:8]) + ", ..." * (len(absent) > 8)
                report.notes.append(f"The splits name {self.split_by}s that are not in the source: {names}.")
            report.notes += self._split_notes(report)
            self._publish(folder, report, digests[model], corpus.simulated)
        return report

    @property
    def _own_splits_file(self) -> Path:
        return self.out / f"splits-by-{self.split_by}.csv"

    def _open_splits(self, report: Report) -> Splits:
        path = self.splits_file or self._own_splits_file
        splits = Splits(path, self.split_by, self.protocol)
        if moved := splits.against_protocol():
            fault = (
                f"{path} puts {', '.join(moved)} in other splits than the {self.protocol.name} protocol does."
            )
            if not self.splits_file:
                raise AvirError(
                    f"{fault} Delete it to follow the protocol, or pass it as --splits to keep it."
                )
            report.notes.append(fault)
        return splits

    def _split_notes(self, report: Report) -> list[str]:
        notes = []
        counts = Counter(outcome.split for outcome in report.built)
        if empty := [split for split in SPLITS if not counts[split] and self.protocol.shares.get(split)]:
            note = f"Too few {self.split_by}s to fill every split: {' and '.join(empty)} got none."
            if self.split_by == "speaker":
                if fixed := " and ".join(self.protocol.speakers):
                    note += f" The {self.protocol.name} protocol fixes who is in {fixed}."
                note += " To test on seen speakers instead, use --split-by clip."
            notes.append(note)
        first: dict[str, Outcome] = {}
        pairs = [(first.setdefault(outcome.video_digest, outcome), outcome) for outcome in report.built]
        if leaks := [
            (one.take.source, other.take.source) for one, other in pairs if one.split != other.split
        ]:
            example = " and ".join(leaks[0])
            notes.append(
                f"{len(leaks)} videos have an exact copy in another split, as {example}. Remove those."
            )
        return notes

    def _publish(self, folder: DatasetFolder, report: Report, model_digest: str, simulated: bool) -> None:
        settings = self.settings
        entries = [
            Entry(outcome.take, outcome.split, outcome.shard.name, outcome.stored, outcome.video_digest)
            for outcome in report.outcomes
            if outcome.stored and outcome.shard
        ]
        provenance = {
            "avir_version": __version__,
            "protocol": msgspec.to_builtins(self.protocol),
            "simulated": simulated,
            "split_by": self.split_by,
            "crop": settings.crop,
            "max_gap_s": settings.max_gap_s,
            "landmark_model_sha256": model_digest,
        }
        with published(self.out / INDEX) as index:
            write_index(index, entries, settings.fps, settings.pixels, provenance)
            # Inside, so that a table that Excel holds open, or a full disk, stops the index too.
            write_clip_table(self.out / CLIP_TABLE, report.outcomes, settings.fps)
        folder.discard_all_but({outcome.shard for outcome in report.outcomes if outcome.shard})

        dataset = open_dataset(self.out)
        clips = [clip for split in SPLITS for clip in dataset[split]]
        suspect = {outcome.take.id for outcome in report.built if outcome.warnings}
        with published(self.out / CONTACT_SHEET, durable=False) as sheet:
            sheet.write_bytes(contact_sheet(clips, suspect))
        dataset.close()
