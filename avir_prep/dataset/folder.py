"""Hold a dataset's folder for a build. The old dataset stays whole until the new index replaces it."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from avir_prep.corpus import WORK_FOLDER
from avir_prep.dataset.format import INDEX, SHARDS, ForeignFile, open_file
from avir_prep.dataset.shard import StoredClip, read_contents
from avir_prep.errors import AvirError
from avir_prep.runtime.checksums import DATASET_LIST, append_checksums, read_checksums, relative_name
from avir_prep.runtime.files import (
    digest_of,
    digests_of,
    is_vacant,
    remove,
    remove_partial_files,
    speaker_stem,
)
from avir_prep.runtime.progress import Stage

_SHARD_NAME = re.compile(r"speaker-[\w-]*-[0-9a-f]{24}\.h5")


class DatasetFolder:
    """The shards in a dataset's folder."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._staging = path / WORK_FOLDER / "staging"
        self.digests: dict[Path, str] = {}
        """The checksums of the shards that are known to be sound."""
        self.damaged: list[Path] = []
        self._unpublished_list = self._staging / "shards.sha256"
        self._listed: dict[Path, str] = {}

    def new_shard_path(self, speaker: str, keys: Iterable[str]) -> Path:
        """Name a shard after its contents. It never takes a name that the published index may use."""
        digest = digest_of(sorted(keys))
        while True:
            path = self.path / SHARDS / f"{speaker_stem(speaker)}-{digest}.h5"
            if not (path.exists() or path in self._listed):
                return path
            digest = digest_of(digest)

    def is_started(self) -> bool:
        """Tell whether any build has written here."""
        return (self.path / INDEX).exists() or (self.path / WORK_FOLDER).is_dir()

    def seal(self, shard: Path, digest: str) -> None:
        """Note a new shard's checksum, if it has one, so that the shard outlives an interruption."""
        if digest:
            self.digests[shard] = digest
            append_checksums(self._unpublished_list, {relative_name(self.path, shard): digest})

    def listed_checksums(self) -> dict[Path, str]:
        """Give the checksums that the files had when they were written."""
        listed: dict[Path, str] = {}
        for checksum_list in self.path / DATASET_LIST, self._unpublished_list:
            with suppress(OSError, AvirError):
                listed |= {self.path / name: own for name, own in read_checksums(checksum_list).items()}
        return listed

    def stored(self, progress: Stage) -> dict[Path, list[StoredClip]]:
        """List the clips in every sound shard, those of an interrupted build included.

        Each shard is read whole, and is passed over unless it matches the checksum that it was born with.
        """
        self._listed = self.listed_checksums()
        shards = [path for path in self._shards() if path in self._listed]
        for path, digest in zip(shards, progress.counted(digests_of(shards), len(shards)), strict=True):
            if digest == self._listed[path]:
                self.digests[path] = self._listed[path]
            else:
                self.damaged.append(path)
        contents = {}
        for path in self.digests:
            with suppress(AvirError, OSError, KeyError, msgspec.DecodeError):  # Another version's, perhaps.
                contents[path] = read_contents(path)
        return contents

    def discard_all_but(self, shards: set[Path], *, strict: bool = False) -> None:
        """Delete every shard but those, and all that an unfinished build left.

        A reader on Windows may hold one open. Unless `strict`, it is left for the next build to delete.
        """
        for path in *(set(self._shards()) - shards), self._staging:
            try:
                remove(path)
            except PermissionError:
                if strict:
                    raise

    def discard_speaker(self, speaker: str) -> None:
        """Delete a speaker's shards, and all that an unfinished build left, which may be theirs."""
        remove(self._staging)
        for path in self._shards():
            if path.stem.rpartition("-")[0] == speaker_stem(speaker):
                path.unlink()

    def _shards(self) -> list[Path]:
        return sorted(path for path in (self.path / SHARDS).glob("*.h5") if _SHARD_NAME.fullmatch(path.name))

    def _discard_partial_files(self) -> None:
        for folder in (self.path, self.path / SHARDS, self._staging):
            remove_partial_files(folder)


@contextmanager
def claim_folder(path: Path) -> Iterator[DatasetFolder]:
    """Lock a dataset's folder, or start one. A folder that holds anything else is refused."""
    _refuse_foreign(path)
    (path / WORK_FOLDER).mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(path / WORK_FOLDER / "lock").acquire(blocking=False)
    except Timeout as error:
        raise AvirError(
            f"Another build is writing to {path}. Wait for it, or choose another --out."
        ) from error
    folder = DatasetFolder(path)
    with held:
        folder._discard_partial_files()
        try:
            yield folder
        finally:
            folder._discard_partial_files()


def _refuse_foreign(path: Path) -> None:
    if not path.exists():
        return
    if not path.is_dir():
        raise AvirError(f"{path} is a file. Give --out a new or empty folder.")
    try:
        open_file(path / INDEX).close()
    except ForeignFile:
        raise
    except AvirError:
        if not (is_vacant(path) or (path / WORK_FOLDER).is_dir()):
            raise AvirError(
                f"{path} holds other files and is not an AVIR dataset, so it was left alone. "
                "Give --out a new or empty folder."
            ) from None
