"""Account for every second of the videos that were cut into parts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

from avir_prep.quality.clip_record import ClipRecord
from avir_prep.runtime.tables import write_table
from avir_prep.runtime.wording import count

TIMELINE = "timeline.csv"
_UNCLAIMED = "no text covers it"


class TimelineRow(NamedTuple):
    """A span of a video that was kept or dropped. A video's rows meet, and cover all of it."""

    source: str
    start_s: float
    end_s: float
    seconds: float
    status: str
    id: str
    reason: str


def timeline_of(records: Sequence[ClipRecord]) -> list[TimelineRow]:
    """Give the rows of every video that has parts."""
    return [row for parts in _parts_by_video(records) for row in _rows(parts)]


def first_timelines(records: Sequence[ClipRecord], most: int) -> list[list[TimelineRow]]:
    """Give the rows of each of the first few videos that have parts."""
    return [list(_rows(parts)) for parts in _parts_by_video(records)[:most]]


def write_timeline(folder: Path, records: Sequence[ClipRecord]) -> None:
    """Write timeline.csv, or delete an old one if no video is cut."""
    if rows := timeline_of(records):
        write_table(folder / TIMELINE, TimelineRow._fields, rows)
    else:
        (folder / TIMELINE).unlink(missing_ok=True)


def describe_timeline(records: Sequence[ClipRecord]) -> list[str]:
    """Sum up the seconds in a note for the user, if any video is cut."""
    if not (rows := timeline_of(records)):
        return []
    kept_s, dropped_s = (sum(row.seconds for row in rows if row.status == own) for own in ("kept", "dropped"))
    videos = count(len({row.source for row in rows}), "video")
    return [
        f"Of {kept_s + dropped_s:.1f} s in {videos} cut into parts, "
        f"{kept_s:.1f} s were kept and {dropped_s:.1f} s dropped. {TIMELINE} has the reasons."
    ]


def _parts_by_video(records: Sequence[ClipRecord]) -> list[list[ClipRecord]]:
    by_source = defaultdict(list)
    for record in records:
        if record.part and record.part.video_s:
            by_source[record.source].append(record)
    return list(by_source.values())


def _rows(parts: list[ClipRecord]) -> Iterator[TimelineRow]:
    """Where parts overlap, those seconds count once, for one that was kept if there is any."""
    video_s = max(record.part.video_s for record in parts if record.part)
    spans = [tuple(min(max(time_s, 0), video_s) for time_s in record.span or ()) for record in parts]
    edges = sorted({0, video_s, *(time_s for span in spans for time_s in span)})
    places = {time_s: place for place, time_s in enumerate(edges)}
    owners: list[ClipRecord | None] = [None] * (len(edges) - 1)
    for record, (start_s, end_s) in sorted(zip(parts, spans, strict=True), key=lambda own: own[0].usable):
        for place in range(places[start_s], places[end_s]):
            owners[place] = record
    for owner, group in groupby(zip(owners, pairwise(edges), strict=True), lambda own: own[0]):
        times_s = [time_s for _, span in group for time_s in span]
        start_s, end_s = times_s[0], times_s[-1]
        status = "kept" if owner and owner.usable else "dropped"
        claim = (owner.id, owner.reason) if owner else ("", _UNCLAIMED)
        yield TimelineRow(parts[0].source, start_s, end_s, round(end_s - start_s, 3), status, *claim)
