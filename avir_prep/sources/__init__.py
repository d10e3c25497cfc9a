"""Find the takes of a corpus. Outside corpora are read where they lie, and never written to."""

from pathlib import Path

from avir_prep.corpus import Corpus
from avir_prep.corpus.store import is_recorded_corpus
from avir_prep.errors import AvirError
from avir_prep.sources.folders import read_folders
from avir_prep.sources.grid import read_grid
from avir_prep.sources.listing import list_files
from avir_prep.sources.recorded import read_recorded

_READERS = {"folders": read_folders, "grid": read_grid}


def read_corpus(root: Path, layout: str) -> Corpus:
    if is_recorded_corpus(root):
        return read_recorded(root)
    listing = list_files(root)
    corpus = _READERS[layout](listing)
    if not corpus.takes:
        raise AvirError(f"{root} holds no videos. Put them in one folder a speaker, as SPEAKER/NAME.mp4.")
    corpus.notes += listing.notes({path for take in corpus.takes for path in take.files})
    return corpus
