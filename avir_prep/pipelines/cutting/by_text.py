"""Give the parts that a video's text asks for their exact spans, or reject those that the video lacks."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from math import inf
from pathlib import Path

from msgspec import structs

from avir_prep.corpus import Part, Take, timed_from
from avir_prep.errors import Rejected
from avir_prep.media.spans import Extent, extent_of
from avir_prep.pipelines.cutting.ends import choose_ends
from avir_prep.pipelines.cutting.listening import REACH_S, CueToHear, HeardCue, Passage, listen
from avir_prep.pipelines.settings import Settings
from avir_prep.runtime.files import digest_of
from avir_prep.runtime.progress import Stage
from avir_prep.runtime.workers import Workers
from avir_prep.speech.aligner import LONGEST_S
from avir_prep.speech.dictionary import Pronunciations
from avir_prep.speech.recogniser import is_installed
from avir_protocols.languages import is_english

_VERSION = 2  # Raise it whenever the output of `extent_of` or `listen` changes.
_PASSAGE_S = 30


def measure_videos(
    takes: Sequence[Take], digests: Mapping[Path, str], settings: Settings, workers: Workers, progress: Stage
) -> list[Extent | Rejected]:
    """Give the extent of each take's video."""
    return settings.cache.map(
        workers,
        _extent,
        takes,
        place=lambda take: ("extents", take.speaker, digest_of(_VERSION, digests[take.video])),
        kind=Extent,
        name=lambda take: take.source,
        progress=progress,
    )


def place_parts(
    takes: Sequence[Take],
    digests: Mapping[Path, str],
    extra: Pronunciations | None,
    settings: Settings,
    workers: Workers,
    progress: Stage,
) -> list[Take]:
    """Give the takes again, with each part fitted to its video. If `extra` is None, no cue is aligned."""
    by_video = defaultdict(list)
    for take in takes:
        if take.part and take.files <= digests.keys():
            by_video[take.source].append(take)
    placed = {take.id: _uncut(take) for own in by_video.values() for take in own if not _can_be_cut(take)}
    videos = [own for own in by_video.values() if _can_be_cut(own[0])]
    extents = measure_videos([own[0] for own in videos], digests, settings, workers, progress)
    passages = []
    for own, extent in zip(videos, extents, strict=True):
        if isinstance(extent, Rejected):
            placed |= {take.id: replace(take, rejection=take.rejection or str(extent)) for take in own}
        else:
            passages += _passages(own, extent, extra is not None)

    def place(passage: Passage) -> tuple[str, str, str]:
        take = passage.take
        sound = digests[take.audio or take.video]
        return "cues", take.speaker, digest_of(_VERSION, sound, passage[1:], extra, is_installed())

    results = settings.cache.map(
        workers,
        partial(listen, extra=extra or ()),
        passages,
        place=place,
        kind=list[HeardCue],
        name=lambda passage: passage.take.name,
        progress=progress,
    )
    heard: dict[str, dict[CueToHear, HeardCue]] = defaultdict(dict)
    for (take, _, cues), result in zip(passages, results, strict=True):
        if not isinstance(result, Rejected):
            heard[take.source].update(zip(cues, result, strict=True))
    for own, extent in zip(videos, extents, strict=True):
        if not isinstance(extent, Rejected):
            fitted = _fitted(own, extent, heard[own[0].source], extra is not None, settings.fps)
            placed |= {take.id: take for take in fitted}
    return [placed.get(take.id, take) for take in takes]


def place_alone(take: Take, fps: float) -> Take:
    """Fit one part to its video in this process, without regard to its neighbours. Raises Rejected."""
    if not _can_be_cut(take):
        raise Rejected(_uncut(take).rejection)
    take, extent = replace(take, rejection=""), extent_of(take.video)
    heard: dict[CueToHear, HeardCue] = {}
    for passage in _passages([take], extent, True):
        heard.update(zip(passage.cues, listen(passage, ()), strict=True))
    (fitted,) = _fitted([take], extent, heard, True, fps)
    if fitted.rejection:
        raise Rejected(fitted.rejection)
    return fitted


def _extent(take: Take) -> Extent:
    return extent_of(take.video)


def _can_be_cut(take: Take) -> bool:
    return not (take.ir or take.pictures)


def _uncut(take: Take) -> Take:
    return replace(take, rejection=take.rejection or "only a single colour video can have a start and an end")


def _cues(takes: Sequence[Take], extent: Extent, may_align: bool) -> dict[str, CueToHear]:
    """Give the cues that lie in the video, by id. Rejected ones count too, as their neighbours' bounds."""
    parts = [(take, part) for take in takes if (part := take.part) and part.kind == "cue" and take.text]
    parts = [
        (take, part) for take, part in parts if part.start_s < min(part.end_s, extent.seconds + extent.lead_s)
    ]
    cues = {}
    for place, (take, part) in enumerate(parts):
        before, after = (
            " ".join(other.text for other, own in others if _gap_s(part, own) < 2 * REACH_S)
            for others in (parts[max(place - 1, 0) : place], parts[place + 1 : place + 2])
        )
        texts = (take.text, before, after) if may_align and is_english(take.language) else ("", "", "")
        cues[take.id] = CueToHear(part.start_s - extent.lead_s, part.end_s - extent.lead_s, *texts)
    return cues


def _gap_s(one: Part, other: Part) -> float:
    return max(one.start_s, other.start_s) - min(one.end_s, other.end_s)


def _passages(takes: Sequence[Take], extent: Extent, may_align: bool) -> list[Passage]:
    cues = (
        cue for cue in _cues(takes, extent, may_align).values() if 0 < cue.end_s < cue.start_s + LONGEST_S
    )
    groups = groupby(cues, lambda cue: cue.start_s // _PASSAGE_S)
    return [Passage(takes[0], extent, list(group)) for _, group in groups]


def _fitted(
    takes: Sequence[Take], extent: Extent, heard: Mapping[CueToHear, HeardCue], may_align: bool, fps: float
) -> Iterator[Take]:
    cues = _cues(takes, extent, may_align)
    hearings = {name: heard.get(cue, HeardCue([])) for name, cue in cues.items()}
    ends = dict(zip(cues, choose_ends(list(cues.values()), list(hearings.values())), strict=True))
    for take in takes:
        assert take.part
        lead_s = 0 if take.part.is_trimmed else extent.lead_s
        span = take.part.start_s - lead_s, take.part.end_s - lead_s
        take = replace(take, part=structs.replace(take.part, start_s=span[0], end_s=span[1]))
        assert take.part
        words = hearings[take.id].words if take.id in hearings else []
        fault, speech_s = _fault(*span, extent.seconds, bool(words)), None
        if take.id in ends and not fault:
            span, speech_s = ends[take.id]
        start_s, end_s = (
            min(round(min(max(own, 0), extent.seconds) * fps) / fps, extent.seconds) for own in span
        )
        if not fault and round((end_s - start_s) * fps) < 1:
            fault = "it is shorter than a frame"
        part = structs.replace(
            take.part,
            start_s=start_s,
            end_s=max(end_s, start_s),
            video_s=extent.seconds,
            speech_s=speech_s,
            is_aligned=bool(words),
        )
        take = take.moved_to(part)
        if words:
            take = replace(take, words=timed_from(start_s, words))
        yield replace(take, rejection=take.rejection or fault)


def _fault(start_s: float, end_s: float, video_s: float, is_aligned: bool) -> str:
    if end_s <= start_s:
        return f"it ends at {end_s:.2f} s, and starts at {start_s:.2f} s; mend its times"
    if start_s >= video_s:
        return f"it starts at {start_s:.2f} s, past the video's end at {video_s:.2f} s"
    if video_s + REACH_S < end_s < inf and not is_aligned:
        return f"it runs to {end_s:.2f} s, past the video's end at {video_s:.2f} s"
    return ""
