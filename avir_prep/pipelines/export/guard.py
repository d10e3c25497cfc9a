"""Tell an earlier export's own files from any that people or trainers have added, which must not be lost."""

import json
import os
from contextlib import suppress
from pathlib import Path

from avir_prep.errors import AvirError
from avir_prep.runtime.files import is_litter

_LIST = ".export-files.json"


def list_own_files(folder: Path) -> None:
    """Record the size and time of every file of a finished export."""
    (folder / _LIST).write_text(json.dumps(_stamps(folder)))


def refuse_foreign(folder: Path) -> None:
    """Raise AvirError unless every file in the folder is as an export left it."""
    own = {}
    with suppress(OSError, ValueError):
        own = json.loads((folder / _LIST).read_bytes())
    for name, stamp in _stamps(folder).items():
        if own.get(name) != stamp:
            raise AvirError(
                f"{folder} holds {name}, which may not be as an export wrote it, so it was left alone. "
                "Choose another --out, or delete that folder yourself."
            )


def _stamps(folder: Path) -> dict[str, list[int]]:
    stamps = {}
    for parent, folders, files in os.walk(folder):
        links = [name for name in folders if Path(parent, name).is_symlink()]
        for name in sorted(files + links):
            if name != _LIST and not is_litter(name):
                path = Path(parent, name)
                stat = path.lstat()
                stamps[path.relative_to(folder).as_posix()] = [stat.st_size, stat.st_mtime_ns]
    return stamps
