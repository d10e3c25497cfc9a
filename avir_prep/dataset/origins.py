"""Trace a dataset back to its source: to check its speakers' consent, or to build another like it."""

import os
import shlex
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from avir_prep.corpus import Origin, consent, ledger
from avir_prep.dataset.clip import Clip
from avir_prep.dataset.format import own_splits_file
from avir_prep.dataset.reader import Dataset
from avir_prep.errors import AvirError


def origins_of_dataset(dataset: Dataset) -> list[Origin]:
    """List the sources that the ledger knows, and by its id any other corpus that the clips came from."""
    known = ledger.find("dataset", dataset.path)
    origins = known.origins if known else []
    unknown = {record.corpus_id for record in dataset.records} - {"", *(own.corpus_id for own in origins)}
    return [*origins, *(Origin(ledger.NOWHERE, corpus_id) for corpus_id in sorted(unknown))]


def consenting_people(dataset: Dataset, clips: Iterable[Clip]) -> set[str]:
    """Give the digests of those clips' speakers. Raises AvirError if any has taken back their consent."""
    speakers = {
        (clip.record.corpus_id, clip.record.person): clip.speaker for clip in clips if clip.record.person
    }
    for origin in origins_of_dataset(dataset) if speakers else ():
        refusing = consent.people_without_consent([origin])
        names = {
            name
            for (own, person), name in speakers.items()
            if person in refusing and own in ("", origin.corpus_id)
        }
        if names:
            raise AvirError(
                f"{dataset.path} holds {', '.join(sorted(names))}, whose consent is no longer on record. "
                f"Build it again, or run avir-prep withdraw on its corpus with --moved {dataset.path}"
            )
    return {person for _, person in speakers}


def as_arguments(options: Mapping[str, Any]) -> Iterator[str]:
    """Write options, named as in Python, as a command's arguments. Paths are made absolute."""
    for name, value in options.items():
        for one in value if isinstance(value, list) else [value]:
            if one is not None and one is not False:
                yield f"--{name.replace('_', '-')}"
                if one is not True:
                    yield str(one.resolve() if isinstance(one, Path) else one)


def rebuild_command(dataset: Path, provenance: dict[str, Any], crop: str, fps: float) -> str:
    """Give the command that builds the same splits with another crop and rate, beside the dataset."""
    known, unit = ledger.find("dataset", dataset), provenance["split_by"]
    own = (
        [known.origins[0].path, *known.arguments]
        if known
        else ["SOURCE", "--protocol", provenance["protocol"]["name"]]
    )
    options = {
        "split_by": unit,
        "splits": own_splits_file(dataset, unit),
        "crop": crop,
        "fps": f"{fps:g}",
        "out": dataset.with_name(f"{dataset.name}-{crop}"),
    }
    command = ["avir-prep", "build-splits", *own, *as_arguments(options)]
    return subprocess.list2cmdline(command) if os.name == "nt" else shlex.join(command)
