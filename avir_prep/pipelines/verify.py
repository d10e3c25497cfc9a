"""Check a corpus, a dataset or a copy of one against its checksums."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from avir_prep.corpus.store import Store, is_recorded_corpus
from avir_prep.errors import AvirError
from avir_prep.runtime.checksums import DATASET_LIST, Checksums, checksums_of, read_checksums, relative_name
from avir_prep.runtime.files import digests_of, is_litter
from avir_prep.runtime.progress import OnProgress, Stage
from avir_prep.runtime.wording import count, listed


def run_verify(folder: Path, against: Path | None, seal: bool, on_progress: OnProgress) -> str:
    """Check a folder, and give the summary. Raises AvirError with the files that are missing or changed.

    `against` is the original or a list of checksums. With `seal`, takes that have none first get them.
    """
    lines = [f"Recorded {count(_seal(folder), 'new checksum')}."] if seal else []
    expected = _expected_of(against or folder, is_original=bool(against))
    faults = list(_faults_in(folder, expected, Stage("Verifying", on_progress)))
    if others := _unlisted(folder, expected):
        mend = f"{against} lacks them." if against else "If they are sound, run this again with --seal."
        lines.append(f"No checksum covers {count(len(others), 'file')}, as {others[0]}. {mend}")
    if faults:
        headline = f"{count(len(faults), 'file')} of {len(expected)} failed. Restore them from a good copy."
        raise AvirError("\n".join([headline, *lines, *listed("Faults", faults, most=50)]))
    if not expected:
        raise AvirError("\n".join(["There are no checksums to verify.", *lines]))
    return "\n".join([*lines, f"All {count(len(expected), 'file')} match their checksums."])


def _expected_of(reference: Path, is_original: bool) -> Checksums:
    """An original also answers for the files that a corpus may change, and for any that it has not sealed."""
    if reference.is_file():
        return read_checksums(reference)
    if is_recorded_corpus(reference):
        store = Store(reference)
        sealed = store.checksums()
        others = [*store.records(), *_unlisted(reference, sealed)] if is_original else []
        return sealed | checksums_of(reference, others)
    if (reference / DATASET_LIST).is_file():
        return read_checksums(reference / DATASET_LIST)
    raise AvirError(
        f"{reference} has no checksums. A dataset gets them when it is built again. For an outside corpus, "
        "pass --against the source.sha256 that avir-prep check writes."
    )


def _faults_in(folder: Path, expected: Checksums, progress: Stage) -> Iterator[str]:
    found = progress.counted(digests_of(folder / name for name in expected), len(expected))
    for (name, digest), result in zip(expected.items(), found, strict=True):
        if isinstance(result, FileNotFoundError):
            yield f"{name} is missing"
        elif isinstance(result, OSError):
            yield f"{name} cannot be read ({result.strerror})"
        elif result != digest:
            yield f"{name} has changed"
    if is_recorded_corpus(folder):
        speakers = {name.split("/")[1] for name in expected if name.startswith("takes/")} - {
            *Store(folder).speaker_ids()
        }
        yield from (
            f"{name} is missing"
            for speaker in sorted(speakers)
            if (name := f"speakers/{speaker}.json") not in expected
        )


def _unlisted(folder: Path, expected: Checksums) -> list[Path]:
    """List the files of takes that no checksum covers."""
    files = (
        (path for take in Store(folder).take_folders() for path in take.iterdir())
        if is_recorded_corpus(folder)
        else ()
    )
    return [
        path for path in files if not is_litter(path.name) and relative_name(folder, path) not in expected
    ]


def _seal(corpus: Path) -> int:
    """Record the checksums that are lacking, and say how many."""
    store, by_speaker = Store(corpus), defaultdict(list)
    for path in _unlisted(corpus, store.checksums()):
        by_speaker[path.parts[-5]].append(path)
    for speaker, paths in by_speaker.items():
        with store.locked(speaker):
            store.seal(speaker, paths)
    return sum(map(len, by_speaker.values()))
