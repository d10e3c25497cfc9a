"""What becomes of each input in the course of a build."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from avir_prep.corpus import Take
from avir_prep.dataset.segments import IndexEntry
from avir_prep.dataset.shard import StoredClip
from avir_prep.quality.clip_record import Built, ClipRecord
from avir_prep.quality.findings import CheckResult, Finding, from_source, unusable, without_universal
from avir_prep.quality.rules.sync import with_sittings
from avir_prep.quality.thresholds import Thresholds

_FLAG_WARNINGS = {"off_edge": "crops run over the picture's edge", "blank": "crops are blank in one stream"}


@dataclass
class ClipOutcome:
    """One take on its way through a build. A clip can be stored in a shard and still be rejected."""

    take: Take
    reason: str = ""
    """Why it was rejected."""
    stored: StoredClip | None = None
    shard: Path | None = None
    video_digest: str = ""
    sound_key: str = ""
    reused: bool = False
    tracked: bool = False
    aligned: bool = False
    split: str = ""
    checked: CheckResult = field(default_factory=CheckResult)
    misreads: list[Finding] = field(default_factory=list)
    needs_recutting: bool = False
    """Whether it was rejected for its faces or cuts, so that a part of it might yet be built."""

    @property
    def is_built(self) -> bool:
        """Whether it will be in the dataset."""
        return bool(self.stored and not self.reason)

    def index_entry(self) -> IndexEntry:
        """Give what the index needs of a built clip."""
        assert self.stored and self.shard
        return IndexEntry(self.take, self.split, self.shard.name, self.stored, self.video_digest)

    def __str__(self) -> str:
        return self.take.name


def records_of(outcomes: Sequence[ClipOutcome], limits: Thresholds) -> list[ClipRecord]:
    """Give the final record of each input."""
    own_results = [_result(outcome, limits) for outcome in outcomes]
    results = without_universal(with_sittings([outcome.take for outcome in outcomes], own_results, limits))
    return [
        ClipRecord.of(
            outcome.take, result, outcome.reason, outcome.split or outcome.take.split, _built(outcome)
        )
        for outcome, result in zip(outcomes, results, strict=True)
    ]


def _result(outcome: ClipOutcome, limits: Thresholds) -> CheckResult:
    if outcome.take.set_aside:
        return CheckResult()
    if not (outcome.stored and outcome.is_built):
        return CheckResult(
            [finding for finding in (*outcome.checked.findings, *outcome.misreads) if finding.fails]
            or [unusable(outcome.reason)]
        )
    counts = outcome.stored.flag_counts
    flagged = [f"{counts[name]} {text}" for name, text in _FLAG_WARNINGS.items() if counts[name]]
    warnings = map(from_source, [*outcome.take.warnings, *outcome.stored.warnings, *flagged])
    return outcome.checked.plus([*outcome.misreads, *warnings], limits.ignore)


def _built(outcome: ClipOutcome) -> Built | None:
    stored = outcome.stored
    if not (stored and outcome.is_built):
        return None
    word_times = "given" if outcome.take.words else "no"
    return Built(
        stored.frame_count,
        stored.sample_count > 0,
        stored.flag_counts,
        stored.streams["ir"].led if "ir" in stored.streams else None,
        "aligned" if outcome.aligned else word_times,
    )
