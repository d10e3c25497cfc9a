"""Join recorded corpora into one. The sources are only read, and every step is safe to repeat."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count as numbers
from pathlib import Path

from msgspec.structs import replace

from avir_prep.corpus import Take
from avir_prep.corpus.decisions import Decisions
from avir_prep.corpus.merges import enter_merge
from avir_prep.corpus.records import Speaker, write_record
from avir_prep.corpus.store import FINDINGS, MARKER, Store
from avir_prep.errors import AvirError
from avir_prep.pipelines.merge.takes import Copier, Inventory
from avir_prep.pipelines.withdraw.merged import Withdrawals
from avir_prep.quality.log import FindingsLog
from avir_prep.runtime.files import atomic_write, exclusive
from avir_prep.runtime.progress import OnProgress, Stage
from avir_prep.runtime.wording import count, listed
from avir_prep.sources.recorded import read_attempts

_LONGEST_STEM = 28  # An id has at most 32 characters.


@dataclass
class MergeResult:
    """What a merge did. Each of the `faults` is something that it could not bring, with the mend."""

    out: Path
    added: int = 0
    present: int = 0
    renamed: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        lines = [
            f"Added {count(self.added, 'take')} to {self.out}, which had {self.present} of them already.",
            *listed("Another person has their id, so they are renamed", self.renamed, most=None),
            *listed("Notes", self.notes, most=None),
            *listed("Not merged; mend these, and run this again", self.faults, most=None),
        ]
        return "\n".join(lines)


def merge(corpora: Sequence[Path], out: Path, progress: OnProgress) -> MergeResult:
    """Add to `out` whatever it lacks of those corpora, and apply their withdrawals to it."""
    sources = [
        Store(path) for path in dict.fromkeys(own.resolve() for own in corpora) if path != out.resolve()
    ]
    if not sources:
        raise AvirError(f"{out} cannot be merged into itself. Name another corpus.")
    if len({source.simulated for source in sources}) > 1:
        raise AvirError("Some of those corpora are simulated and some are real. Merge each kind apart.")
    people = {source: [source.speaker(name) for name in source.speaker_ids()] for source in sources}
    store = Store.for_recording(out, simulated=sources[0].simulated)
    with exclusive(out / ".merge.lock", f"Another merge is writing to {out}. Wait for it to end."):
        job = _Merge(store, sources, progress)
        for source, speakers in people.items():  # All first, so that no take of one who has left is copied.
            enter_merge(store, source, (source.key_of(own) for own in speakers if not own.withdrawn))
            for speaker in speakers:
                job.bring_speaker(source, speaker)
        for source, speakers in people.items():
            job.bring_takes(source, speakers)
            job.bring_settings(source)
    return job.result


class _Merge:
    def __init__(self, out: Store, sources: list[Store], progress: OnProgress) -> None:
        self._out, self._roots, self._progress = out, [source.root for source in sources], progress
        self._ids_in_sources = {name.lower() for source in sources for name in source.everyone()}
        self._fresh: set[Path] = set()
        self._ids = out.ids_by_key()
        self.result = MergeResult(out.root)

    def bring_speaker(self, source: Store, speaker: Speaker) -> None:
        """Where the two records differ on consent, the refusal holds."""
        out, key = self._out, source.key_of(speaker)
        if key not in self._ids:
            self._ids[key] = name = self._free_id(speaker.id)
            first_as = "" if speaker.withdrawn else speaker.first_as or f"{source.root.name}/{speaker.id}"
            write_record(out.speaker_path(name), replace(speaker, id=name, key=key, first_as=first_as))
            if name != speaker.id and not speaker.withdrawn:
                self.result.renamed.append(f"{speaker.id} of {source.root} is {name}")
            return
        known = out.speaker(self._ids[key])
        if speaker.withdrawn and (not known.withdrawn or out.take_folders(known.id)):
            self._withdraw(known.id, source)
        elif not known.withdrawn:
            consent = known.consent if speaker.consent.given else speaker.consent
            updated = replace(known, consent=consent, attributes=speaker.attributes | known.attributes)
            if updated != known:
                write_record(out.speaker_path(known.id), updated)

    def bring_takes(self, source: Store, speakers: list[Speaker]) -> None:
        out, result, copies = self._out, self.result, dict[Path, Path]()
        theirs, ours = Inventory(source), Inventory(out)
        for name in sorted(source.everyone() - {speaker.id for speaker in speakers}):
            result.faults.append(f"{name} of {source.root} has no record of consent. Restore {name}.json.")
        if staged := source.unpublished():
            result.faults.append(
                f"{source.root} has {count(len(staged), 'take')} still being recorded, or left by a crash. "
                "Open it with avir-collect record, which files them."
            )
        for speaker in speakers:
            known = out.speaker(self._ids[source.key_of(speaker)])
            if known.consent.given:
                with out.locked(known.id):
                    copies |= self._copy(theirs, speaker.id, Copier(ours, known.id))
                for lighting, prompt in source.skipped(speaker.id):
                    out.skip(known.id, lighting, prompt)
            elif source.take_folders(speaker.id):
                cause = "has withdrawn; withdraw them there too" if known.withdrawn else "has not consented"
                result.notes.append(f"Left out: {speaker.id} of {source.root}, who {cause}.")
        if copies:
            self._bring_reviews(source, copies)

    def bring_settings(self, source: Store) -> None:
        """Bring the script, the thresholds and the lab's own tables, unless `out` has its own."""
        for path in source.records():
            if path.parent != source.root or path.name in (MARKER, "decisions.csv"):
                continue
            if not (own := self._out.root / path.name).exists() and path.suffix != ".csv":
                with atomic_write(own) as partial:
                    partial.write_bytes(path.read_bytes())
            elif not own.exists():  # Its ids may be other people's now.
                self.result.notes.append(f"{path} is not AVIR's, and was not copied.")
            elif own.read_bytes() != path.read_bytes():
                self.result.notes.append(f"{path} differs from {own}, which was kept.")

    def _free_id(self, name: str) -> str:
        taken = {own.lower() for own in self._out.everyone()}
        if name.lower() not in taken:
            return name
        others = (f"{name[:_LONGEST_STEM]}-{number}" for number in numbers(2))
        return next(own for own in others if own.lower() not in taken | self._ids_in_sources)

    def _withdraw(self, name: str, source: Store) -> None:
        try:
            summary = Withdrawals(self._out.root, name, spared=self._roots).run()
        except AvirError as error:
            self.result.faults.append(f"{error}\nUse: avir-prep withdraw {self._out.root} {name}")
        else:
            self.result.notes.append(f"They have withdrawn from {source.root}, so {summary}")

    def _copy(self, source: Inventory, name: str, copier: Copier) -> dict[Path, Path]:
        copies, folders = {}, source.store.take_folders(name)
        for folder in Stage(f"Merging {name}", self._progress).counted(folders, len(folders)):
            try:
                if found := copier.find(source, folder):
                    self.result.present += 1
                copies[folder] = found or copier.copy(source, folder)
                if not found:
                    self.result.added += 1
                    self._fresh.add(copies[folder])
            except AvirError as error:
                self.result.faults.append(str(error))
        return copies

    def _bring_reviews(self, source: Store, copies: dict[Path, Path]) -> None:
        """Bring the decisions and the findings. What has been decided in `out` stands."""
        theirs, ours = _attempts_in(source), _attempts_in(self._out)
        given, own = Decisions(source.root), Decisions(self._out.root)
        given.match(list(theirs.values()))
        own.match(list(ours.values()))
        pairs, changes = [(theirs[folder], ours[copy]) for folder, copy in copies.items()], {}
        for take, copy in pairs:
            brought, kept = given.of(take), own.of(copy)
            if (both := kept.over(brought)) != kept:
                changes[copy] = both
            if both != brought.over(kept):
                self.result.notes.append(
                    f"{copy.id} was reviewed otherwise in {source.root}; that was not used."
                )
        # A redo takes the place of an attempt that was accepted before it came, as it does in the recorder.
        redone = {
            copy.prompt_id for _, copy in pairs if copy.video.parent in self._fresh and not copy.rejection
        }
        for take, copy in pairs:
            kept = changes.get(copy, own.of(copy))
            if copy.prompt_id in redone and kept.choice == "accept" and given.of(take).choice != "accept":
                changes[copy] = kept._replace(choice="")
        if changes:
            own.change(changes)
        log = FindingsLog(self._out.root / FINDINGS)
        found, known = FindingsLog(source.root / FINDINGS).read(theirs.values()), log.read(ours.values())
        for take, copy in pairs:
            if take.name in found and copy.name not in known:
                log.add(copy, found[take.name])


def _attempts_in(store: Store) -> dict[Path, Take]:
    return {take.video.parent: take for take in read_attempts(store.root).takes}
