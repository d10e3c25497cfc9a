"""Find what to convert, and name each take's folder."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from avir_prep.corpus import CAPTURE_SUFFIXES, NO_CONSENT, Take
from avir_prep.corpus.store import TAKE_RECORD, corpus_around, is_recorded_corpus
from avir_prep.errors import AvirError
from avir_prep.runtime.files import loosely
from avir_prep.sources import read_corpus
from avir_prep.sources.listing import list_beside, list_files
from avir_prep.sources.sidecars import take_of_video


def find_takes(paths: Sequence[Path]) -> list[Take]:
    """List the takes in those files and folders. A take's id is its folder under --out."""
    takes: dict[str, Take] = {}
    for path in paths:
        found = list(_takes_in(path))
        if not found:
            raise AvirError(f"{path} holds no XEF files, no RealSense files and no recorded takes.")
        for take in found:
            first = takes.setdefault(loosely(take.id), take)
            if first.video.resolve() != take.video.resolve():
                raise AvirError(
                    f"{first.video} and {take.video} would both become {take.id}. "
                    "Name the folder above them instead, or rename one."
                )
    return list(takes.values())


def _takes_in(path: Path) -> Iterator[Take]:
    if path.is_file():
        if path.suffix.lower() not in CAPTURE_SUFFIXES:
            raise AvirError(
                f"{path} is not an XEF file, nor a RealSense's. Name .xef, .bag or .db3 files, or folders of "
                "them or of recorded takes."
            )
        listing = list_beside(path)
        yield take_of_video(listing, listing.videos[0], path.stem)
    elif is_recorded_corpus(path):
        yield from read_corpus(path).takes
    elif corpus := corpus_around(path):
        within = [take for take in read_corpus(corpus).takes if take.video.is_relative_to(path.resolve())]
        for take in within:
            # An attempt that is named outright is converted whatever its status.
            named = (path / TAKE_RECORD).exists() and take.rejection not in ("", NO_CONSENT)
            if named:
                yield replace(
                    take, id="-attempt-".join(take.source.removeprefix("takes/").rsplit("/", 1)), rejection=""
                )
            else:
                yield take
    else:
        listing = list_files(path)
        for file in listing.videos:
            if file.suffix in CAPTURE_SUFFIXES:
                yield take_of_video(listing, file, file.bare)
