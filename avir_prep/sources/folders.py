"""Read a user's own videos or folders of pictures, laid out as SPEAKER/**/NAME or by a pattern."""

from dataclasses import replace
from pathlib import Path

from avir_prep.corpus import CAPTURE_SUFFIXES, PICTURES, UNKNOWN_SPEAKER, Corpus, Take
from avir_prep.corpus.records import read_conversion
from avir_prep.errors import AvirError
from avir_prep.runtime.wording import count
from avir_prep.sources import naming
from avir_prep.sources.listing import File, Listing, unique_ids
from avir_prep.sources.pictures import PictureRun, find_picture_runs
from avir_prep.sources.sidecars import take_of_video, with_sidecars
from avir_prep.sources.transcripts import apply_transcripts, find_transcripts, with_fields
from avir_prep.sources.utterances import Utterances
from avir_protocols.protocol import Protocol

_USUAL_SUFFIXES = ".mp4", ".mkv", ".nut", ".avi", ".mov"


def read_folders(listing: Listing, protocol: Protocol) -> Corpus:
    """Make a take of each video, subtitle, run of pictures, and folder that holds rgb and ir files."""
    videos = [video for video in listing.videos if listing.is_one_video or _is_a_take(listing, video)]
    runs, notes = find_picture_runs(listing), []
    if runs and videos and not protocol.source_fps:  # They may be photographs, or the videos' own frames.
        notes.append(
            f"Passed over {count(len(runs), 'run')} of numbered pictures, as {runs[0].name}. "
            "To build them as clips beside the videos, give their rate with --source-fps."
        )
        runs = []
    # The folder around rgb.mp4 is the take's own, and names no speaker.
    names = [v.source.rpartition("/")[0] or v.bare if _name(v) in PICTURES else v.bare for v in videos]
    takes = [_take(listing, *row) for row in zip(videos, unique_ids(videos, names), strict=True)]
    taken = {take.id for take in takes}
    takes += [_take_of_pictures(listing, run, taken, protocol) for run in runs]
    names += [run.name for run in runs]
    if protocol.language:
        takes = [replace(take, language=protocol.language) for take in takes]
    corpus = Corpus(takes, notes)
    if runs and not protocol.source_fps:
        corpus.notes.append(
            f"The pictures of {count(len(runs), 'clip')} were taken to come at {protocol.fps:g} a second. "
            "Give their true rate with --source-fps."
        )
    _apply_paths(corpus, names, protocol.pattern)

    by_path = {take.source: (name, take.speaker) for take, name in zip(corpus.takes, names, strict=True)}
    named = set()
    if table := find_transcripts(listing, corpus.notes):
        named = apply_transcripts(corpus, table.path, listing.is_one_video)
    by_name_alone = [own for source, own in by_path.items() if source not in named]
    naming.refuse_near_namesakes(speaker for _, speaker in by_name_alone)
    if not protocol.pattern:
        naming.question_repeated_folders((name for name, _ in by_name_alone), corpus.notes)

    bare_names, utterances = {video.source: video.bare for video in videos}, Utterances(listing)
    takes, corpus.takes = corpus.takes, []
    for take in takes:
        own_names = bare_names.get(take.source, take.source), by_path[take.source][0]
        if take.part:
            corpus.takes.append(_with_unused_text_named(take, listing, own_names))
        else:
            corpus.takes += utterances.of(with_sidecars(take, listing, *own_names), own_names[0])
    corpus.notes += utterances.notes()
    if unknown := {
        take.source for take in corpus.takes if take.speaker == UNKNOWN_SPEAKER and not take.rejection
    }:
        corpus.notes.append(
            f"No folder names the speaker of {count(len(unknown), 'video')}, so they share the speaker "
            f"{UNKNOWN_SPEAKER!r}, and nothing shows that the splits keep people apart. Give each speaker a "
            "folder, pass a --pattern, or add a speaker column to transcripts.csv."
        )
    return corpus


def _with_unused_text_named(part: Take, listing: Listing, bare_names: tuple[str, ...]) -> Take:
    if part.text or not with_sidecars(part, listing, *bare_names).text:
        return part
    warning = "the text beside its video is about all of that, so it was not used; give its row a text"
    return replace(part, warnings=(*part.warnings, warning))


def _apply_paths(corpus: Corpus, names: list[str], pattern: str) -> None:
    """Give the takes what their paths say of them."""
    by_folders = naming.fields_by_folders(names, corpus.notes, bool(pattern))
    by_pattern = naming.fields_by_pattern(names, pattern) if pattern else [{}] * len(names)
    for index, (take, usual, own) in enumerate(zip(corpus.takes, by_folders, by_pattern, strict=True)):
        if own is None:
            corpus.takes[index] = replace(take, rejection=f"its path does not follow the pattern {pattern}")
            continue
        if "speaker" in usual and usual["speaker"] in own.values():  # The pattern says what that folder is.
            del usual["speaker"]
        fields = usual | {name: value for name, value in own.items() if value}
        if "text" in fields:
            fields["text"] = fields["text"].replace("_", " ")
        try:
            corpus.takes[index] = with_fields(take, fields)
        except ValueError as error:
            raise AvirError(f"By the pattern {pattern}, in {take.source} {error}.") from error


def _name(video: File) -> str:
    return "" if video.suffix in CAPTURE_SUFFIXES else video.bare.rpartition("/")[2].lower()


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


def _take_of_pictures(listing: Listing, run: PictureRun, taken: set[str], protocol: Protocol) -> Take:
    sound = listing.find(f"{run.name}.wav") or listing.find(f"{run.name}/audio.wav")
    paths = tuple(file.path for file in run.files)
    return Take(
        f"{run.name}/pictures" if run.name in taken else run.name,
        run.name,
        UNKNOWN_SPEAKER,
        paths[0],
        sound.path if sound else None,
        warnings=run.warnings,
        pictures=paths,
        pictures_fps=protocol.source_fps or protocol.fps,
    )


def _take(listing: Listing, video: File, take_id: str) -> Take:
    path = video.path
    take = take_of_video(listing, video, take_id)
    if _name(video) not in PICTURES:
        return take
    sound = listing.find(str(video.relative.with_name("audio.wav")))
    infrared = _beside(listing, video, "ir")
    if conversion := read_conversion(path.parent):
        take = replace(
            take,
            lighting=conversion.lighting,
            prompt_set=conversion.set,
            sex=conversion.sex,
            simulated=conversion.simulated,
            attributes=tuple(conversion.attributes.items()),
            language=conversion.language,
            sensor=conversion.sensor,
            rig_id=conversion.rig_id,
            sound_path=conversion.sound_path,
        )
    return replace(
        take,
        rgb=path if _name(video) == "rgb" else None,
        ir=infrared,
        depth=infrared and _beside(listing, video, "depth"),
        audio=sound.path if sound else take.audio,
    )
