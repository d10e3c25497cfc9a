"""Read a user's own videos, laid out as SPEAKER/**/NAME.ext."""

from dataclasses import replace
from pathlib import Path

from avir_prep.corpus import PICTURES, UNKNOWN_SPEAKER, Corpus, Take
from avir_prep.corpus.records import read_conversion
from avir_prep.sources.listing import File, Listing, unique_ids
from avir_prep.sources.sidecars import with_sidecars
from avir_prep.sources.transcripts import apply_transcripts

_USUAL_SUFFIXES = ".mp4", ".mkv", ".nut", ".avi", ".mov"


def read_folders(listing: Listing) -> Corpus:
    """Make a take of each video, or of each folder that holds rgb and ir files."""
    videos = [video for video in listing.videos if _is_a_take(listing, video)]
    wanted = [
        str(v.relative.parent) if _name(v) in PICTURES and len(v.relative.parts) > 1 else v.bare
        for v in videos
    ]
    ids = unique_ids(videos, wanted)
    corpus = Corpus([_take(listing, *row) for row in zip(videos, ids, strict=True)])
    if transcripts := listing.find("transcripts.csv"):
        apply_transcripts(corpus, transcripts.path)

    rows = zip(corpus.takes, videos, wanted, strict=True)
    corpus.takes = [with_sidecars(take, listing, video.bare, name) for take, video, name in rows]
    if unknown := sum(take.speaker == UNKNOWN_SPEAKER for take in corpus.takes):
        corpus.notes.append(
            f"{unknown} videos lie at the top level, so they share the speaker {UNKNOWN_SPEAKER!r}. "
            "Give each speaker a folder, or add a speaker column to transcripts.csv."
        )
    return corpus


def _name(video: File) -> str:
    return "" if video.suffix == ".xef" else video.relative.stem.lower()


def _beside(listing: Listing, video: File, name: str) -> Path | None:
    """Find another stream of a take whose files are named rgb, ir and depth."""
    found = (
        listing.find(str(video.relative.with_name(name + suffix)))
        for suffix in (video.suffix, *_USUAL_SUFFIXES)
    )
    return next((file.path for file in found if file), None)


def _is_a_take(listing: Listing, video: File) -> bool:
    leaders = {"ir": ["rgb"], "depth": ["ir", "rgb"]}.get(_name(video), [])
    return not any(_beside(listing, video, leader) for leader in leaders)


def _take(listing: Listing, video: File, take_id: str) -> Take:
    # The folder around rgb.mp4 is the take's own, and names no speaker.
    nested = len(video.relative.parts) > (2 if _name(video) in PICTURES else 1)
    speaker = video.relative.parts[0] if nested else UNKNOWN_SPEAKER
    if video.suffix == ".xef":
        return Take.of_xef(take_id, str(video.relative), speaker, video.path)
    take = Take(take_id, str(video.relative), speaker, rgb=video.path, audio=video.path)
    if _name(video) not in PICTURES:
        return take
    sound = listing.find(str(video.relative.with_name("audio.wav")))
    infrared = _beside(listing, video, "ir")
    if conversion := read_conversion(video.path.parent):
        take = replace(
            take,
            lighting=conversion.lighting,
            prompt_set=conversion.set,
            sex=conversion.sex,
            simulated=conversion.simulated,
            attributes=tuple(conversion.attributes.items()),
        )
    return replace(
        take,
        rgb=video.path if _name(video) == "rgb" else None,
        ir=infrared,
        depth=infrared and _beside(listing, video, "depth"),
        audio=sound.path if sound else video.path,
    )
