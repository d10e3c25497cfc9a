"""Read the GRID corpus, unpacked from any of its downloads."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from avir_prep.corpus import Corpus, Take
from avir_prep.sources.listing import File, Listing, unique_ids
from avir_prep.sources.sidecars import with_sidecar, with_sidecars
from avir_protocols.protocol import Protocol
from avir_protocols.words import DIGITS, GRID_SLOTS

# A clip's name spells its sentence, one character a word.
_SLOTS = [
    dict(zip("z123456789" if slot is DIGITS else (word[0] for word in slot), slot, strict=True))
    for slot in GRID_SLOTS
]


def sentence_from_name(name: str) -> str:
    """Give the sentence that a name such as bbaf2n spells, or an empty string."""
    words = [slot.get(character, "") for slot, character in zip(_SLOTS, name.lower(), strict=False)]
    return " ".join(words) if len(name) == len(_SLOTS) and all(words) else ""


def read_grid(listing: Listing, protocol: Protocol) -> Corpus:
    """Make a take of each video, with its speaker, its sentence and any word times."""
    # The Zenodo download files many alignments under the wrong speaker. Names are unique, so they pair.
    alignments: dict[str, list[File]] = defaultdict(list)
    for file in listing.files:
        if file.suffix == ".align":
            alignments[file.path.stem.lower()].append(file)

    root = listing.root.resolve()
    speakers = [_speaker(root, video) for video in listing.videos]
    wanted = [
        f"{speaker}/{video.relative.stem}" if speaker else video.bare
        for speaker, video in zip(speakers, listing.videos, strict=True)
    ]
    corpus = Corpus()
    first_ids: dict[str, str] = {}
    rows = zip(listing.videos, speakers, wanted, unique_ids(listing.videos, wanted), strict=True)
    for video, speaker, name, take_id in rows:
        stem = video.path.stem.lower()
        path, text = video.path, sentence_from_name(stem)
        take = Take(take_id, video.source, speaker, path, path, text, language=protocol.language)
        namesakes = alignments[stem]
        nearest: File | None
        if len(namesakes) == 1:
            nearest = namesakes[0]
        else:
            nearest = max(
                namesakes,
                key=lambda file: (file.path.parent == video.path.parent, _speaker(root, file) == speaker),
                default=None,
            )
        take = with_sidecar(take, nearest) if nearest else with_sidecars(take, listing, video.bare)
        if not speaker:
            take = replace(take, rejection="no folder above it names a GRID speaker; move it under s1 to s34")
        first_id = first_ids.setdefault(name.lower(), take_id)
        if first_id != take_id:
            take = replace(take, copy_of=first_id)
        corpus.takes.append(take)
    if copies := sum(bool(take.copy_of) for take in corpus.takes):
        corpus.notes.append(
            f"{copies} sentences are here more than once, as at both sizes. Copies share a split."
        )
    return corpus


def _speaker(root: Path, file: File) -> str:
    """Name the speaker by the nearest folder that is called like s7, s07, s7.mpg_vcd or s7_processed."""
    for folder in reversed((*root.parts[-3:], *file.relative.parent.parts)):
        if match := re.match(r"s(\d+)(?![^\W_])", folder.lower()):
            return f"s{int(match[1])}"
    return ""
