"""Run a conversion, from finding the takes to the summary."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from avir_prep.corpus import ledger
from avir_prep.corpus.consent import confirm_consent
from avir_prep.errors import AvirError, Rejected
from avir_prep.pipelines.convert.plan import find_takes
from avir_prep.pipelines.convert.task import convert_take
from avir_prep.runtime.progress import OnProgress, Stage
from avir_prep.runtime.wording import count, listed
from avir_prep.runtime.workers import Workers


def run_convert(
    paths: Sequence[Path], out: Path, full_range: bool, jobs: int | None, on_progress: OnProgress
) -> str:
    """Convert the XEF files and recorded takes in those places, and give the summary."""
    takes = find_takes(paths)
    to_do = [take for take in takes if not take.rejection]
    origins = list(dict.fromkeys(take.origin for take in to_do if take.origin))
    failed = [f"{take.source}: {take.rejection}" for take in takes if take.rejection]
    warned, fresh = [], 0
    with (
        Workers(jobs) as workers,
        ledger.making("conversion", out, origins, ledger.people_in(to_do), adds=True) as making,
    ):
        confirm_consent(to_do)
        out.mkdir(parents=True, exist_ok=True)
        task = partial(convert_take, out=out, full_range=full_range, threads=workers.threads_for(len(to_do)))
        results = Stage("Converting", on_progress).counted(
            workers.map(task, to_do, lambda take: take.source), len(to_do)
        )
        for take, result in zip(to_do, results, strict=True):
            if isinstance(result, Rejected):
                failed.append(f"{take.source}: {result}")
                continue
            if result.is_fresh:
                fresh += 1
            if result.warnings:
                warned.append(f"{take.source}: {'; '.join(result.warnings)}")
        making.finish()
    confirm_consent(to_do)
    reused = len(takes) - len(failed) - fresh
    lines = [
        f"{count(len(takes), 'take')}: {fresh} converted, {reused} reused, {len(failed)} rejected.",
        *listed("Rejected", failed, most=None),
        *listed("Converted, with warnings", warned, most=None),
    ]
    if len(failed) == len(takes):
        raise AvirError("\n".join(["Nothing could be converted.\n", *lines]))
    return "\n".join(lines)
