"""Keep a recorded corpus on disk.

A take is written in a staging folder, renamed into place, and never changed.
"""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from glob import glob
from pathlib import Path
from secrets import token_hex

from filelock import BaseFileLock, FileLock, Timeout

from avir_prep.corpus.records import (
    FORMAT,
    VERSION,
    CorpusRecord,
    Speaker,
    TakeRecord,
    read_record,
    write_record,
)
from avir_prep.errors import AvirError
from avir_prep.runtime.checksums import Checksums, append_checksums, checksums_of, read_checksums
from avir_prep.runtime.files import digest_of, is_vacant, speaker_stem, sync_folder
from avir_protocols.names import check_id
from avir_protocols.script import Script

MARKER = "corpus.json"
TAKE_RECORD = "take.json"
_STREAM_FILES = {"rgb": "rgb.mkv", "ir": "ir.nut", "depth": "depth.nut", "audio": "audio.mka"}
FINDINGS = "findings"
_CHECKSUMS = "checksums"
_SKIPPED = "skipped"
_STAGING = ".staging"


def is_recorded_corpus(root: Path) -> bool:
    """Tell whether this is the top folder of a corpus that avir-collect recorded."""
    if not (root / MARKER).is_file():
        return False
    # One whose marker is damaged must not pass for plain folders, which need no consent.
    has_the_layout = (root / "speakers").is_dir() and (root / "takes").is_dir()
    return has_the_layout or FORMAT.encode() in (root / MARKER).read_bytes()


def check_recordable(root: Path) -> None:
    """Raise AvirError unless this is a recorded corpus, or a folder that is new or empty."""
    if not (is_recorded_corpus(root) or is_vacant(root)):
        raise AvirError(f"{root} holds other files and is not an AVIR corpus. Name a new or empty folder.")


def corpus_around(path: Path) -> Path | None:
    """Find the recorded corpus that this path is, or is a part of."""
    return next(filter(is_recorded_corpus, [path.resolve(), *path.resolve().parents[:6]]), None)


def refuse_part_of_corpus(path: Path) -> None:
    """Raise AvirError for a take of a recorded corpus, which read by itself would escape its consent."""
    if (whole := corpus_around(path)) and path.resolve().is_relative_to(whole / "takes"):
        raise AvirError(
            f"{path} is part of a recorded corpus, whose consent and reviews must hold. Name {whole}."
        )


def stream_path(take_folder: Path, stream: str) -> Path:
    """Give the path of a take's media file for "rgb", "ir", "depth" or "audio"."""
    return take_folder / _STREAM_FILES[stream]


class Store:
    """A store reads and writes the speakers, takes and checksums of one recorded corpus."""

    def __init__(self, root: Path) -> None:
        if not is_recorded_corpus(root):
            raise AvirError(f"{root} is not a corpus that avir-collect recorded: it has no {MARKER}.")
        record = read_record(root / MARKER, CorpusRecord)
        if record.format_version > VERSION:
            raise AvirError(
                f"{root} is in format {record.format_version}, "
                f"and this AVIR reads up to {VERSION}. Upgrade AVIR."
            )
        self.root = root
        self.simulated = record.simulated
        self.id = record.id

    @classmethod
    def for_recording(cls, root: Path, *, simulated: bool) -> "Store":
        """Open the corpus, or start one in a new or empty folder."""
        check_recordable(root)
        if not is_recorded_corpus(root):
            write_record(root / MARKER, CorpusRecord(FORMAT, VERSION, simulated, token_hex(8)))
        store = cls(root)
        if store.simulated != simulated:
            held, offered = ("simulated", "real") if store.simulated else ("real", "simulated")
            raise AvirError(
                f"{root} is for {held} takes, so {offered} ones cannot join it. Name another folder."
            )
        return store

    def script(self) -> Script | None:
        """Read the script that was last recorded with, if there is one."""
        path = self.root / "script.json"
        return read_record(path, Script) if path.exists() else None

    def keep_script(self, script: Script) -> None:
        """Save the script in the corpus, unless it is the one saved already."""
        if script != self.script():
            write_record(self.root / "script.json", script)

    def speaker_ids(self) -> list[str]:
        """List the ids of the speakers who have a record, in order."""
        return sorted(path.stem for path in (self.root / "speakers").glob("[!.]*.json"))

    def speaker(self, speaker_id: str) -> Speaker:
        """Read a speaker's record."""
        return read_record(self.speaker_path(speaker_id), Speaker)

    def key_of(self, speaker: Speaker) -> str:
        """Give a digest that tells this person from all others, whatever id a merge has given them.

        The time of their consent tells apart two people who were given one id in two copies of a corpus.
        """
        return speaker.key or digest_of(self.id, speaker.id.lower(), speaker.consent.recorded_at)

    def ids_by_key(self) -> dict[str, str]:
        """Give the id of each speaker who has a record, by their key."""
        return {self.key_of(self.speaker(name)): name for name in self.speaker_ids()}

    def has_withdrawn(self, speaker_id: str) -> bool:
        """Tell whether a speaker has withdrawn. A record that cannot be read counts as no."""
        with suppress(AvirError):  # Opening that speaker reports it.
            return self.speaker(speaker_id).withdrawn
        return False

    def records(self) -> list[Path]:
        """List the files beside the takes that could not be made again."""
        patterns = (
            "[!.]*.json",
            "[!.]*.csv",
            "[!.]*.toml",
            "speakers/[!.]*.json",
            f"{_CHECKSUMS}/[!.]*.sha256",
        )
        return [path for pattern in patterns for path in self.root.glob(pattern)]

    def everyone(self) -> set[str]:
        """Give the ids of all who have a record or takes."""
        return {*self.speaker_ids(), *(path.name for path in self.root.glob("takes/[!.]*") if path.is_dir())}

    def consenting(self) -> list[str]:
        """List the ids of the speakers whose record gives consent."""
        return [name for name in self.speaker_ids() if self.speaker(name).consent.given]

    def speaker_path(self, speaker_id: str) -> Path:
        """Give the path of a speaker's record."""
        return self.root / "speakers" / f"{speaker_id}.json"

    def belongings(self, speaker_id: str) -> list[Path]:
        """List every file and folder that is the speaker's alone, but for their record."""
        own = (
            f"takes/{speaker_id}",
            f"{_STAGING}/{speaker_id}",
            f"{FINDINGS}/{speaker_stem(speaker_id)}.jsonl",
        )
        return [*(self.root / name for name in own), self._checksum_list(speaker_id)]

    def checksums(self) -> Checksums:
        """Read the recorded checksums of every speaker's files."""
        lists = sorted((self.root / _CHECKSUMS).glob("[!.]*.sha256"))
        return {name: digest for path in lists for name, digest in read_checksums(path).items()}

    def seal(self, speaker_id: str, files: Iterable[Path]) -> None:
        """Record the checksums of a speaker's files. The caller holds the speaker's lock."""
        append_checksums(self._checksum_list(speaker_id), checksums_of(self.root, files))

    def enrol(self, speaker: Speaker) -> None:
        """Write a new speaker's record. Raise AvirError without consent, or if the id has been used."""
        with self.locked(speaker.id):
            if not speaker.consent.given:
                raise AvirError("Consent must be recorded before any take.")
            if same := [name for name in self.speaker_ids() if name.lower() == speaker.id.lower()]:
                if self.speaker(same[0]).withdrawn:
                    raise AvirError(
                        f"{same[0]} has withdrawn, and their id is not used again. Choose another."
                    )
                raise AvirError(f"{same[0]} is enrolled already. Resume that speaker, or choose another id.")
            write_record(self.speaker_path(speaker.id), speaker)

    @contextmanager
    def locked(self, speaker_id: str) -> Iterator[BaseFileLock]:
        """Hold the speaker's lock within this block."""
        lock = self.lock(speaker_id)
        try:
            yield lock
        finally:
            lock.release()

    def lock(self, speaker_id: str) -> BaseFileLock:
        """Take the right to record this speaker, until it is released or the process ends.

        Raise AvirError at once if another recorder has it.
        """
        try:
            check_id("speaker", speaker_id)
        except ValueError as error:
            raise AvirError(f"T{str(error)[1:]}.") from error
        (self.root / _STAGING).mkdir(exist_ok=True)
        lock = FileLock(self.root / _STAGING / f"{speaker_id.lower()}.lock", thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout as error:
            raise AvirError(f"Another recorder has {speaker_id} open. Close it first.") from error
        return lock

    def take_folders(self, speaker_id: str = "*") -> list[Path]:
        """List the folders of published takes, by speaker, lighting, prompt and attempt."""
        # As strings, since pathlib would take a second to list and sort a full corpus.
        names = glob(f"{speaker_id}/*/*/[0-9]*", root_dir=self.root / "takes")  # noqa: PTH207
        found = (name.split(os.sep) for name in names)  # noqa: PTH206
        ordered = sorted((parts[:3], int(parts[3]), parts) for parts in found if parts[3].isdecimal())
        return [self.root.joinpath("takes", *parts) for *_, parts in ordered]

    def takes(self, speaker_id: str) -> Iterator[TakeRecord]:
        """Read the records of a speaker's published takes, in that same order."""
        return (read_record(folder / TAKE_RECORD, TakeRecord) for folder in self.take_folders(speaker_id))

    def folder_of(self, take: TakeRecord) -> Path:
        """Give the folder that a take has once it is published."""
        return self._prompt_folder(take.speaker, take.lighting, take.prompt.id) / str(take.attempt)

    def skip(self, speaker_id: str, lighting: str, prompt_id: str) -> None:
        """Mark a prompt as skipped by this speaker under this lighting."""
        folder = self._prompt_folder(speaker_id, lighting, prompt_id)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _SKIPPED).touch()

    def skipped(self, speaker_id: str) -> set[tuple[str, str]]:
        """Give the prompts that a speaker skipped, each as its lighting and prompt id."""
        marks = (self.root / "takes" / speaker_id).glob(f"*/*/{_SKIPPED}")
        return {(mark.parts[-3], mark.parts[-2]) for mark in marks}

    def staging(self, speaker_id: str) -> Path:
        """Give the folder in which a speaker's takes are written, until they are whole."""
        return self.root / _STAGING / speaker_id

    def stage(self, take: TakeRecord) -> Path:
        """Make a take's staging folder, with its record, and give its path.

        All that `publish` needs is made now, so that it works on a full disk too.
        """
        self.folder_of(take).parent.mkdir(parents=True, exist_ok=True)
        staged = self.staging(take.speaker) / f"{take.lighting} {take.prompt.id} {take.attempt}"
        write_record(staged / TAKE_RECORD, take)
        return staged

    def publish(self, staged: Path, take: TakeRecord) -> None:
        """Rename a staged take into place, sync it to the disk, and record its checksums."""
        target = self.folder_of(take)
        target.parent.mkdir(parents=True, exist_ok=True)
        sync_folder(staged)
        staged.rename(target)
        for folder in target.parents[:4]:
            sync_folder(folder)
        with suppress(OSError):  # The take is safe, and verify will say that it has no checksums.
            self.seal(take.speaker, target.iterdir())

    def unpublished(self, speaker_id: str = "*") -> list[Path]:
        """List the folders of takes that are still in staging."""
        return sorted(path for path in (self.root / _STAGING).glob(f"{speaker_id}/*") if path.is_dir())

    def salvage(self, speaker_id: str) -> list[TakeRecord]:
        """Publish what a stopped recorder left in staging. The caller holds the speaker's lock."""
        salvaged = []
        for staged in self.unpublished(speaker_id):
            if (staged / TAKE_RECORD).exists():
                salvaged.append(read_record(staged / TAKE_RECORD, TakeRecord))
                self.publish(staged, salvaged[-1])
            elif not any((staged / name).exists() for name in _STREAM_FILES.values()):
                # The recorder stopped before its first frame.
                shutil.rmtree(staged)
        return salvaged

    def salvage_all(self) -> list[TakeRecord]:
        """Salvage the takes of every speaker whom no recorder has open."""
        salvaged = []
        for speaker_id in sorted({staged.parent.name for staged in self.unpublished()}):
            with suppress(AvirError), self.locked(speaker_id):  # Opening that speaker reports a fault.
                salvaged += self.salvage(speaker_id)
        return salvaged

    def _checksum_list(self, speaker_id: str) -> Path:
        return self.root / _CHECKSUMS / f"{speaker_id}.sha256"

    def _prompt_folder(self, speaker_id: str, lighting: str, prompt_id: str) -> Path:
        return self.root / "takes" / speaker_id / lighting / prompt_id
