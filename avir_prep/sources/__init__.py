"""Find the takes of a corpus. Outside corpora are read where they lie, and never written to."""

from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path

from avir_prep.corpus import UNKNOWN_SPEAKER, Corpus, Take
from avir_prep.corpus.decision import obeying
from avir_prep.corpus.decisions import Decisions
from avir_prep.corpus.store import MARKER, is_recorded_corpus, refuse_part_of_corpus
from avir_prep.errors import AvirError
from avir_prep.runtime.files import loosely
from avir_prep.sources.converted import as_their_corpora_have_them
from avir_prep.sources.folders import read_folders
from avir_prep.sources.grid import read_grid
from avir_prep.sources.languages import with_languages
from avir_prep.sources.listing import Listing, list_beside, list_files
from avir_prep.sources.lrs import read_lrs2, read_lrs3
from avir_prep.sources.lrw import read_lrw
from avir_prep.sources.recorded import choose_attempts, read_attempts
from avir_prep.sources.sidecars import take_of_video, with_sidecars
from avir_prep.sources.transcripts import apply_ctm, find_transcripts
from avir_prep.sources.xm2vts import read_xm2vts
from avir_protocols.protocol import Protocol

# A layout's reader gives takes with the protocol's language, unless their own files name another.
_READERS: dict[str, Callable[[Listing, Protocol], Corpus]] = {
    "folders": read_folders,
    "grid": read_grid,
    "xm2vts": read_xm2vts,
    "lrs2": read_lrs2,
    "lrs3": read_lrs3,
    "lrw": read_lrw,
}
_FOLDERS = Protocol("folders")


def read_corpus(root: Path, protocol: Protocol = _FOLDERS) -> Corpus:
    """Find the takes under `root`, as reviewers have left them."""
    return decided(read_undecided(root, protocol), Decisions(root))


def read_video(path: Path) -> Take:
    """Make the take of one whole video, with any sound, text and word times in files that share its name."""
    listing = list_beside(path)
    (video,) = listing.videos
    take = take_of_video(listing, video, video.bare)
    return with_languages(Corpus([with_sidecars(take, listing, video.bare)])).takes[0]


def decided(corpus: Corpus, decisions: Decisions) -> Corpus:
    """Apply reviewers' decisions. The takes keep their order."""
    notes = decisions.match(corpus.takes)
    if corpus.is_recorded:
        takes = list(choose_attempts(corpus.takes, decisions))
    else:
        takes = [obeying(take, decisions.of(take)) if take.may_be_accepted else take for take in corpus.takes]
    return replace(corpus, takes=takes, notes=corpus.notes + notes)


def read_undecided(root: Path, protocol: Protocol, added_words: Collection[str] = ()) -> Corpus:
    """Find the takes in a folder or one video, before any decision about them is applied.

    `added_words` are the user's own for the English aligner, and so are no sign of another language.
    """
    if is_recorded_corpus(root):
        return with_languages(read_attempts(root, protocol.language, added_words))
    refuse_part_of_corpus(root)
    listing = list_beside(root) if root.is_file() else list_files(root)
    for file in listing.named(MARKER):
        if is_recorded_corpus(file.path.parent) and not listing.is_one_video:
            raise AvirError(
                f"{root} holds a recorded corpus, whose consent and reviews must hold. "
                f"Name {file.path.parent}, or move it."
            )
    corpus = _READERS[protocol.layout](listing, protocol)
    if not corpus.takes:
        raise AvirError(f"{root} holds no videos. Put them in one folder a speaker, as SPEAKER/NAME.mp4.")
    if protocol.layout != "folders" and (table := find_transcripts(listing, [])):
        corpus.notes.append(f"{table.source} was not read. To use it, pass --protocol folders.")
    _apply_shared_ctms(corpus, listing)
    corpus.takes = [_with_sitting(take) for take in as_their_corpora_have_them(corpus.takes, listing)]
    corpus.notes += listing.notes(corpus.takes)
    return with_languages(corpus, added_words)


def _apply_shared_ctms(corpus: Corpus, listing: Listing) -> None:
    """A CTM file at the top is about many videos, unless it shares the name of one."""
    ctms = [file for file in listing.files if file.suffix == ".ctm" and "/" not in file.source]
    if ctms and not listing.is_one_video:
        names = (*(video.bare for video in listing.videos), *(take.id for take in corpus.takes))
        sidecars = set(map(loosely, names))
        for file in ctms:
            if loosely(file.bare) not in sidecars:
                apply_ctm(corpus, file)


def _with_sitting(take: Take) -> Take:
    """A video's parts, or a speaker's videos in one folder, are taken to be one sitting."""
    if take.part:
        return replace(take, sitting=take.source)
    if take.speaker == UNKNOWN_SPEAKER:
        return take
    return replace(take, sitting=take.source.rpartition("/")[0] or ".")
