"""Write the closing words of a build."""

from collections.abc import Sequence
from pathlib import Path
from textwrap import wrap

from avir_prep.corpus import UNKNOWN_SPEAKER
from avir_prep.dataset.format import CLIP_TABLE, CONTACT_SHEET
from avir_prep.pipelines.build_splits.outcome import ClipOutcome
from avir_prep.quality.clip_record import ClipRecord
from avir_prep.quality.report.page import REPORT
from avir_prep.quality.report.timeline import describe_timeline
from avir_prep.runtime.wording import count, listed
from avir_protocols.protocol import SPLITS


def summarise(
    outcomes: Sequence[ClipOutcome],
    records: Sequence[ClipRecord],
    labels: dict[str, int],
    notes: list[str],
    out: Path | None,
) -> str:
    """Count what was built, and list what was not. `out` is None if nothing was published."""
    built = [record for record in records if record.usable]
    lines = [_headline(outcomes)]
    for split in SPLITS if built else ():
        members = [record for record in built if record.split == split]
        clips, speakers = count(len(members), "clip"), count(len({own.speaker for own in members}), "speaker")
        if any(own.speaker == UNKNOWN_SPEAKER for own in members):
            speakers = "? speakers"
        minutes = sum(record.measures["seconds"] for record in members) / 60
        lines.append(f"  {split:<5} {clips:>12} {speakers:>13} {minutes:>8.1f} min")
    if sizes := ", ".join(f"{name}={size}" for name, size in labels.items() if size):
        lines += wrap(
            sizes, 100, initial_indent="  Labels: ", subsequent_indent="    ", break_on_hyphens=False
        )
    lines += listed("Rejected", [f"{own.name}: {own.reason}" for own in records if not own.usable])
    lines += listed("Built, with warnings", [f"{own.name}: {own.warnings}" for own in built if own.findings])
    lacking = {
        "text": sum(not record.text for record in built),
        "audio": sum(not record.built.has_audio for record in built if record.built),
    }
    lacks = [f"No {part} for {count(number, 'clip')}." for part, number in lacking.items() if number]
    if 2 * sum(record.reason.startswith("no face") for record in records) > len(records):
        lacks.append("If these videos show only a mouth, pass --crop none.")
    lines += listed("Notes", notes + lacks + describe_timeline(records), most=None)
    if out:
        lines.append(
            f"\nEvery clip is listed in {out / CLIP_TABLE}, and many are shown in {out / CONTACT_SHEET}"
        )
        lines.append(f"To see the crops move, and the report, open {out / REPORT}")
    return "\n".join(lines)


def _headline(outcomes: Sequence[ClipOutcome]) -> str:
    built = [outcome for outcome in outcomes if outcome.is_built]
    reused = sum(outcome.reused for outcome in built)
    fresh, rejected = len(built) - reused, len(outcomes) - len(built)
    line = f"{count(len(outcomes), 'clip')}: {fresh} built, {reused} reused, {rejected} rejected."
    if cached := sum(not outcome.reused and not outcome.tracked for outcome in built):
        line += f" Landmarks for {cached} came from the cache."
    return line
