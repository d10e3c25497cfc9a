"""Find the takes of a corpus. Outside corpora are read where they lie, and never written to."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path, PurePosixPath

from avir_prep.corpus import UNKNOWN_SPEAKER, Corpus, Take
from avir_prep.corpus.decisions import Decisions, obeying
from avir_prep.corpus.store import MARKER, corpus_around, is_recorded_corpus
from avir_prep.errors import AvirError
from avir_prep.runtime.files import loosely, printable
from avir_prep.sources.converted import as_their_corpora_have_them
from avir_prep.sources.folders import read_folders
from avir_prep.sources.grid import read_grid
from avir_prep.sources.listing import File, Listing, list_files
from avir_prep.sources.recorded import choose_attempts, read_attempts
from avir_prep.sources.sidecars import with_sidecars
from avir_prep.sources.transcripts import apply_ctm
from avir_prep.sources.xm2vts import read_xm2vts


def read_corpus(
    root: Path, layout: str = "folders", pattern: str = "", decisions_file: Path | None = None
) -> Corpus:
    """Find the takes under `root`, as reviewers have left them."""
    return decided(read_undecided(root, layout, pattern), Decisions(root, decisions_file))


def read_video(path: Path) -> Take:
    """Make the take of one video, with any text and word times in the files that share its name."""
    alike = (own for own in path.parent.iterdir() if loosely(own.stem) == loosely(path.stem))
    listing = Listing(path.parent, [File(own, PurePosixPath(printable(own.name))) for own in alike])
    name, source = printable(path.stem), printable(path.name)
    if path.suffix.lower() == ".xef":
        return with_sidecars(Take.of_xef(name, source, UNKNOWN_SPEAKER, path), listing, name)
    return with_sidecars(Take(name, source, UNKNOWN_SPEAKER, rgb=path, audio=path), listing, name)


def decided(corpus: Corpus, decisions: Decisions) -> Corpus:
    """Apply reviewers' decisions. The takes keep their order."""
    notes = decisions.match(corpus.takes)
    if corpus.is_recorded:
        takes = list(choose_attempts(corpus.takes, decisions))
    else:
        takes = [obeying(take, decisions.of(take)) if take.may_be_accepted else take for take in corpus.takes]
    return replace(corpus, takes=takes, notes=corpus.notes + notes)


def read_undecided(root: Path, layout: str, pattern: str) -> Corpus:
    """Find the takes under `root`, before any decision about them is applied."""
    if is_recorded_corpus(root):
        return read_attempts(root)
    if (whole := corpus_around(root)) and root.resolve().is_relative_to(whole / "takes"):
        raise AvirError(
            f"{root} is part of a recorded corpus, whose consent and reviews must hold. Name {whole}."
        )
    listing = list_files(root)
    for file in listing.files:
        if file.path.name == MARKER and is_recorded_corpus(file.path.parent):
            raise AvirError(
                f"{root} holds a recorded corpus, whose consent and reviews must hold. "
                f"Name {file.path.parent}, or move it."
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
    corpus.takes = [_with_sitting(take) for take in as_their_corpora_have_them(corpus.takes, listing)]
    corpus.notes += listing.notes({path for take in corpus.takes for path in take.files})
    return corpus


def _with_sitting(take: Take) -> Take:
    """A speaker's videos in one folder are taken to be one sitting."""
    folder = PurePosixPath(take.source).parent
    return take if take.speaker == UNKNOWN_SPEAKER else replace(take, sitting=str(folder))
