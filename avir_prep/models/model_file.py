"""Models and checkpoints are safetensors files, which hold numbers and text but no code."""

from pathlib import Path
from typing import TypeVar

import msgspec
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from avir_prep.errors import AvirError
from avir_prep.runtime.files import atomic_write

_KEY = "avir-baseline-1"

About = TypeVar("About", bound=msgspec.Struct)


def write_tensors(path: Path, tensors: dict[str, Tensor], about: msgspec.Struct) -> None:
    """Write tensors and a record about them to one file, atomically."""
    plain = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
    with atomic_write(path) as partial:
        partial.write_bytes(save(plain, {_KEY: msgspec.json.encode(about).decode()}))


def read_tensors(path: Path, kind: type[About]) -> tuple[dict[str, Tensor], About]:
    """Read a file's tensors and its record of that kind. Raise AvirError for any other file."""
    try:
        with safe_open(path, "pt") as file:
            about = msgspec.json.decode((file.metadata() or {})[_KEY], type=kind)
            return {name: file.get_tensor(name).clone() for name in file.keys()}, about  # noqa: SIM118
    except FileNotFoundError as error:
        raise AvirError(f"There is no model {path}. Train one with avir-prep baseline train.") from error
    except (SafetensorError, KeyError, msgspec.DecodeError) as error:
        raise AvirError(f"{path} is not a model from avir-prep baseline train, or is damaged.") from error
