"""What a rebuild owes to the dataset that it replaces: its clips, and the decisions it was built with."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from avir_prep.corpus import Take, consent, ledger
from avir_prep.dataset.origins import origins_of_dataset
from avir_prep.dataset.reader import Dataset
from avir_prep.dataset.records import read_clip_table
from avir_prep.errors import AvirError
from avir_prep.pipelines.build_splits.outcome import ClipOutcome
from avir_prep.quality.clip_record import ClipRecord
from avir_prep.runtime.files import printable
from avir_prep.runtime.wording import count, listed

_MOST_NAMED = 20


class EarlierBuild:
    """The dataset that is in `out` now. It has no clips if there is none."""

    def __init__(self, out: Path) -> None:
        self._out, self._entry = out, ledger.find("dataset", out)
        self._stamp = ledger.stamp_of("dataset", out)
        self._origins = self._entry.origins if self._entry else []
        self._digests: dict[str, str] = {}
        self._provenance: dict[str, Any] = {}
        records = []
        try:
            dataset = Dataset(out)
        except AvirError:
            with suppress(AvirError):  # With the index gone, the table still says what there was.
                records = read_clip_table(out)
        else:
            records, self._digests, self._provenance = (
                dataset.records,
                dataset.source_digests,
                dataset.provenance,
            )
            self._origins = origins_of_dataset(dataset)
        self.clips = {record.id: record for record in records if record.usable}

    def is_outdated(self) -> bool:
        """Tell whether the dataset has been replaced since it was read."""
        return self._stamp != ledger.stamp_of("dataset", self._out)

    def decisions_file(self) -> Path | None:
        """Find the file that was named with --decisions, if one was. Raises AvirError if it has gone."""
        places = []
        if self._entry and self._stamp and "--decisions" in (arguments := self._entry.arguments):
            places.append(Path(arguments[arguments.index("--decisions") + 1]))
        if relative := self._provenance.get("decisions_file"):
            places.append((self._out.resolve() / relative).resolve())
        if places and not any(path.is_file() for path in places):
            raise AvirError(
                f"{self._out} was built with the decisions in {places[0]}, which is gone. Name it with "
                "--decisions, or pass --forget-decisions to build the clips that it rejected."
            )
        return next((path for path in places if path.is_file()), None)

    def refuse_lost_sources(self, source: Path, takes: Sequence[Take], digests: Mapping[Path, str]) -> None:
        """Stop before any work if the files of earlier clips are gone, and not just moved or edited."""
        by_source = {take.source: take for take in takes}
        earlier_sources = {record.source for record in self.clips.values()}
        contents = {take.source: digests[take.video] for take in takes if take.video in digests}
        newcomers = Counter(digest for name, digest in contents.items() if name not in earlier_sources)
        is_same_source = (
            not self._digests
            or not set(contents.values()).isdisjoint(self._digests.values())
            or ledger.origin_of(source) in self._origins[:1]
        )
        lost, moved = [], set()
        for record in self.clips.values():
            take, digest = by_source.get(record.source), self._digests.get(record.id, "")
            if take and is_same_source and (take.set_aside or _has_its_files(take, record)):
                continue
            if newcomers[digest] and not take and record.source not in moved:
                newcomers[digest] -= 1
                moved.add(record.source)
            elif record.source not in moved:
                lost.append(record)
        self._refuse(lost, f"are not in {source}")

    def refuse_spoilt_sources(self, outcomes: Sequence[ClipOutcome], digests: Mapping[Path, str]) -> None:
        """Stop before publishing if earlier clips are now rejected because their files changed or went."""
        rejected = {o.take.name: o for o in outcomes if not o.is_built and not o.take.set_aside}
        lost, reasons = [], {}
        for record in self.clips.values():
            if outcome := rejected.get(record.name) or rejected.get(record.source):
                take, before = outcome.take, self._digests.get(record.id)
                has_changed = digests.get(take.video, before) != before
                is_unreadable = not take.files <= digests.keys() and "cannot be read (" in outcome.reason
                if has_changed or is_unreadable or not _has_its_files(take, record):
                    lost.append(record)
                    reasons[record.id] = f": {outcome.reason}"
        self._refuse(lost, "can no longer be built", reasons)

    def _refuse(self, lost: list[ClipRecord], fault: str, reasons: Mapping[str, str] | None = None) -> None:
        withdrawn = consent.people_without_consent(self._origins) if lost else set()
        names = [
            record.name + (reasons or {}).get(record.id, "")
            for record in lost
            if record.person not in withdrawn
        ]
        if names:
            title = (
                f"The sources of {count(len(names), 'clip')} of the {len(self.clips)} in {self._out} {fault}"
            )
            lines = "\n".join(listed(title, names, _MOST_NAMED)).strip()
            raise AvirError(
                f"{lines}\nThe dataset was left as it is. Put the files back, choose another --out, "
                "or pass --replace to drop those clips."
            )


def relative_to_dataset(path: Path | None, out: Path) -> str:
    """Say how to reach a file from the dataset, which holds no absolute path."""
    if path is None:
        return ""
    try:
        return printable(Path(os.path.relpath(path.resolve(), out.resolve())).as_posix())
    except ValueError:  # It is on another drive.
        return printable(path.name)


def _has_its_files(take: Take, record: ClipRecord) -> bool:
    has_streams = all(getattr(take, stream) for stream in record.streams)
    return has_streams and all(path.exists() for path in take.files)
