"""Define what every file of a dataset agrees on."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from avir_prep.errors import AvirError
from avir_prep.runtime.files import safe_name

FORMAT = "avir-dataset"
VERSION = 2
"""The newest that can be read. A file that needs nothing of it is written as version 1."""

INDEX = "index.h5"
TABLES = "clips", "words", "segments", "splits"
RECORDS = "records"
SHARDS = "shards"
CLIP_TABLE = "clips.csv"
CONTACT_SHEET = "contact-sheet.jpg"


@dataclass(frozen=True)
class PixelFormat:
    """The size of a dataset's crops in pixels, and how they are stored."""

    width: int
    height: int
    grey: bool
    compressed: bool
    as_video: bool = False
    has_landmarks: bool = True

    @property
    def version(self) -> int:
        """The oldest format that can hold these."""
        return 2 if self.as_video or not self.has_landmarks else 1

    def frame(self, stream: str) -> tuple[tuple[int, ...], type]:
        """Give the shape and type of one frame of that stream."""
        size = self.height, self.width
        return (size, np.uint16) if stream == "ir" else (size if self.grey else (*size, 3), np.uint8)


@contextmanager
def create_file(path: Path, version: int = 1) -> Iterator[h5py.File]:
    """Yield a new HDF5 file that is marked as part of a dataset."""
    # Without a chunk cache a full disk fails the write itself, and not the closing of the file.
    file = h5py.File(path, "w", rdcc_nbytes=0, locking=False)
    try:
        file.attrs.update(format=FORMAT, format_version=version)
        yield file
        file.close()
    except RuntimeError as error:
        if number := re.search(r"errno = (\d+)", str(error)):  # How h5py reports a failed flush.
            raise OSError(int(number[1]), str(error)) from error
        raise
    finally:
        with suppress(OSError, RuntimeError):
            file.close()


def open_file(path: Path) -> h5py.File:
    """Open a file of a dataset for reading, or say why it cannot be."""
    try:
        file = h5py.File(path, "r", rdcc_nbytes=0)
    except FileNotFoundError as error:
        raise missing(path) from error
    except OSError as error:
        raise AvirError(f"{path} cannot be read ({error}). Restore it, or run build-splits again.") from error
    name, version = file.attrs.get("format"), file.attrs.get("format_version", 0)
    if name != FORMAT or version > VERSION:
        file.close()
        if name != FORMAT:
            raise ForeignFile(f"{path} is not part of an AVIR dataset.")
        raise ForeignFile(
            f"{path} is in format {version}, and this AVIR reads up to {VERSION}. Upgrade AVIR."
        )
    return file


def missing(path: Path) -> AvirError:
    """Make the error for a file of a dataset that is not there."""
    return AvirError(
        f"{path} is missing. If the dataset was rebuilt meanwhile, open it again; "
        "otherwise restore the file, or run build-splits again."
    )


class ForeignFile(AvirError):
    """A sound HDF5 file that this version must neither read nor replace."""


Columns = dict[str, tuple[type, Sequence[Any]]]
"""The columns of a table, each with its type and values."""


def read_tables(index: h5py.File) -> list[dict[str, Any]]:
    """Read the tables of clips, words, segments and splits, each as its columns by name."""
    return [
        {
            name: (column.asstr() if column.dtype.kind == "O" else column)[:]
            for name, column in index[table].items()
        }
        for table in TABLES
    ]


def write_tables(file: h5py.File, tables: dict[str, Columns]) -> None:
    """Write each table as a group, with an array for each column."""
    for table, columns in tables.items():
        group = file.create_group(table, track_order=True)
        for name, (kind, values) in columns.items():
            stored = h5py.string_dtype() if kind is str else kind
            group.create_dataset(name, data=np.array(values, stored), dtype=stored)


def calibration_name(rig_id: str) -> str:
    """Name the file of a rig's calibration. A dataset of one rig does not name it."""
    return f"calibration-{safe_name(rig_id)}.json" if rig_id else "calibration.json"


def own_splits_file(dataset: Path, unit: str) -> Path:
    """Name the file in which a dataset keeps its splits, which are by speaker or by clip."""
    return dataset / f"splits-by-{unit}.csv"
