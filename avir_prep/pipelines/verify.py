"""Check a corpus, a dataset or a copy of one against its checksums."""

from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from avir_prep.corpus.store import Store, is_recorded_corpus
from avir_prep.errors import AvirError
from avir_prep.runtime.checksums import DATASET_LIST, Checksums, checksums_of, read_checksums, relative_name
from avir_prep.runtime.files import digest_or_error, is_litter
from avir_prep.runtime.workers import OnProgress, available_cores


def expected_of(reference: Path, is_original: bool) -> Checksums:
    """An original also answers for the files that a corpus may change, and for any that it has not sealed."""
    if reference.is_file():
        return read_checksums(reference)
    if is_recorded_corpus(reference):
        store = Store(reference)
        sealed = store.checksums()
        others = [*store.records(), *unlisted(reference, sealed)] if is_original else []
        return sealed | checksums_of(reference, others)
    if (reference / DATASET_LIST).is_file():
        return read_checksums(reference / DATASET_LIST)
    raise AvirError(
        f"{reference} has no checksums. A dataset gets them when it is built again. For an outside corpus, "
        "pass --against the source.sha256 that avir-prep check writes."
    )


def faults_in(folder: Path, expected: Checksums, on_progress: OnProgress) -> Iterator[str]:
    pool = ThreadPoolExecutor(min(available_cores(), 4))
    try:
        found = pool.map(digest_or_error, (folder / name for name in expected))
        for done, ((name, digest), result) in enumerate(zip(expected.items(), found, strict=True), 1):
            if isinstance(result, OSError):
                yield (
                    f"{name} is missing"
                    if isinstance(result, FileNotFoundError)
                    else f"{name} cannot be read ({result.strerror})"
                )
            elif result != digest:
                yield f"{name} has changed"
            on_progress(done, len(expected), done / len(expected))
    finally:
        pool.shutdown(cancel_futures=True)
    if is_recorded_corpus(folder):
        speakers = {name.split("/")[1] for name in expected if name.startswith("takes/")} - {
            *Store(folder).speaker_ids()
        }
        yield from (
            f"{name} is missing"
            for speaker in sorted(speakers)
            if (name := f"speakers/{speaker}.json") not in expected
        )


def unlisted(folder: Path, expected: Checksums) -> list[Path]:
    """The files of takes that no checksum covers."""
    files = (
        (path for take in Store(folder).take_folders() for path in take.iterdir())
        if is_recorded_corpus(folder)
        else ()
    )
    return [
        path for path in files if not is_litter(path.name) and relative_name(folder, path) not in expected
    ]


def seal(corpus: Path) -> int:
    """Record the checksums that are lacking, and say how many."""
    store, by_speaker = Store(corpus), defaultdict(list)
    for path in unlisted(corpus, store.checksums()):
        by_speaker[path.parts[-5]].append(path)
    for speaker, paths in by_speaker.items():
        with store.locked(speaker):
            store.seal(speaker, paths)
    return sum(map(len, by_speaker.values()))
