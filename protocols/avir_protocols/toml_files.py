"""Load a shipped or user-written TOML file into a checked model."""

import re
import tomllib
from pathlib import Path
from typing import TypeVar

import msgspec

from avir_protocols.errors import ProtocolError
from avir_protocols.text import read_text

_WORDINGS = {
    "Object contains unknown field (.*)": r"there is no setting \1; check its spelling",
    "Object missing required field (.*)": r"\1 is missing; add it",
    "Invalid enum value (.*)": r"\1 is not one of the choices; check its spelling",
    "Expected `str.*, got .*": "put quotes around the text",
    "Expected `array`, got .*": "write a list, in square brackets",
}


class Strict(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A strict record is frozen, and refuses fields that it does not know."""


Model = TypeVar("Model", bound=Strict)


def locate(name_or_path: str, shipped: Path) -> Path:
    """Find the shipped file of that name, or else the user's file at that path."""
    names = sorted(path.stem for path in shipped.glob("*.toml"))
    if name_or_path.lower() in names:
        return shipped / f"{name_or_path.lower()}.toml"
    if not Path(name_or_path).is_file():
        raise ProtocolError(f"{name_or_path!r} is neither a file nor one of: {', '.join(names)}.")
    return Path(name_or_path)


def load_toml(path: Path, model: type[Model], defaults: dict[str, object] | None = None) -> Model:
    """Read a TOML file as `model`, or raise ProtocolError.

    Without `defaults`, the model is named after the file unless the file names it.
    """
    try:
        settings = (defaults or {"name": path.stem}) | tomllib.loads(read_text(path))
        return msgspec.convert(settings, model, strict=False)
    except msgspec.ValidationError as error:
        raise ProtocolError(f"{path}: {_describe(str(error))}") from error
    except (OSError, ValueError) as error:
        raise ProtocolError(f"{path} cannot be read as TOML: {error}.") from error


def _describe(fault: str) -> str:
    """Put msgspec's message in the words of someone who edits TOML."""
    message, _, place = fault.replace("`key` in ", "").partition(" - at `$.")
    for pattern, wording in _WORDINGS.items():
        message = re.sub(pattern, wording, message)
    place = re.sub(r"\[(\d+)\]", lambda match: f" number {int(match[1]) + 1}", place.rstrip("`"))
    place = place.replace("[...]", "").replace(".", ", ")
    return f"in {place}: {message}." if place else f"{message}."
