"""Read and write the tables that people open, edit and save in a spreadsheet. A workbook is only read."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from textwrap import shorten

from avir_prep.errors import AvirError
from avir_prep.runtime.files import atomic_write
from avir_prep.runtime.workbooks import sheets_as_csv
from avir_protocols.names import column_name
from avir_protocols.text import LARGEST_TABLE_MB, read_text

_DELIMITERS = ",;\t|"
_HEADER_WITHIN_ROWS = 30
# A spreadsheet runs a cell that starts like this as a formula, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


@dataclass(frozen=True)
class Table:
    """A table is a CSV file as it was read, with its own text and separator."""

    path: Path
    text: str
    delimiter: str
    columns: list[str]
    rows: dict[int, dict[str, str]]
    """This maps each row's line number to its cells, by column."""

    def error(self, line: int, fault: str) -> AvirError:
        """Make an error that names the file and the line."""
        return AvirError(f"{self.path}, line {line}: {fault}")

    def append(self, rows: Iterable[dict[str, str]]) -> None:
        """Add rows to the file, keeping the user's own lines, columns and separator."""
        added = _format(([row.get(column, "") for column in self.columns] for row in rows), self.delimiter)
        _write(self.path, self.text.rstrip("\r\n") + "\n" + added)

    def remove(self, unwanted: Callable[[dict[str, str]], bool]) -> None:
        """Write the file again without those rows, if it has any."""
        kept = [list(row.values()) for row in self.rows.values() if not unwanted(row)]
        if len(kept) < len(self.rows):
            _write(self.path, _format([list(dict.fromkeys(self.columns)), *kept], self.delimiter))


def is_workbook(path: Path) -> bool:
    """Tell whether the file is named as Excel's own."""
    return path.suffix.lower() == ".xlsx"


def read_table(path: Path, required: Sequence[str]) -> Table:
    """Read the table under the first row that names the required columns, in any case and order.

    A required name may be several, as "text|prompt", of which one will do.
    """
    text = ""
    try:
        for text in sheets_as_csv(path) if is_workbook(path) else [read_text(path, LARGEST_TABLE_MB)]:
            for delimiter in _DELIMITERS:
                if found := _find_header(text, delimiter, required):
                    header_line, columns = found
                    if len(columns) == 1 and not is_workbook(path):  # Then its commas need no quotes.
                        delimiter = min(_DELIMITERS, key=text.count)
                    table = Table(path, text, delimiter, columns, {})
                    _read_rows(table, header_line)
                    return table
    except (OSError, ValueError) as error:
        raise AvirError(f"{path} cannot be read: {error}.") from error
    *others, last = (names.partition("|")[0] for names in required)
    names = f"columns {', '.join(others)} and {last}" if others else f"column {last}"
    raise AvirError(f"{path} has no row that names the {names}. {_header_advice(text)}")


def _header_advice(text: str) -> str:
    first = next((line.strip() for line in text.splitlines() if line.strip(f"{_DELIMITERS} ")), "")
    if not first:
        return "It is empty."
    return f"It starts with {shorten(first, 80)!r}: rename a column there, or add a header above it."


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a CSV file atomically, with text that looks like a formula made safe for a spreadsheet."""
    _write(path, _format([columns, *rows], ","))


def _find_header(text: str, delimiter: str, required: Sequence[str]) -> tuple[int, list[str]] | None:
    """Give the header's last line and its columns. Each line is tried afresh, since a title is not CSV."""
    lines = list(islice(io.StringIO(text, newline=None), _HEADER_WITHIN_ROWS))
    for start in range(len(lines)):
        reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
        with suppress(csv.Error):
            columns = [column_name(cell) for cell in next(reader)]
            if all(set(names.split("|")) & set(columns) for names in required):
                return start + reader.line_num, columns
    return None


def _read_rows(table: Table, header_line: int) -> None:
    if twice := [name for name in table.columns if name and table.columns.count(name) > 1]:
        raise table.error(header_line, f"two columns are called {twice[0]!r}. Rename one.")
    lines = io.StringIO(table.text, newline=None).readlines()[header_line:]
    reader = csv.reader(lines, delimiter=table.delimiter, skipinitialspace=True, strict=True)
    line = header_line + 1
    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            if any(cells[len(table.columns) :]):
                raise table.error(
                    line, f"more cells than the header has. Put quotes around text with {table.delimiter!r}."
                )
            if any(cells) and (len(table.columns) == 1 or list(map(column_name, cells)) != table.columns):
                cells = [cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell for cell in cells]
                cells += [""] * len(table.columns)
                table.rows[line] = dict(zip(table.columns, cells, strict=False))
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        raise table.error(line, f"a quoted cell does not end properly ({error}). Mend its quotes.") from error


def _format(rows: Iterable[Sequence[object]], delimiter: str) -> str:
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter).writerows(
        [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row]
        for row in rows
    )
    return buffer.getvalue()


def _write(path: Path, text: str) -> None:
    if is_workbook(path):
        raise AvirError(f"{path} is a workbook, which AVIR does not change. Save it as CSV, and name that.")
    with atomic_write(path) as partial:
        partial.write_bytes(text.encode())
