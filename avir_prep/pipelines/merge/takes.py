"""Copy one speaker's takes into another corpus, each one whole and only once."""

import shutil
from collections import defaultdict
from pathlib import Path

from msgspec.structs import replace

from avir_prep.corpus.records import TakeRecord, read_record, write_record
from avir_prep.corpus.store import TAKE_RECORD, Store
from avir_prep.errors import AvirError
from avir_prep.runtime.checksums import Checksums, relative_name
from avir_prep.runtime.files import digest_of, file_digest, remove, sync


class Inventory:
    """The checksums of a corpus's takes, as they were when each was recorded."""

    def __init__(self, store: Store) -> None:
        self.store, self._sealed = store, defaultdict[str, Checksums](dict)
        for path, digest in store.checksums().items():
            folder, _, name = path.rpartition("/")
            self._sealed[folder][name] = digest

    def of(self, folder: Path) -> Checksums:
        """Give the checksum of each of a take's files, by name. Without any on record, they are computed."""
        return self._sealed.get(relative_name(self.store.root, folder)) or {
            path.name: file_digest(path) for path in folder.glob("[!.]*")
        }

    def identity(self, folder: Path) -> str:
        """Give a digest that is the same for a take and its copy, whose speaker and attempt may differ."""
        media = sorted((name, digest) for name, digest in self.of(folder).items() if name != TAKE_RECORD)
        return digest_of(folder.parts[-3:-1], media, _record_in(folder).started_at)


class Copier:
    """A copier brings takes to one speaker of `out`. The caller holds that speaker's lock."""

    def __init__(self, out: Inventory, speaker: str) -> None:
        self._out, self._speaker = out.store, speaker
        self._staged = out.store.staging(speaker) / "merging"
        self._out.salvage(speaker)
        remove(self._staged)  # What a killed merge left.
        self._unmatched: dict[str, list[Path]] = defaultdict(list)
        for folder in self._out.take_folders(speaker):
            self._unmatched[out.identity(folder)].append(folder)

    def find(self, source: Inventory, folder: Path) -> Path | None:
        """Give the copy that an earlier merge made of a take, if one did."""
        alike = self._unmatched[source.identity(folder)]
        return alike.pop(0) if alike else None

    def copy(self, source: Inventory, folder: Path) -> Path:
        """Copy a take, and give its new folder. AvirError is raised if it is not as it was recorded."""
        expected, take = source.of(folder), _record_in(folder)
        first = take.merged_from or source.store.id or digest_of(str(source.store.root.resolve()))
        take = replace(take, speaker=self._speaker, merged_from=first)
        while self._out.folder_of(take).exists():  # They said this prompt on both PCs.
            take = replace(take, attempt=take.attempt + 1)
        self._staged.mkdir(parents=True)
        try:
            for name, digest in expected.items():
                path = folder / name
                if not path.is_file() or self._bring(path) != digest:
                    raise AvirError(
                        f"{path} is missing, or not as it was recorded. Restore it from a backup."
                    )
        except (AvirError, OSError):
            remove(self._staged)
            raise
        write_record(self._staged / TAKE_RECORD, take)  # Last, since a salvage publishes whatever has one.
        self._out.publish(self._staged, take)
        return self._out.folder_of(take)

    def _bring(self, path: Path) -> str:
        """Give the digest of what arrived. The record is written afresh, so it is only checked."""
        if path.name == TAKE_RECORD:
            return file_digest(path)
        copy = self._staged / path.name
        shutil.copyfile(path, copy)
        sync(copy)
        return file_digest(copy)


def _record_in(folder: Path) -> TakeRecord:
    return read_record(folder / TAKE_RECORD, TakeRecord, typed=False)
