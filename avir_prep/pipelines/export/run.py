"""One export: choose the clips, write them in parallel, and publish the folder whole."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from avir_prep import __version__
from avir_prep.corpus import ledger
from avir_prep.dataset.origins import consenting_people, origins_of_dataset, rebuild_command
from avir_prep.dataset.reader import Dataset, open_dataset
from avir_prep.errors import AvirError, OptionError, Rejected
from avir_prep.exporters.base import Exporter, ExportItem, keeps_numerals
from avir_prep.exporters.formats import EXPORTERS
from avir_prep.pipelines.export.choice import choose_items
from avir_prep.pipelines.export.guard import list_own_files, refuse_foreign
from avir_prep.pipelines.options import ExportOptions
from avir_prep.quality.clip_record import with_attributes
from avir_prep.quality.report.tables import write_rows
from avir_prep.runtime.files import atomic_folder
from avir_prep.runtime.progress import OnProgress, Stage, log
from avir_prep.runtime.tables import write_table
from avir_prep.runtime.wording import count, listed
from avir_prep.runtime.workers import Workers
from avir_prep.vision.presets import CROP_SIZES, NO_CROP


@dataclass(frozen=True, repr=False)
class ExportReport:
    """The result of `export`."""

    path: Path
    counts: dict[str, int]
    """The number of clips that were written for each label."""
    left_out: dict[str, str]
    """Why the format could not hold each of the other clips, by id."""
    summary: str
    """What the command prints at the end."""

    def __repr__(self) -> str:
        return self.summary


def run_export(options: ExportOptions, on_progress: OnProgress) -> ExportReport:
    """Export a dataset. An earlier export in that folder is replaced, but never a file of the user's."""
    out, root = options.out.resolve(), options.root
    if options.tokenizer and options.format != "auto-avsr":
        raise OptionError("--tokenizer is for --format auto-avsr.")
    if root and not (root.startswith("/") or PureWindowsPath(root).is_absolute()):
        raise AvirError(f"--root must be an absolute path, and {root} is not.")
    exporter = EXPORTERS[options.format](out, PurePosixPath(root or out.as_posix()), options.tokenizer)
    with Workers(options.jobs) as workers:
        dataset = open_dataset(options.dataset)
        _check_crop(dataset, exporter, options.format)
        refuse_foreign(out)
        items, left_out = choose_items(dataset, exporter, options)
        for line in listed("Leaving out", [f"{item.clip.id}: {reason}" for item, reason in left_out]):
            log.info(line)
        if not items:
            raise AvirError(
                f"No clip is left to export: {left_out[0][1]}."
                if left_out
                else "No clip has those labels and values."
            )
        clips = [item.clip for item in items]
        people = consenting_people(dataset, clips)
        with ledger.making("export", out, origins_of_dataset(dataset), people) as making:
            with atomic_folder(out) as exporter.folder:
                try:
                    notes = _write_items(dataset, exporter, items, workers, Stage("Exporting", on_progress))
                finally:
                    workers.close()  # Before the folder that they write to is renamed or removed.
                    dataset.close()
                _write_lists(exporter.folder, dataset, options.format, items, left_out)
                # Again, since either may have changed meanwhile.
                consenting_people(dataset, clips)
                refuse_foreign(out)
            making.finish()
    counts = dict(Counter(item.label for item in items))
    written = ", ".join(f"{label} {size}" for label, size in counts.items())
    headline = f"Exported {count(len(items), 'clip')} to {out} ({written}); {len(left_out)} left out."
    reasons = {item.clip.id: reason for item, reason in left_out}
    return ExportReport(out, counts, reasons, "\n".join([headline, *notes]))


def _write_items(
    dataset: Dataset, exporter: Exporter, items: list[ExportItem], workers: Workers, progress: Stage
) -> list[str]:
    notes = list(exporter.prepare(dataset, items))
    numerals = [item.clip.id for item in items if any(map(str.isdigit, item.words))]
    if numerals and not keeps_numerals(dataset) and (exporter.wants_text or "text" in exporter.needs):
        notes.append(
            f"The text of {count(len(numerals), 'clip')}, such as {numerals[0]}, keeps numerals that "
            "could be read in several ways. Write them in words."
        )
    rejected = sum(not record.usable and record.split == "test" for record in dataset.records)
    if rejected and any(item.label == "test" for item in items):
        notes.append(
            f"The test split lacks {count(rejected, 'clip')} that the build rejected; see its clips.csv."
        )
    results = progress.counted(_results(exporter, items, workers), len(items))
    for label, group in groupby(items, lambda item: item.label):
        members = list(group)
        own = islice(results, len(members))
        exporter.write_label(label, members, own)
        for _ in own:  # Most formats have no use for the results, but their files must be whole.
            pass
    return notes


def _results(exporter: Exporter, items: list[ExportItem], workers: Workers) -> Iterator[Any]:
    results = workers.map(exporter.write_item, items, lambda item: item.clip.id)
    for item, result in zip(items, results, strict=True):
        if isinstance(result, Rejected):
            raise AvirError(f"{item.clip.id} could not be exported: {result}. Nothing was written.")
        yield result


def _write_lists(
    folder: Path,
    dataset: Dataset,
    format_name: str,
    items: list[ExportItem],
    left_out: list[tuple[ExportItem, str]],
) -> None:
    if left_out:
        rows = ((item.label, item.clip.id, reason) for item, reason in left_out)
        write_table(folder / "left-out.csv", ["label", "id", "reason"], rows)
    write_rows(folder / "manifest.csv", [_manifest_row(item) for item in items])
    record = {
        "format": format_name,
        "avir_version": __version__,
        "labels": Counter(item.label for item in items),
        "fps": dataset.fps,
        "crop": dataset.provenance["crop"],
        "simulated": dataset.provenance["simulated"],
    }
    (folder / "export.json").write_text(json.dumps(record, indent=2))
    list_own_files(folder)


def _manifest_row(item: ExportItem) -> dict[str, object]:
    clip = item.clip
    cells = {
        "label": item.label,
        "name": item.name,
        "id": clip.id,
        "speaker": clip.speaker,
        "stream": item.stream,
        "frames": clip.frame_count,
        "text": clip.text,
        "lighting": clip.lighting,
        "set": clip.prompt_set,
        "verdict": clip.verdict,
        "findings": clip.record.codes,
        "decision": clip.decision,
        "corrected": clip.record.is_corrected,
        "language": clip.language,
    }
    return with_attributes(cells, clip.attributes)


def _check_crop(dataset: Dataset, exporter: Exporter, format_name: str) -> None:
    crop, fps = dataset.provenance["crop"], exporter.fps or dataset.fps
    wanted = crop if not exporter.crops or crop in exporter.crops else exporter.crops[0]
    if crop == NO_CROP and wanted != crop:
        size, needed = tuple(dataset.provenance["crop_size"]), CROP_SIZES[wanted]
        if size != needed:
            raise AvirError(
                "{} needs crops of {}x{}, and this dataset's videos are {}x{}. ".format(
                    format_name, *needed, *size
                )
                + "Scale them, or build from videos of whole faces."
            )
        wanted = crop
    if (wanted, fps) != (crop, dataset.fps):
        raise AvirError(
            f"{format_name} needs the {wanted} crop at {fps:g} fps, "
            f"and this dataset was built with --crop {crop} at {dataset.fps:g} fps. "
            f"Build one with:\n  {rebuild_command(dataset.path, dataset.provenance, wanted, fps)}"
        )
