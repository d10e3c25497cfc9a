"""Load a shipped or user-written TOML file into a checked model."""

import tomllib
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from avir_protocols.errors import ProtocolError
from avir_protocols.text import read_text


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, defer_build=True)


Model = TypeVar("Model", bound=Strict)


def locate(name_or_path: str, shipped: Path) -> Path:
    """The shipped file of that name, or else the user's file at that path."""
    names = sorted(path.stem for path in shipped.glob("*.toml"))
    if name_or_path.lower() in names:
        return shipped / f"{name_or_path.lower()}.toml"
    if not Path(name_or_path).is_file():
        raise ProtocolError(f"{name_or_path!r} is neither a file nor one of: {', '.join(names)}.")
    return Path(name_or_path)


def load_toml(path: Path, model: type[Model]) -> Model:
    try:
        return model.model_validate({"name": path.stem} | tomllib.loads(read_text(path)))
    except ValidationError as error:
        faults = "".join(f"\n  {_describe(fault['loc'], fault['msg'])}" for fault in error.errors())
        raise ProtocolError(f"{path} needs mending:{faults}") from error
    except (OSError, ValueError) as error:
        raise ProtocolError(f"{path} cannot be read as TOML: {error}.") from error


def _describe(place: tuple[int | str, ...], message: str) -> str:
    message = message.removeprefix("Value error, ").replace(
        "Extra inputs are not permitted", "there is no such setting; check its spelling"
    )
    where = " ".join(f"number {part + 1}" if isinstance(part, int) else part for part in place)
    return f"{where}: {message}" if where else message
