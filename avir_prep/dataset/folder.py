"""A dataset's folder while a build owns it. The old dataset stays whole until the new index replaces it."""

import re
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from avir_prep.corpus import WORK_FOLDER
from avir_prep.dataset.format import INDEX, SHARDS, ForeignFile, open_file
from avir_prep.dataset.shard import StoredClip, read_contents
from avir_prep.errors import AvirError
from avir_prep.runtime.files import PARTIAL_NAME, digest_of, is_vacant, safe_name

_SHARD_NAME = re.compile(r"speaker-[\w-]*-[0-9a-f]{24}\.h5")


class DatasetFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.staging = path / WORK_FOLDER / "staging"

    def shard_path(self, speaker: str, keys: Iterable[str]) -> Path:
        """Named after its contents, so that a new shard never takes the name of one in use."""
        return self.path / SHARDS / f"speaker-{safe_name(speaker)}-{digest_of(sorted(keys))}.h5"

    def staged_path(self, key: str) -> Path:
        return self.staging / f"{key}.h5"

    def stored(self) -> dict[Path, list[StoredClip]]:
        """The clips in every sound file, those of an interrupted build included."""
        # Staged clips are not synced to disk, so those from before a restart may have holes.
        started = time.time() - time.monotonic()
        staged = [path for path in self.staging.glob("*.h5") if path.stat().st_mtime > started]
        contents = {}
        for path in staged + self._shards():
            with suppress(AvirError, OSError, KeyError):
                contents[path] = read_contents(path)
        return contents

    def discard_all_but(self, shards: set[Path]) -> None:
        shutil.rmtree(self.staging, ignore_errors=True)
        for path in set(self._shards()) - shards:
            with suppress(PermissionError):  # A reader on Windows holds it. The next build will try again.
                path.unlink()

    def discard_speaker(self, speaker: str) -> None:
        """Staged clips do not say whose they are, so they all go."""
        if self.staging.exists():
            shutil.rmtree(self.staging)
        for path in self._shards():
            if path.stem.rpartition("-")[0] == f"speaker-{safe_name(speaker)}":
                path.unlink()

    def _shards(self) -> list[Path]:
        return sorted(path for path in (self.path / SHARDS).glob("*.h5") if _SHARD_NAME.fullmatch(path.name))

    def _discard_partial_files(self) -> None:
        for folder in (self.path, self.path / SHARDS, self.staging):
            for path in folder.glob(".*"):
                if PARTIAL_NAME.fullmatch(path.name):
                    path.unlink(missing_ok=True)


@contextmanager
def claim_folder(path: Path) -> Iterator[DatasetFolder]:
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
