"""Read Lip Reading in the Wild, whose clips lie as WORD/SPLIT/WORD_NUMBER.mp4."""

import re
from contextlib import suppress

from avir_prep.corpus import UNKNOWN_SPEAKER, Corpus, Take, Word
from avir_prep.sources.listing import File, Listing, unique_ids
from avir_protocols.protocol import SPLIT_SPELLINGS, Protocol

_MIDDLE_S = 29 / 25 / 2
_DURATION = re.compile(rb"Duration:\s*(\d*\.?\d+)")
_LONGEST_NOTES = 4096  # Bytes.


def read_lrw(listing: Listing, protocol: Protocol) -> Corpus:
    """Make a take of each video, with its word as the text. The word is in the middle of the clip."""
    corpus = Corpus()
    corpus.notes.append(
        "This was read as LRW: each clip's text is its word, and its folder gives its split. Its speakers "
        "are unknown, so one person may be in two splits."
    )
    ids = unique_ids(listing.videos, [video.bare for video in listing.videos])
    for video, take_id in zip(listing.videos, ids, strict=True):
        folder, name = f"/{video.bare}".split("/")[-2:]
        word, split, path = name.rpartition("_")[0], SPLIT_SPELLINGS.get(folder.lower(), ""), video.path
        reach_s = min(_duration_s(listing.find(f"{video.bare}.txt")) / 2, _MIDDLE_S)
        words = (Word(word, round(_MIDDLE_S - reach_s, 3), round(_MIDDLE_S + reach_s, 3)),) if reach_s else ()
        corpus.takes.append(
            Take(
                take_id,
                video.source,
                UNKNOWN_SPEAKER,
                path,
                path,
                word,
                words,
                rejection="" if word and split else "it does not lie as WORD/SPLIT/WORD_NUMBER",
                language=protocol.language,
                split=split,
            )
        )
    return corpus


def _duration_s(notes: File | None) -> float:
    """The notes are ASCII, and there are half a million, so they are searched as bytes."""
    if notes:
        with suppress(OSError), open(notes, "rb", buffering=0) as file:  # noqa: PTH123
            if match := _DURATION.search(file.read(_LONGEST_NOTES)):
                return float(match[1])
    return 0
