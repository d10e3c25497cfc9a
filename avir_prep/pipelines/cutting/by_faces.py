"""Find what can be kept of a take that does not show one face in one shot throughout.

A cue is trimmed where its margins reach into another shot. A video with no text falls into stretches.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from math import ceil, floor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec import structs

from avir_prep.corpus import Part, Take, part_name
from avir_prep.errors import Rejected
from avir_prep.media.take_reader import TakeReader
from avir_prep.media.timing import LONGEST_CLIP_S
from avir_prep.pipelines.cutting.by_text import measure_videos
from avir_prep.pipelines.settings import Settings
from avir_prep.quality.clip_record import failure_of
from avir_prep.quality.findings import Finding
from avir_prep.quality.measurements import Measurements
from avir_prep.quality.measuring.video_meter import VideoMeter
from avir_prep.quality.signals import Series, runs
from avir_prep.runtime.files import digest_of
from avir_prep.runtime.progress import Stage
from avir_prep.runtime.workers import Workers
from avir_prep.vision.settings import TrackingSettings
from avir_prep.vision.tracking import follow

_VERSION = 1  # Raise it whenever the output of `_survey` changes.
_LOST_FACE = "face_changes", "no_face", "grey_frames", "covered_mouth"
_SHORTEST_S = 1
_TRANSITION_S = 0.2  # A flash or a fade spoils the frames on either side of its cut.
_PIECE_S = 40
_LEAD_IN_S, _LEAD_OUT_S = 1.4, 0.2  # A cut or a dissolve is known by the frames around it.


class Survey(NamedTuple):
    """What a span of a video shows."""

    face_counts: bytes
    """The number of faces in each frame."""
    cuts: list[int]


class _Piece(NamedTuple):
    """Some frames of a video, counted at the dataset's rate, with those that are read around them."""

    take: Take
    first: int
    stop: int
    lead_in: int = 0
    lead_out: int = 0


def may_be_recut(take: Take) -> bool:
    """Tell whether anything of this take could be kept, if it lacks the speaker's face somewhere."""
    return bool(take.part.speech_s) if take.part else take.may_be_cut and not take.text


def needs_recutting(take: Take, findings: list[Finding]) -> bool:
    """Tell whether those findings fail a take for a cut or a lost face, or a whole video for two faces."""
    codes = _LOST_FACE if take.part else (*_LOST_FACE, "second_face")
    return bool(failure_of(take, [finding for finding in findings if finding.code in codes]))


def has_loose_margins(take: Take, measurements: Measurements) -> bool:
    """Tell whether a cue has a cut, or frames with no face, before or after its speech."""
    if not (take.part and take.part.speech_s):
        return False
    fps, has_face = measurements.fps, measurements.has_face
    cuts = [round(time_s * fps) for time_s in measurements.cuts_s]
    return _trimmed(take.part, has_face, cuts, fps) != (0, len(has_face))


def recut(
    takes: Sequence[Take], digests: Mapping[Path, str], settings: Settings, workers: Workers, progress: Stage
) -> dict[str, list[Take]]:
    """Give what should take the place of each of these, by id, where there is anything."""
    fps, wholes = settings.fps, [take for take in takes if not take.part]
    extents = zip(wholes, measure_videos(wholes, digests, settings, workers, progress), strict=True)
    lengths_s = {take.id: own.seconds for take, own in extents if not isinstance(own, Rejected)}
    pieces = {take.id: list(_pieces(take, lengths_s.get(take.id, 0), fps)) for take in takes}

    def place(piece: _Piece) -> tuple[str, str, str]:
        model = settings.tracking.model
        key = digest_of(_VERSION, digests[piece.take.video], model and digests[model], float(fps), piece[1:])
        return "surveys", piece.take.speaker, key

    everything = [piece for own in pieces.values() for piece in own]
    task = partial(_survey, tracking=settings.tracking, threads=workers.threads_for(len(everything)))
    results = iter(
        settings.cache.map(
            workers,
            task,
            everything,
            place=place,
            kind=Survey,
            name=lambda own: own.take.name,
            progress=progress,
        )
    )
    replacements = {}
    for take in takes:
        surveys = [(piece, next(results)) for piece in pieces[take.id]]
        if take.part:
            replacements[take.id] = _trimmed_cue(take, take.part, surveys[0][1], fps)
        elif surveys:
            replacements[take.id] = _stretches(take, surveys, lengths_s[take.id], settings)
    return {name: own for name, own in replacements.items() if own}


def _pieces(take: Take, video_s: float, fps: float) -> Iterator[_Piece]:
    if take.part:
        yield _Piece(take, round(take.part.start_s * fps), round(take.part.end_s * fps))
    elif _SHORTEST_S < video_s <= LONGEST_CLIP_S + 1:
        total = round(video_s * fps)
        edges = np.linspace(0, total, ceil(video_s / _PIECE_S) + 1).round().astype(int).tolist()
        for first, stop in pairwise(edges):
            lead_in, lead_out = (
                min(round(_LEAD_IN_S * fps), first),
                min(round(_LEAD_OUT_S * fps), total - stop),
            )
            yield _Piece(take, first, stop, lead_in, lead_out)


def _survey(piece: _Piece, tracking: TrackingSettings, threads: int) -> Survey:
    take, first, stop, lead_in, lead_out = piece
    span = Part("stretch", "", (first - lead_in) / tracking.fps, (stop + lead_out) / tracking.fps)
    reader = TakeReader(replace(take, part=span), threads)
    meter = VideoMeter(reader)
    tracked = follow(
        reader.frame_sets(tracking.fps),
        reader,
        tracking,
        None,
        lambda scene: scene.get(min(scene, default=0)),
    )
    for _ in meter.watch(tracked):
        pass
    counts = bytes(meter.face_counts[lead_in:]).ljust(stop - first, b"\0")[: stop - first]
    return Survey(counts, [cut - lead_in for cut in meter.cuts() if 0 <= cut - lead_in < stop - first])


def _trimmed(part: Part, has_face: Series, cuts: list[int], fps: float) -> tuple[int, int]:
    """Give the frames of a cue that are left once its margins stop at any cut or lost face."""
    assert part.speech_s
    speech_start, speech_stop = ((time_s - part.start_s) * fps for time_s in part.speech_s)
    first, stop, faceless = max(ceil(speech_start), 0), floor(speech_stop), np.flatnonzero(~has_face).tolist()
    starts = [0, *(cut for cut in cuts if cut <= first), *(frame + 1 for frame in faceless if frame < first)]
    stops = [len(has_face), *(frame for frame in (*cuts, *faceless) if frame >= stop)]
    return (max(starts), min(stops)) if max(starts) < min(stops) else (0, len(has_face))


def _trimmed_cue(take: Take, part: Part, survey: Survey | Rejected, fps: float) -> list[Take]:
    if isinstance(survey, Rejected):
        return []
    first, stop = _trimmed(part, np.frombuffer(survey.face_counts, np.uint8) > 0, survey.cuts, fps)
    start_s, end_s = (round(part.start_s * fps + frame) / fps for frame in (first, stop))
    return [
        take.moved_to(structs.replace(part, start_s=start_s, end_s=min(end_s, part.end_s), speech_s=None))
    ]


def _stretches(
    take: Take, surveys: list[tuple[_Piece, Survey | Rejected]], video_s: float, settings: Settings
) -> list[Take]:
    fps, counts = settings.fps, np.zeros(surveys[-1][0].stop, np.uint8)
    cuts, faults = {0, len(counts)}, []
    for piece, survey in surveys:
        if isinstance(survey, Rejected):
            faults.append((piece, f"from {(piece.first - piece.lead_in) / fps:.2f} s on, {survey}"))
        else:
            counts[piece.first : piece.stop] = np.frombuffer(survey.face_counts, np.uint8)
            cuts.update(piece.first + cut for cut in survey.cuts)
    kept = [
        (start + first, start + stop)
        for start, end in pairwise(sorted(cuts))
        for first, stop in _bridged(counts[start:end] == 1, settings.limits.longest_gap_s * fps)
        if stop - first >= _SHORTEST_S * fps
    ]
    if not kept or kept == [(0, len(counts))]:
        return []
    edge = round(_TRANSITION_S * fps)
    kept = [
        (first + edge if first else 0, stop - edge if stop < len(counts) else stop) for first, stop in kept
    ]
    parts, starts = [], {first for first, _ in kept}
    for first, stop in pairwise(sorted({0, len(counts), *(edge for span in kept for edge in span)})):
        end_s = video_s if stop == len(counts) else stop / fps
        part = Part("stretch", part_name(first / fps, is_stretch=True), first / fps, end_s, video_s)
        within = [fault for piece, fault in faults if first <= piece.first < stop]
        reason = "" if first in starts else "; ".join(within) or _why_dropped(counts[first:stop], fps)
        parts.append(take.as_part(part, rejection=reason, decision="", face=0, sitting=take.source))
    return parts


def _bridged(marks: Series, longest: float) -> list[tuple[int, int]]:
    """Give the runs of true values, joined across gaps of up to that many."""
    joined: list[tuple[int, int]] = []
    for start, stop in runs(marks):
        is_near = joined and start - joined[-1][1] <= longest
        joined.append((joined.pop()[0] if is_near else start, stop))
    return joined


def _why_dropped(counts: Series, fps: float) -> str:
    causes = {"no face with a visible mouth": counts == 0, "several faces": counts > 1}
    facts = [
        f"{cause} for {marks.sum() / fps:.2f} s"
        for cause, marks in causes.items()
        if marks.sum() > _TRANSITION_S * fps
    ]
    return f"it shows {', and '.join(facts)}" if facts else "it lies beside a cut, or is too brief to keep"
