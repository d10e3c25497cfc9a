"""One check of a corpus, from finding the takes to writing the report."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from avir_prep.corpus import WORK_FOLDER, Take, ledger
from avir_prep.corpus.consent import confirm_consent
from avir_prep.corpus.decisions import Decisions
from avir_prep.corpus.splits import Splits
from avir_prep.corpus.store import Store
from avir_prep.errors import AvirError, Rejected
from avir_prep.pipelines.check.task import CheckedTake, check_take
from avir_prep.pipelines.cutting.by_faces import needs_recutting
from avir_prep.pipelines.options import CheckOptions
from avir_prep.pipelines.planning import Planner
from avir_prep.pipelines.resources import model_for, open_cache, protocol_of
from avir_prep.pipelines.settings import Job, Settings
from avir_prep.quality.clip_record import ClipRecord, failure_of
from avir_prep.quality.findings import CheckResult, Finding, from_source, unusable, without_universal
from avir_prep.quality.log import FindingsLog
from avir_prep.quality.report.page import REPORT, Subject, render_report
from avir_prep.quality.report.tables import FINDINGS_TABLE, checks_rows, write_findings_table, write_rows
from avir_prep.quality.report.timeline import TIMELINE, describe_timeline, write_timeline
from avir_prep.quality.rules.sync import with_sittings
from avir_prep.quality.thresholds import load_thresholds
from avir_prep.runtime.checksums import relative_name, write_checksums
from avir_prep.runtime.files import atomic_write, digest_of, is_litter
from avir_prep.runtime.progress import OnProgress, Stage
from avir_prep.runtime.wording import count, listed
from avir_prep.runtime.workers import Workers
from avir_prep.sources import decided, read_undecided
from avir_prep.speech.dictionary import Pronunciations, read_dictionary
from avir_prep.speech.recogniser import NOT_INSTALLED, is_installed
from avir_protocols.protocol import Protocol
from avir_protocols.text import noting_encodings

if TYPE_CHECKING:
    import pandas as pd

CHECKS_TABLE, SOURCE_LIST = "checks.csv", "source.sha256"
OUTPUTS = CHECKS_TABLE, FINDINGS_TABLE, TIMELINE, REPORT, SOURCE_LIST


@dataclass(frozen=True, repr=False)
class CheckReport:
    """The result of `check`."""

    records: list[ClipRecord]
    """One for each take, with its `verdict` and `findings`."""
    summary: str
    """What the command prints."""

    def table(self) -> "pd.DataFrame":
        """Give checks.csv as a pandas DataFrame, with a row for each take."""
        import pandas as pd

        return pd.DataFrame(checks_rows(self.records))

    def __repr__(self) -> str:
        return self.summary


def run_check(options: CheckOptions, on_progress: OnProgress) -> CheckReport:
    """Check every take, and write the report and its tables."""
    notes: list[str] = []
    with noting_encodings(notes):
        protocol = protocol_of(options)
        limits = load_thresholds(options.source, options.thresholds)
        cache = open_cache(options.cache, options.no_cache)
        settings = Settings.for_checking(
            model_for(options.crop, options.landmarks, options.landmark_model), protocol.fps, cache, limits
        )
        _refuse_foreign(options.out)
        with Workers(options.jobs) as workers:
            records = _check(options, protocol, settings, workers, Stage("Checking", on_progress), notes)
    return CheckReport(records, _summary(records, notes, options))


def _check(
    options: CheckOptions,
    protocol: Protocol,
    settings: Settings,
    workers: Workers,
    progress: Stage,
    notes: list[str],
) -> list[ClipRecord]:
    source, out = options.source, options.out
    dictionary = read_dictionary(options.dictionary)
    undecided = read_undecided(source, protocol, {word for word, _ in dictionary})
    decisions = Decisions(source, options.decisions)
    corpus = decided(undecided, decisions)
    notes += corpus.all_notes
    if not (options.no_misread or is_installed()) and any(take.text for take in corpus.takes):
        notes.append(NOT_INSTALLED)
    splits = Splits(options.splits or out / "no splits file", "speaker", protocol)
    # An attempt that is not the chosen one is checked too, so that a reviewer can prefer it.
    attempts = [
        replace(take, rejection=own.rejection)
        for take, own in zip(corpus.takes, undecided.takes, strict=True)
    ]
    set_aside = {take.name: take.rejection for take in corpus.takes if take.set_aside}
    origins, people = ledger.origins_of(source, attempts), ledger.people_in(attempts)
    with ledger.making("check", out, origins, people, cache=settings.cache.root) as making:
        confirm_consent(attempts)
        out.mkdir(parents=True, exist_ok=True)
        planner = Planner(source, attempts, settings)
        try:
            planner.calibrate(options.calibration, workers)
            planner.correct_delays(workers, progress)
            planner.fit_mouths(options.protocol is None, workers)
            planner.place_parts(dictionary, workers, progress)
            heard_with = None if options.no_misread or not is_installed() else dictionary
            checked = _check_takes(planner, planner.takes, heard_with, workers, progress)
            wholes = {take.name: take for take in planner.takes}
            failed = [
                take for take in planner.takes if checked[take.name].needs_recutting and not take.set_aside
            ]
            checked |= _check_takes(
                planner, planner.recut(failed, decisions, workers, progress), heard_with, workers, progress
            )
            notes += planner.notes
        finally:  # A withdrawal also explains why files have vanished.
            confirm_consent(attempts)
        takes = [
            replace(take, rejection=set_aside[take.name]) if take.name in set_aside else take
            for take in planner.takes
        ]
        own_results = [checked[take.name].result for take in takes]
        results = without_universal(with_sittings(takes, own_results, settings.limits))
        records = _records(takes, results, splits)
        write_timeline(out, records)
        write_rows(out / CHECKS_TABLE, checks_rows(records))
        write_findings_table(out / FINDINGS_TABLE, records)
        files = {path for take in planner.takes for path in take.files} & planner.digests.keys()
        write_checksums(
            out / SOURCE_LIST,
            {
                relative_name(source.parent if source.is_file() else source, path): planner.digests[path]
                for path in files
            },
        )
        enrolled = Store(source).consenting() if corpus.is_recorded else []
        subject = Subject("corpus", protocol, corpus.simulated, corpus.plan, enrolled)
        with atomic_write(out / REPORT, durable=False) as page:
            page.write_bytes(render_report(subject, records, lambda record: checked[record.name].picture))
        pairs = list(zip(takes, results, strict=True))
        if folder := settings.cache.findings_folder(source):
            # A reviewer may yet accept the whole of a video that fell into stretches.
            cut = [
                (wholes[name], checked[name].result) for name in wholes.keys() - {take.name for take in takes}
            ]
            FindingsLog(folder).replace((take, result.findings) for take, result in [*pairs, *cut])
        making.finish()
    if unheard := [f"{take.name}: {result.unheard}" for take, result in pairs if result.unheard]:
        notes.append(f"The words of {count(len(unheard), 'take')} could not be checked, as {unheard[0]}.")
    notes += describe_timeline(records)
    return records


def _check_takes(
    planner: Planner,
    takes: Sequence[Take],
    dictionary: Pronunciations | None,
    workers: Workers,
    progress: Stage,
) -> dict[str, CheckedTake]:
    settings, jobs = planner.settings, planner.jobs(takes)

    def place(job: Job) -> tuple[str, str, str]:
        take = job.take
        conditions = take.lighting, take.is_recorded, take.text, take.language, take.part
        return "checks", take.speaker, digest_of(job.key, settings.judging_key, conditions, dictionary)

    task = partial(check_take, settings=settings, extra=dictionary, threads=workers.threads_for(len(jobs)))
    results = settings.cache.map(
        workers, task, jobs, place=place, kind=CheckedTake, name=str, progress=progress
    )
    by_name = {job.take.name: result for job, result in zip(jobs, results, strict=True)}
    checked = {}
    for take in takes:
        own = by_name.get(take.name, Rejected(take.rejection))
        if isinstance(own, Rejected):
            own = CheckedTake(CheckResult([unusable(str(own))]), b"")
        result = own.result.plus(_of_text(take, own.result), settings.limits.ignore)
        checked[take.name] = CheckedTake(
            result, own.picture, own.needs_recutting or needs_recutting(take, result.findings)
        )
    return checked


def _of_text(take: Take, result: CheckResult) -> Iterator[Finding]:
    yield from map(from_source, take.warnings)
    if "seconds" in result.measures and (overrun := take.overrun(result.measures["seconds"])):
        yield unusable(overrun)


def _records(takes: Sequence[Take], results: Sequence[CheckResult], splits: Splits) -> list[ClipRecord]:
    rows = [
        (take, result, take.rejection or failure_of(take, result.findings))
        for take, result in zip(takes, results, strict=True)
    ]
    splits.assign(take for take, _, reason in rows if not reason)
    return [ClipRecord.of(take, result, reason, splits.split_of(take)) for take, result, reason in rows]


def _summary(records: Sequence[ClipRecord], notes: list[str], options: CheckOptions) -> str:
    current = [record for record in records if not record.set_aside]
    verdicts = Counter(record.verdict for record in current)
    counts = ", ".join(f"{verdicts[verdict]} {verdict}" for verdict in ("pass", "warn", "fail"))
    if len(current) < len(records):
        counts += f"; {len(records) - len(current)} redone or set aside"
    codes = Counter(code for record in current if record.findings for code in record.codes.split(";"))
    lines = [
        f"{count(len(records), 'take')}: {counts}.",
        *listed("Findings", [f"{number:>5}  {code}" for code, number in codes.most_common()], most=None),
        *listed(
            "Failed", [f"{own.name}: {own.findings[0].fact}" for own in current if own.verdict == "fail"]
        ),
        *listed("Notes", notes, most=None),
        f"\nEvery take is listed in {options.out / CHECKS_TABLE}. To watch and decide, "
        f"run avir-collect review {options.source}",
        f"To see the report, open {options.out / REPORT}",
    ]
    return "\n".join(lines)


def _refuse_foreign(out: Path) -> None:
    """Other files may share the folder, so long as none would be replaced."""
    names = {path.name for path in out.glob("*") if not is_litter(path.name)}
    table = out / CHECKS_TABLE
    is_ours = table.is_file() and b"verdict" in table.read_bytes()[:100]
    if WORK_FOLDER in names or (not is_ours and not names.isdisjoint(OUTPUTS)):
        raise AvirError(
            f"{out} holds a dataset, or a report that check did not write, so it was left alone. "
            "Choose another --out."
        )
