"""Read a recording script from any of its forms: a shipped name, TOML, plain lines or a spreadsheet."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from avir_prep.errors import AvirError, OptionError
from avir_prep.runtime.files import one_line
from avir_prep.runtime.tables import Table, read_table
from avir_protocols.languages import language_code
from avir_protocols.script import Field, PromptSet, Script, Wording, load_script
from avir_protocols.text import read_text
from avir_protocols.toml_files import load_toml
from avir_protocols.words import unaccented

_TABLE_SUFFIXES = ".csv", ".tsv", ".xlsx"
_TEXT_COLUMNS = "text", "prompt", "sentence", "show"


def read_script(name_or_path: str) -> Script:
    """Load a script. Raise AvirError with the line and the mend."""
    path = Path(name_or_path)
    if not path.is_file():
        return load_script(name_or_path)
    if ".toml" in path.name.lower():
        if not (named := _prompts_file(path)):
            return load_script(name_or_path)
        prompts = read_script(str(path.parent / named))
        sets = msgspec.to_builtins(prompts.sets)
        return load_toml(path, Script, {"name": path.stem, "sets": sets, "language": prompts.language})
    if found := _table_in(path):
        return _of_table(*found)
    return load_script(name_or_path)


def _prompts_file(path: Path) -> str:
    with suppress(OSError, ValueError):  # Loading the script reports it.
        settings = tomllib.loads(read_text(path))
        named = str(settings.get("prompts_file", ""))
        if named and ("sets" in settings or ".toml" in named.lower()):
            raise AvirError(
                f"{path}: give either sets, or a prompts_file that is a spreadsheet or plain text."
            )
        return named
    return ""


def _table_in(path: Path) -> tuple[Table, str] | None:
    """Give the table and its column of prompts. A text file is one only if it has such a header."""
    if not (path.suffix.lower() in _TABLE_SUFFIXES or _has_header(path)):
        return None
    table = read_table(path, ["|".join(_TEXT_COLUMNS)])
    named = [column for column in _TEXT_COLUMNS if column in table.columns]
    if len(named) > 1 and "text" not in named:
        raise AvirError(f"{path} has the columns {' and '.join(named)}. Call the one to be read aloud text.")
    return table, named[0]


def _has_header(path: Path) -> bool:
    with suppress(OSError, ValueError):
        for line in read_text(path).splitlines()[:10]:
            cells = {cell.strip(' "') for cell in re.split(r"[,;\t|]", line.lower())}
            if cells.intersection(_TEXT_COLUMNS) and cells.intersection(("id", "set", "say", "note")):
                return True
    return False


def _of_table(table: Table, text_column: str) -> Script:
    sets: dict[str, list[str | Wording]] = defaultdict(list)
    languages, spellings, name = set(), dict[str, str](), "prompt"
    for line, row in table.rows.items():
        cells = {name: one_line(cell) for name, cell in row.items() if name and cell}
        try:
            if language := cells.pop("language", ""):
                languages.add(language_code(language))
            name = _as_id(cells.pop("set", "")) or name  # A merged cell names only the first of its rows.
            wording = Wording(
                cells.pop(text_column, ""), cells.pop("say", ""), _as_id(cells.pop("id", "")), cells
            )
        except ValueError as error:
            raise table.error(line, f"{error}.") from error
        sets[spellings.setdefault(name.lower(), name)].append(wording)
    try:
        if len(languages) > 1:
            raise ValueError("its prompts are in several languages; give each its own script")
        own = [PromptSet(name, prompts) for name, prompts in (sets or {"prompt": []}).items()]
        return Script(table.path.stem, own, language=min(languages, default=""))
    except ValueError as error:
        raise AvirError(f"{table.path}: {error}.") from error


def _as_id(typed: str) -> str:
    """An id names a folder, so "Sätze 1" becomes Satze-1. What has other letters is left to be refused."""
    return re.sub(r"[\W_]*[^\w-][\W_]*", "-", unaccented(typed).replace("ß", "ss")).strip("-")


def adjusted(
    script: Script, language: str | None = None, shuffle_seed: int | None = None, fields: Sequence[str] = ()
) -> Script:
    """Give a script with the settings of a command line. A field is typed as NAME or NAME=ONE,OTHER."""
    try:
        typed = (field.partition("=") for field in fields)
        own = [
            Field(one_line(name), list(filter(None, map(one_line, re.split("[,|]", choices)))))
            for name, _, choices in typed
        ]
        changes = {
            "language": language_code(language) if language else script.language,
            "shuffle_seed": script.shuffle_seed if shuffle_seed is None else shuffle_seed,
            "fields": own or script.fields,
        }
        return msgspec.convert(msgspec.to_builtins(msgspec.structs.asdict(script) | changes), Script)
    except (ValueError, msgspec.ValidationError) as error:
        raise OptionError(f"In the script's settings, {error}.") from error
