"""Read Lip Reading in the Wild, whose clips lie as WORD/SPLIT/WORD_NUMBER.mp4."""

import re
from contextlib import suppress
from dataclasses import replace

from avir_prep.corpus import UNKNOWN_SPEAKER, Corpus, Take, Word
from avir_prep.sources.listing import Listing, unique_ids
from avir_protocols.protocol import SPLIT_SPELLINGS, Protocol

_DURATION = re.compile(rb"Duration:\s*(\d*\.?\d+)")
_LONGEST_NOTES = 4096  # Bytes.


def read_lrw(listing: Listing, protocol: Protocol) -> Corpus:
    """Make a take of each video, with its word as the text."""
    corpus = Corpus()
    corpus.notes.append(
        "This was read as LRW: each clip's text is its word, and its folder gives its split. Its speakers "
        "are unknown, so one person may be in two splits."
    )
    ids = unique_ids(listing.videos, [video.bare for video in listing.videos])
    for video, take_id in zip(listing.videos, ids, strict=True):
        folder, name = f"/{video.bare}".split("/")[-2:]
        word, split, path = name.rpartition("_")[0], SPLIT_SPELLINGS.get(folder.lower(), ""), video.path
        fault = "" if word and split else "it does not lie as WORD/SPLIT/WORD_NUMBER"
        corpus.takes.append(
            Take(
                take_id,
                video.source,
                UNKNOWN_SPEAKER,
                path,
                path,
                word,
                rejection=fault,
                language=protocol.language,
                split=split,
                is_keyword=True,
            )
        )
    return corpus


def with_keyword_time(take: Take, seconds: float) -> Take:
    """Time the word in the middle of a clip of that length, by the Duration in the notes beside it.

    A listing leaves this out, since it would have to open half a million files.
    """
    with suppress(OSError), take.video.with_suffix(".txt").open("rb") as notes:
        if match := _DURATION.search(notes.read(_LONGEST_NOTES)):
            pause_s = max(seconds - float(match[1]), 0) / 2
            return replace(take, words=(Word(take.text, round(pause_s, 3), round(seconds - pause_s, 3)),))
    return take
