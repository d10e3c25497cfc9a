"""A recorded corpus on disk. A take is written in a staging folder, renamed into place, and never changed."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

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
from avir_prep.files import is_vacant, sync_folder
from avir_protocols.names import check_id
from avir_protocols.script import Script

MARKER = "corpus.json"
TAKE_RECORD = "take.json"
_STREAM_FILES = {"rgb": "rgb.mkv", "ir": "ir.nut", "depth": "depth.nut", "audio": "audio.mka"}
_SKIPPED = "skipped"
_STAGING = ".staging"


def is_recorded_corpus(root: Path) -> bool:
    return (root / MARKER).is_file() and FORMAT.encode() in (root / MARKER).read_bytes()


def stream_path(take_folder: Path, stream: str) -> Path:
    return take_folder / _STREAM_FILES[stream]


class Store:
    def __init__(self, root: Path) -> None:
        if not is_recorded_corpus(root):
            raise AvirError(f"{root} is not a corpus that avir-collect recorded: it has no {MARKER}.")
        record = read_record(root / MARKER, CorpusRecord)
        if record.format_version > VERSION:
            raise AvirError(
                f"{root} is in format {record.format_version}, "
                f"and this AVIR reads up to {VERSION}. Upgrade AVIR."
            )
        self.root, self.simulated = root, record.simulated

    @classmethod
    def for_recording(cls, root: Path, *, simulated: bool) -> "Store":
        """Open the corpus, or start one in a new or empty folder."""
        if not is_recorded_corpus(root):
            if not is_vacant(root):
                raise AvirError(
                    f"{root} holds other files and is not an AVIR corpus. Name a new or empty folder."
                )
            write_record(root / MARKER, CorpusRecord(FORMAT, VERSION, simulated))
        store = cls(root)
        if store.simulated != simulated:
            kinds = ("simulated", "real") if store.simulated else ("real", "simulated")
            raise AvirError(
                f"{root} is for {kinds[0]} takes, so {kinds[1]} ones cannot join it. Name another folder."
            )
        return store

    def script(self) -> Script | None:
        """The script that was last recorded with."""
        path = self.root / "script.json"
        return read_record(path, Script) if path.exists() else None

    def keep_script(self, script: Script) -> None:
        if script != self.script():
            write_record(self.root / "script.json", script)

    def speaker_ids(self) -> list[str]:
        return sorted(path.stem for path in (self.root / "speakers").glob("[!.]*.json"))

    def speaker(self, speaker_id: str) -> Speaker:
        return read_record(self.root / "speakers" / f"{speaker_id}.json", Speaker)

    def enrol(self, speaker: Speaker) -> None:
        lock = self.lock(speaker.id)
        try:
            if not speaker.consent.given:
                raise AvirError("Consent must be recorded before any take.")
            if same := [name for name in self.speaker_ids() if name.lower() == speaker.id.lower()]:
                raise AvirError(f"{same[0]} is enrolled already. Resume that speaker, or choose another id.")
            write_record(self.root / "speakers" / f"{speaker.id}.json", speaker)
        finally:
            lock.release()

    def lock(self, speaker_id: str) -> BaseFileLock:
        """The right to record this speaker, until it is released or the process ends."""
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
        folders = (self.root / "takes").glob(f"{speaker_id}/*/*/[0-9]*")
        return sorted((f for f in folders if f.name.isdecimal()), key=lambda f: (f.parent, int(f.name)))

    def takes(self, speaker_id: str) -> Iterator[TakeRecord]:
        return (read_record(folder / TAKE_RECORD, TakeRecord) for folder in self.take_folders(speaker_id))

    def folder_of(self, take: TakeRecord) -> Path:
        return self._prompt_folder(take.speaker, take.lighting, take.prompt.id) / str(take.attempt)

    def skip(self, speaker_id: str, lighting: str, prompt_id: str) -> None:
        folder = self._prompt_folder(speaker_id, lighting, prompt_id)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _SKIPPED).touch()

    def skipped(self, speaker_id: str) -> set[tuple[str, str]]:
        """As lighting and prompt id."""
        marks = (self.root / "takes" / speaker_id).glob(f"*/*/{_SKIPPED}")
        return {(mark.parts[-3], mark.parts[-2]) for mark in marks}

    def stage(self, take: TakeRecord) -> Path:
        """Make all that `publish` needs now, so that it works on a full disk too."""
        self.folder_of(take).parent.mkdir(parents=True, exist_ok=True)
        staged = self.root / _STAGING / take.speaker / f"{take.lighting} {take.prompt.id} {take.attempt}"
        write_record(staged / TAKE_RECORD, take)
        return staged

    def publish(self, staged: Path, take: TakeRecord) -> None:
        target = self.folder_of(take)
        target.parent.mkdir(parents=True, exist_ok=True)
        sync_folder(staged)
        staged.rename(target)
        for folder in target.parents[:4]:
            sync_folder(folder)

    def unpublished(self, speaker_id: str = "*") -> list[Path]:
        return sorted(path for path in (self.root / _STAGING).glob(f"{speaker_id}/*") if path.is_dir())

    def salvage(self, speaker_id: str) -> list[TakeRecord]:
        """Publish what a stopped recorder left in staging. The caller holds the speaker's lock."""
        salvaged = []
        for staged in self.unpublished(speaker_id):
            if (staged / TAKE_RECORD).exists():
                salvaged.append(read_record(staged / TAKE_RECORD, TakeRecord))
                self.publish(staged, salvaged[-1])
            elif not any(
                (staged / name).exists() for name in _STREAM_FILES.values()
            ):  # Stopped before its first frame.
                shutil.rmtree(staged)
        return salvaged

    def salvage_all(self) -> list[TakeRecord]:
        """For every speaker whom no recorder has open."""
        salvaged = []
        for speaker_id in sorted({staged.parent.name for staged in self.unpublished()}):
            with suppress(AvirError):  # Opening that speaker reports it.
                lock = self.lock(speaker_id)
                try:
                    salvaged += self.salvage(speaker_id)
                finally:
                    lock.release()
        return salvaged

    def _prompt_folder(self, speaker_id: str, lighting: str, prompt_id: str) -> Path:
        return self.root / "takes" / speaker_id / lighting / prompt_id
