"""Remember where each dataset came from. This is kept in the user's cache, since a dataset holds no paths."""

import json
import os
import shlex
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

from avir_landmarks.model_file import user_cache
from avir_prep.files import digest_of, published


def remember(dataset: Path, source: Path, options: dict[str, Any]) -> None:
    """`options` are those of build-splits that a similar dataset would need too."""
    arguments = [str(source.resolve())]
    for name, value in options.items():
        for one in value if isinstance(value, tuple) else [value]:
            if one is not None and one is not False:
                arguments += (
                    [name] if one is True else [name, str(one.resolve() if isinstance(one, Path) else one)]
                )
    with suppress(OSError), published(_record(dataset), durable=False) as partial:
        partial.write_text(json.dumps({"dataset": str(dataset.resolve()), "arguments": arguments}))


def rebuild_command(dataset: Path, provenance: dict[str, Any], crop: str, fps: float) -> str:
    """The command that builds the same splits with another crop and rate, beside the dataset."""
    arguments = ["SOURCE", "--protocol", provenance["protocol"]["name"]]
    with suppress(OSError, ValueError):
        arguments = json.loads(_record(dataset).read_bytes())["arguments"]
    unit = provenance["split_by"]
    command = [
        "avir-prep",
        "build-splits",
        *arguments,
        "--split-by",
        unit,
        "--splits",
        str(dataset / f"splits-by-{unit}.csv"),
    ]
    command += [
        "--crop",
        crop,
        "--fps",
        f"{fps:g}",
        "--out",
        str(dataset.with_name(f"{dataset.name}-{crop}")),
    ]
    return subprocess.list2cmdline(command) if os.name == "nt" else shlex.join(command)


def _record(dataset: Path) -> Path:
    return user_cache() / "datasets" / f"{digest_of(os.fsencode(dataset.resolve()))}.json"
