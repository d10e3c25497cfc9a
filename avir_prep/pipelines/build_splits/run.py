"""One build, from finding the takes to publishing the index."""

from copy import deepcopy
from dataclasses import replace

import msgspec

from avir_prep import __version__
from avir_prep.corpus import Corpus, Take, ledger
from avir_prep.corpus.consent import confirm_consent
from avir_prep.corpus.decisions import Decisions
from avir_prep.corpus.records import write_record
from avir_prep.corpus.splits import Splits
from avir_prep.dataset.folder import DatasetFolder, claim_folder
from avir_prep.dataset.format import INDEX, calibration_name, own_splits_file
from avir_prep.dataset.index import write_index
from avir_prep.dataset.segments import Segments
from avir_prep.errors import AvirError
from avir_prep.pipelines.build_splits import setup
from avir_prep.pipelines.build_splits.earlier import EarlierBuild, relative_to_dataset
from avir_prep.pipelines.build_splits.judging import judge_clips
from avir_prep.pipelines.build_splits.outcome import ClipOutcome, records_of
from avir_prep.pipelines.build_splits.shards import ShardBuilder
from avir_prep.pipelines.build_splits.splitting import assign_splits, open_splits
from avir_prep.pipelines.build_splits.summary import summarise
from avir_prep.pipelines.build_splits.word_times import add_word_times
from avir_prep.pipelines.description import describe_dataset, write_clip_tables
from avir_prep.pipelines.options import BuildOptions
from avir_prep.pipelines.planning import Planner
from avir_prep.quality.clip_record import ClipRecord
from avir_prep.runtime.files import atomic_write
from avir_prep.runtime.progress import OnProgress, Stage
from avir_prep.runtime.wording import count
from avir_prep.runtime.workers import Workers
from avir_prep.sources import decided, read_undecided
from avir_prep.speech.dictionary import read_dictionary
from avir_prep.vision.model_card import read_card, refuse_seen
from avir_protocols.text import noting_encodings


class NothingBuilt(AvirError):
    """No clip could be built. The summary has the reasons."""

    HEADLINE = "No clip could be built, so no dataset was written or replaced."

    def __init__(self, summary: str) -> None:
        super().__init__(f"{self.HEADLINE}\n\n{summary}")
        self.summary = summary


def run_build(options: BuildOptions, on_progress: OnProgress) -> str:
    """Build or rebuild a dataset, and give the summary. Until the end, the earlier dataset stays whole."""
    notes: list[str] = []
    with noting_encodings(notes):
        build = Build(setup.for_any_machine(options), notes, on_progress)
        with setup.open_workers(build.options, build.settings) as workers:
            is_published = build.run(workers)
    summary = summarise(
        build.outcomes, build.records, build.labels, notes, options.out if is_published else None
    )
    if not is_published:
        raise NothingBuilt(summary)
    return summary


class Build:
    """The state of one build. What the user should be told is added to `notes`."""

    def __init__(self, options: BuildOptions, notes: list[str], on_progress: OnProgress) -> None:
        self.options, self._notes, self._on_progress = options, notes, on_progress
        self.protocol = setup.protocol_for(options, notes)
        self.settings = setup.settings_for(options, self.protocol)
        self._dictionary = None if options.no_align else read_dictionary(options.dictionary)
        self.outcomes: list[ClipOutcome] = []
        self.records: list[ClipRecord] = []
        self.labels: dict[str, int] = {}
        """The size of each of the protocol's labels."""

    def run(self, workers: Workers) -> bool:
        """Do the build, and tell whether a dataset was published."""
        options = self.options
        self._stage("Reading the source").report(0, 0)
        earlier = EarlierBuild(options.out)
        if not (options.decisions or options.forget_decisions):
            options = self.options = msgspec.structs.replace(options, decisions=earlier.decisions_file())
        added_words = {word for word, _ in self._dictionary or ()}
        corpus = read_undecided(options.source, self.protocol, added_words)
        decisions = Decisions(options.source, options.decisions)
        corpus = decided(corpus, decisions)
        self._notes += corpus.all_notes
        with claim_folder(options.out) as folder:
            if earlier.is_outdated():  # Another build ended meanwhile.
                earlier = EarlierBuild(options.out)
            splits = open_splits(
                options.splits, options.out, options.split_by, self.protocol, corpus.takes, self._notes
            )
            planner = Planner(
                options.source, [self._placed(take, splits) for take in corpus.takes], self.settings
            )
            if not options.replace:
                earlier.refuse_lost_sources(options.source, planner.takes, planner.digests)
            # Now as well, so as not to refuse after hours of work.
            self._check_ir_model(planner, splits)
            with ledger.making(
                "dataset",
                options.out,
                ledger.origins_of(options.source, corpus.takes),
                ledger.people_in(corpus.takes),
                cache=self.settings.cache.root,
                arguments=setup.shared_arguments(options),
            ) as making:
                confirm_consent(planner.takes)
                self._make_clips(folder, planner, decisions, workers)
                if not any(outcome.is_built for outcome in self.outcomes):
                    # Such a run says more about the source or the machine than about an earlier dataset.
                    self.records = records_of(self.outcomes, self.settings.limits)
                    if not (earlier.clips or (options.out / INDEX).exists()):
                        write_clip_tables(options.out, self.records)
                    return False
                if not options.replace:
                    earlier.refuse_spoilt_sources(self.outcomes, planner.digests)
                # Only now, so that no split is left to a speaker whose clips were all rejected.
                self._notes += assign_splits(
                    self.outcomes, splits, earlier.clips, options.split_by, self.protocol
                )
                self._refuse_seen(
                    planner, [o.take.speaker for o in self.outcomes if o.is_built and o.split == "test"]
                )
                self.records = records_of(self.outcomes, self.settings.limits)
                confirm_consent(planner.takes)
                splits.save(own_splits_file(options.out, options.split_by))
                self._publish(folder, corpus, planner)
                making.finish()
        return True

    def _make_clips(
        self, folder: DatasetFolder, planner: Planner, decisions: Decisions, workers: Workers
    ) -> None:
        stored = folder.stored(self._stage("Verifying the earlier shards"))
        if folder.damaged:
            self._notes.append(
                f"Damage was found in {count(len(folder.damaged), 'shard')}, as {folder.damaged[0].name}, "
                "so those clips were built again. Check the disk."
            )
        done_keys = {clip.key for clips in stored.values() for clip in clips}
        planner.calibrate(self.options.calibration, workers, self.options.out, done_keys)
        planner.correct_delays(workers, self._stage("Measuring the sound's delay"))
        planner.fit_mouths(self.options.fps is None and self.options.protocol is None, workers)
        if planner.settings.fps != self.settings.fps:
            self._notes.append(
                f"The videos' own {planner.settings.fps:g} frames a second were kept; see --fps."
            )
        self.settings = planner.settings
        planner.place_parts(self._dictionary, workers, self._stage("Finding the utterances"))
        builder = ShardBuilder(folder, stored, self.settings)

        def build(takes: list[Take], title: str) -> dict[str, ClipOutcome]:
            outcomes = {take.id: ClipOutcome(take, take.rejection) for take in takes}
            for outcome in builder.build(planner.jobs(takes), workers, self._stage(title)):
                outcomes[outcome.take.id] = outcome
            judge_clips(list(outcomes.values()), self.settings, workers, self._stage("Checking"))
            return outcomes

        outcomes = build(planner.takes, "Building clips")
        failed = [outcome.take for outcome in outcomes.values() if outcome.needs_recutting]
        if again := planner.recut(failed, decisions, workers, self._stage("Finding shots")):
            outcomes |= build(again, "Building parts")
        self.outcomes = [outcomes[take.id] for take in planner.takes]
        self._notes += planner.notes
        if self._dictionary is not None:
            aligning = self._stage("Aligning words")
            self._notes += add_word_times(self.outcomes, self._dictionary, self.settings, workers, aligning)

    def _stage(self, title: str) -> Stage:
        return Stage(title, self._on_progress)

    def _placed(self, take: Take, splits: Splits) -> Take:
        if take.rejection or splits.has_room_for(take):
            return take
        return replace(
            take, rejection=f"the {self.protocol.name} protocol has no split for speaker {take.speaker}"
        )

    def _check_ir_model(self, planner: Planner, splits: Splits) -> None:
        if model := self.settings.tracking.ir_model:
            takes, expected = [take for take in planner.takes if not take.rejection], deepcopy(splits)
            expected.assign(takes)
            self._refuse_seen(planner, [take.speaker for take in takes if expected.split_of(take) == "test"])
            if not read_card(model, planner.digests[model]):
                self._notes.append(
                    f"{model} has no record from train-ir, so it may have seen the test speakers."
                )

    def _refuse_seen(self, planner: Planner, test_speakers: list[str]) -> None:
        model = self.settings.tracking.ir_model
        if model and (card := read_card(model, planner.digests[model])):
            refuse_seen(card, model, test_speakers)

    def _publish(self, folder: DatasetFolder, corpus: Corpus, planner: Planner) -> None:
        digests = planner.digests
        options, settings, tracking = self.options, self.settings, self.settings.tracking
        built = [outcome for outcome in self.outcomes if outcome.is_built]
        entries = [outcome.index_entry() for outcome in built]
        provenance = {
            "avir_version": __version__,
            "protocol": self.protocol,
            "simulated": corpus.simulated,
            "corpus_id": ledger.origin_of(options.source).corpus_id,
            "recorded": corpus.is_recorded,
            "plan": corpus.plan,
            "thresholds": settings.limits,
            "decisions_file": relative_to_dataset(options.decisions, options.out),
            "split_by": options.split_by,
            "crop": settings.crop,
            "max_gap_s": settings.limits.longest_gap_s,
            "crop_size": (settings.pixels.width, settings.pixels.height),
            "store": options.store,
            "landmarks": tracking.model and ("mesh" if tracking.model.is_dir() else "dlib"),
            "landmark_model_sha256": tracking.model and digests[tracking.model],
            "ir_predictor_sha256": tracking.ir_model and digests[tracking.ir_model],
            "calibration": planner.calibrations.get(calibration_name("")),
        }
        segments = Segments(entries, self.protocol.all_labels(), settings.fps)
        self._notes += segments.notes
        self.labels = {name: len(segments.labels[name]) for name in self.protocol.labels}
        with atomic_write(options.out / INDEX) as index:
            about = msgspec.to_builtins(provenance)
            write_index(index, entries, self.records, segments, settings.fps, settings.pixels, about)
            # Inside, so that a table that Excel holds open, or a full disk, stops the index too.
            write_clip_tables(options.out, self.records)
            for name, calibration in planner.calibrations.items():
                write_record(options.out / name, calibration)
        describe_dataset(options.out, folder.digests)
        folder.discard_all_but({outcome.shard for outcome in built if outcome.shard})
