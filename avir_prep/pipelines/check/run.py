"""One check of a corpus, from finding the takes to writing the report."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from avir_prep.corpus import WORK_FOLDER, Take, ledger
from avir_prep.corpus.decisions import Decisions
from avir_prep.corpus.splits import Splits
from avir_prep.corpus.store import Store, is_recorded_corpus
from avir_prep.errors import AvirError, Rejected
from avir_prep.pipelines.planning import Planner
from avir_prep.pipelines.settings import Job, Settings
from avir_prep.quality.findings import CheckResult, Finding, from_source, unusable, without_universal
from avir_prep.quality.log import FindingsLog
from avir_prep.quality.report.page import REPORT, Subject, render_report
from avir_prep.quality.report.tables import FINDINGS_TABLE, Row, write_findings_table
from avir_prep.runtime.checksums import relative_name, write_checksums
from avir_prep.runtime.files import atomic_write, digest_of, is_litter
from avir_prep.runtime.tables import write_table
from avir_prep.runtime.wording import count
from avir_prep.runtime.workers import OnProgress, Workers
from avir_prep.sources import decided, read_undecided
from avir_prep.speech.dictionary import Pronunciations
from avir_protocols.protocol import Protocol

CHECKS_TABLE, SOURCE_LIST = "checks.csv", "source.sha256"
OUTPUTS = CHECKS_TABLE, FINDINGS_TABLE, REPORT, SOURCE_LIST

_STAGE = "checks"
_COLUMNS = [
    "id",
    "source",
    "verdict",
    "findings",
    "advice",
    "speaker",
    "lighting",
    "set",
    "text",
    "decision",
    "set_aside",
]


def _of_text(take: Take, inspection: CheckResult) -> Iterator[Finding]:
    yield from map(from_source, take.warnings)
    if "seconds" in inspection.measures and (overrun := take.overrun(inspection.measures["seconds"])):
        yield unusable(overrun)


@dataclass
class Check:
    source: Path
    out: Path
    protocol: Protocol
    settings: Settings
    splits_file: Path | None
    calibration_file: Path | None
    decisions_file: Path | None
    dictionary: Pronunciations | None

    def run(self, workers: Workers, on_progress: OnProgress) -> tuple[list[Row], list[str]]:
        """The rows, and what the user should be told."""
        self._refuse_foreign()
        raw = read_undecided(self.source, self.protocol.layout, self.protocol.pattern)
        decisions = Decisions(self.source, self.decisions_file)
        corpus = decided(raw, decisions)
        # An attempt that is not the chosen one is checked too, so that a reviewer can prefer it.
        own = [
            replace(take, rejection=first.rejection)
            for take, first in zip(corpus.takes, raw.takes, strict=True)
        ]
        cache, speakers = self.settings.cache, {take.speaker for take in own}
        ledger.remember(
            "check", self.out, ledger.origins_of_source(self.source), speakers, cache.root, adding=True
        )
        with closing(workers):
            planner = Planner(self.source, own, self.settings)
            planner.calibrate(self.calibration_file, (), workers)
            results = dict(self._inspect(planner.jobs(), planner.settings, workers, on_progress))
        for take in planner.takes:
            inspection, picture = results.get(take.source) or (CheckResult([unusable(take.rejection)]), b"")
            results[take.source] = (
                inspection.plus(_of_text(take, inspection), self.settings.limits.ignore),
                picture,
            )
        inspections = without_universal([results[take.source][0] for take in own])

        splits = Splits(self.splits_file or self.out / "no splits file", "speaker", self.protocol)
        pairs = list(zip(corpus.takes, inspections, strict=True))
        usable = {
            t.source
            for t, found in pairs
            if not t.rejection
            and not any(f.fails and (f.code == "unusable" or not t.accepted) for f in found.findings)
        }
        splits.assign(take for take in corpus.takes if take.source in usable)
        rows = [Row.of(take, found, splits.split_of(take), take.source in usable) for take, found in pairs]
        self._write_tables(rows, [decisions.of(take).choice for take in corpus.takes])
        files = {path for take in planner.takes for path in take.files} & planner.digests.keys()
        write_checksums(
            self.out / SOURCE_LIST,
            {relative_name(self.source, path): planner.digests[path] for path in files},
        )
        store = Store(self.source) if is_recorded_corpus(self.source) else None
        subject = Subject(
            "corpus", self.protocol, corpus.simulated, corpus.plan, store.consenting() if store else []
        )
        with atomic_write(self.out / REPORT, durable=False) as page:
            page.write_bytes(render_report(subject, rows, lambda row: results[row.source][1]))
        if folder := cache.findings_folder(self.source):
            FindingsLog(folder).replace((take, found.findings) for take, found in pairs)
        unheard = [f"{take.source}: {found.unheard}" for take, found in pairs if found.unheard]
        corpus.notes += [
            f"The words of {count(len(unheard), 'take')} could not be checked, as {first}."
            for first in unheard[:1]
        ]
        return rows, corpus.notes + ["These takes are simulated."] * corpus.simulated

    def _inspect(
        self, jobs: list[Job], settings: Settings, workers: Workers, on_progress: OnProgress
    ) -> Iterator[tuple[str, tuple[CheckResult, bytes]]]:
        to_do = []
        for job in jobs:
            place = _STAGE, job.take.speaker, digest_of(job.key, job.take.text, self.dictionary)
            if entry := settings.cache.load(*place, tuple[CheckResult, bytes]):
                yield job.take.source, entry
            else:
                to_do.append((job, place))
        tasks = ((job, settings, self.dictionary, workers.threads_for(len(to_do))) for job, _ in to_do)
        results = workers.map("avir_prep.pipelines.check.task:check_take", tasks)
        for done, ((job, place), result) in enumerate(zip(to_do, results, strict=True), 1):
            if isinstance(result, Rejected):
                result = CheckResult([unusable(str(result))]), b""
            else:
                settings.cache.store(*place, result)
            on_progress(done, len(to_do), done / len(to_do))
            yield job.take.source, result

    def _write_tables(self, rows: list[Row], choices: list[str]) -> None:
        cells = []
        for row, choice in zip(rows, choices, strict=True):
            verdict = row.verdict, row.codes, " ".join(finding.sentence for finding in row.findings)
            about = row.speaker, row.lighting, row.prompt_set, row.text, choice, row.set_aside
            cells.append([row.id, row.source, *verdict, *about, *row.measure_cells])
        write_table(self.out / CHECKS_TABLE, [*_COLUMNS, *Row.MEASURE_COLUMNS], cells)
        write_findings_table(self.out / FINDINGS_TABLE, rows)

    def _refuse_foreign(self) -> None:
        """Other files may share the folder, so long as none would be replaced."""
        names = {path.name for path in self.out.glob("*") if not is_litter(path.name)}
        table = self.out / CHECKS_TABLE
        is_ours = table.is_file() and b"verdict" in table.read_bytes()[:100]
        if WORK_FOLDER in names or (not is_ours and not names.isdisjoint(OUTPUTS)):
            raise AvirError(
                f"{self.out} holds a dataset, or a report that check did not write, "
                "so it was left alone. Choose another --out."
            )
