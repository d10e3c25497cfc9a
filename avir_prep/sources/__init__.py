"""Find the takes of a corpus. Outside corpora are read where they lie, and never written to."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from avir_prep.corpus import Corpus
from avir_prep.corpus.decisions import Decisions, obeying
from avir_prep.corpus.store import MARKER, corpus_around, is_recorded_corpus
from avir_prep.errors import AvirError
from avir_prep.runtime.files import loosely
from avir_prep.runtime.wording import count
from avir_prep.sources.folders import read_folders
from avir_prep.sources.grid import read_grid
from avir_prep.sources.listing import Listing, list_files
from avir_prep.sources.recorded import choose_attempts, read_attempts
from avir_prep.sources.transcripts import apply_ctm
from avir_prep.sources.xm2vts import read_xm2vts


def read_corpus(
    root: Path, layout: str = "folders", pattern: str = "", decisions_file: Path | None = None
) -> Corpus:
    """The takes as reviewers have left them."""
    return decided(read_undecided(root, layout, pattern), Decisions(root, decisions_file))


def decided(corpus: Corpus, decisions: Decisions) -> Corpus:
    """The same takes in the same order."""
    takes, notes = corpus.takes, []
    if number := sum(any(decisions.of(take)) for take in takes):
        notes.append(f"{count(number, 'take')} had a reviewer's decision, from {decisions.path}.")
    if stray := decisions.naming_none_of(takes):
        notes.append(
            f"{decisions.path} names {count(len(stray), 'take')} that the source lacks, as {stray[0]}."
        )
    if corpus.is_recorded:
        takes = list(choose_attempts(takes, decisions))
    elif number:
        takes = [obeying(take, decisions.of(take)) for take in takes]
    return replace(corpus, takes=takes, notes=corpus.notes + notes)


def read_undecided(root: Path, layout: str, pattern: str) -> Corpus:
    if is_recorded_corpus(root):
        return read_attempts(root)
    if (whole := corpus_around(root)) and root.resolve().is_relative_to(whole / "takes"):
        raise AvirError(
            f"{root} is part of a recorded corpus, whose consent and reviews must hold. Name {whole}."
        )
    listing = list_files(root)
    if within := next(
        (f.path.parent for f in listing.files if f.path.name == MARKER and is_recorded_corpus(f.path.parent)),
        None,
    ):
        raise AvirError(
            f"{root} holds a recorded corpus, whose consent and reviews must hold. Name {within}, or move it."
        )
    readers: dict[str, Callable[[Listing], Corpus]] = {
        "folders": read_folders,
        "grid": read_grid,
        "xm2vts": lambda files: read_xm2vts(files, pattern),
    }
    corpus = readers[layout](listing)
    if not corpus.takes:
        raise AvirError(f"{root} holds no videos. Put them in one folder a speaker, as SPEAKER/NAME.mp4.")
    sidecars = {
        loosely(name)
        for name in (*(video.bare for video in listing.videos), *(take.id for take in corpus.takes))
    }
    for file in listing.files:
        if file.suffix == ".ctm" and len(file.relative.parts) == 1 and loosely(file.bare) not in sidecars:
            apply_ctm(corpus, file)
    corpus.notes += listing.notes({path for take in corpus.takes for path in take.files})
    return corpus
