"""A user's own videos, as SPEAKER/**/NAME.ext."""

from dataclasses import replace

from avir_prep.corpus import Corpus, Take
from avir_prep.sources.listing import File, Listing, unique_ids
from avir_prep.sources.sidecars import with_sidecar
from avir_prep.sources.transcripts import apply_transcripts

UNKNOWN_SPEAKER = "unknown"


def read_folders(listing: Listing) -> Corpus:
    videos = [video for video in listing.videos if not _partner(listing, video, "ir", "rgb")]
    paired = [bool(_partner(listing, video, "rgb", "ir") and video.relative.parent.name) for video in videos]
    wanted = [str(v.relative.parent) if pair else v.bare for v, pair in zip(videos, paired, strict=True)]
    ids = unique_ids(videos, wanted)
    corpus = Corpus([_take(listing, *row) for row in zip(videos, ids, strict=True)])
    if transcripts := listing.find("transcripts.csv"):
        apply_transcripts(corpus, transcripts.path)

    for index, (video, name) in enumerate(zip(videos, wanted, strict=True)):
        take = corpus.takes[index]
        for suffix in (".txt", ".align"):
            take = with_sidecar(take, listing.find(video.bare + suffix) or listing.find(name + suffix))
        corpus.takes[index] = take
    if unknown := sum(take.speaker == UNKNOWN_SPEAKER for take in corpus.takes):
        corpus.notes.append(
            f"{unknown} videos lie at the top level, so they share the speaker {UNKNOWN_SPEAKER!r}. "
            "Give each speaker a folder, or add a speaker column to transcripts.csv."
        )
    return corpus


def _partner(listing: Listing, video: File, own_name: str, other_name: str) -> File | None:
    """The other half of a pair such as rgb.mp4 and ir.mp4."""
    if video.relative.stem.lower() != own_name:
        return None
    return listing.find(str(video.relative.with_stem(other_name)))


def _take(listing: Listing, video: File, take_id: str) -> Take:
    speaker = video.relative.parts[0] if len(video.relative.parts) > 1 else UNKNOWN_SPEAKER
    take = Take(take_id, str(video.relative), speaker, rgb=video.path, audio=video.path)
    if video.suffix == ".xef":
        return replace(take, rejection="this version cannot read XEF files")
    if infrared := _partner(listing, video, "rgb", "ir"):
        return replace(take, warnings=(f"this version builds colour only, not {infrared.relative}",))
    return take
