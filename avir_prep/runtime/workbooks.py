"""Read Excel's workbooks."""

import csv
import io
import warnings
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time, timedelta
from pathlib import Path
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

from avir_protocols.text import LARGEST_TABLE_MB

_XML_A_TEXT_BYTE = 8


def sheets_as_csv(path: Path) -> Iterator[str]:
    """Yield the values of each sheet, with a line for each row. Raise ValueError with the cause and mend."""
    from openpyxl import load_workbook  # Slow to import.

    try:
        with ZipFile(path) as archive:
            unpacked = sum(
                member.file_size for member in archive.infolist() if member.filename.endswith(".xml")
            )
        if unpacked > _XML_A_TEXT_BYTE * LARGEST_TABLE_MB * 2**20:
            raise ValueError(f"it holds more than the limit of {LARGEST_TABLE_MB} MB of text")
        with warnings.catch_warnings(action="ignore"):  # About styles and the like, which play no part.
            workbook = load_workbook(path, read_only=True, data_only=True)
        with closing(workbook):
            for sheet in workbook.worksheets:
                sheet.reset_dimensions()  # Some programs state too few rows.
                text = io.StringIO()
                csv.writer(text, lineterminator="\n").writerows(map(_as_typed, row) for row in sheet.values)
                yield text.getvalue()
    except (BadZipFile, KeyError, ParseError) as error:
        raise ValueError(
            "it is not an Excel workbook, or has a password; save it again, or as CSV"
        ) from error


def _as_typed(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, timedelta):
        return str(value.total_seconds())
    return "" if value is None else " ".join(str(value).splitlines())
