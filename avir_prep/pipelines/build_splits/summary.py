"""The closing words of a build."""

from collections.abc import Iterator
from pathlib import Path
from textwrap import wrap

from avir_prep.dataset.format import CLIP_TABLE, CONTACT_SHEET
from avir_prep.pipelines.build_splits.outcome import Report, warnings_of
from avir_prep.quality.report.page import REPORT
from avir_prep.runtime.wording import count
from avir_protocols.protocol import SPLITS

_MOST_LISTED = 10


def summarise(report: Report, out: Path, fps: float) -> Iterator[str]:
    built = report.built
    rejected = [outcome for outcome in report.outcomes if not outcome.stored]
    reused = sum(outcome.reused for outcome in built)
    recalled = sum(not outcome.reused and not outcome.tracked for outcome in built)
    line = f"{count(len(report.outcomes), 'clip')}: {len(built) - reused} built, {reused} reused, "
    yield (
        line
        + f"{len(rejected)} rejected."
        + (f" Landmarks for {recalled} came from the cache." * bool(recalled))
    )

    for split in SPLITS if built else ():
        members = [outcome for outcome in built if outcome.split == split]
        speakers = len({outcome.take.speaker for outcome in members})
        minutes = sum(outcome.stored.frame_count for outcome in members if outcome.stored) / fps / 60
        clips = count(len(members), "clip")
        yield f"  {split:<5} {clips:>12} {count(speakers, 'speaker'):>13} {minutes:>8.1f} min"

    if report.labels:
        sizes = ", ".join(f"{name}={size}" for name, size in report.labels.items())
        yield from wrap(
            sizes, 100, initial_indent="  Labels: ", subsequent_indent="    ", break_on_hyphens=False
        )
    yield from listed("Rejected", [f"{o.take.source}: {o.reason}" for o in rejected])
    warned = [f"{row.source}: {warnings_of(row)}" for row in report.rows if row.usable and row.findings]
    yield from listed("Built, with warnings", warned)
    lacking = {
        "text": sum(not outcome.take.text for outcome in built),
        "audio": sum(not outcome.stored.sample_count for outcome in built if outcome.stored),
    }
    notes = report.notes + [f"No {part} for {count(n, 'clip')}." for part, n in lacking.items() if n]
    yield from listed("Notes", notes)
    if report.published:
        yield f"\nEvery clip is listed in {out / CLIP_TABLE}, and summed up in {out / REPORT}"
        yield f"To see the crops, open {out / CONTACT_SHEET}"


def listed(title: str, lines: list[str], most: int | None = _MOST_LISTED) -> Iterator[str]:
    if lines:
        yield f"\n{title}:"
        yield from (f"  {line}" for line in lines[:most])
    if most and len(lines) > most:
        yield f"  and {len(lines) - most} more"
