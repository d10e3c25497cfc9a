"""One export: choose the clips, report those left out, write in parallel, and publish the folder whole."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path, PurePosixPath, PureWindowsPath
from pkgutil import resolve_name
from typing import Any

from avir_prep import __version__
from avir_prep.corpus.ledger import rebuild_command
from avir_prep.dataset.reader import Dataset
from avir_prep.errors import AvirError, Rejected
from avir_prep.exporters import FORMATS
from avir_prep.exporters.base import Exporter, ExportItem
from avir_prep.runtime.files import atomic_folder, digest_of, is_litter, is_vacant
from avir_prep.runtime.tables import write_table
from avir_prep.runtime.wording import count
from avir_prep.runtime.workers import OnProgress, Workers
from avir_protocols.names import RESERVED_ON_WINDOWS
from avir_protocols.protocol import SPLITS

_RECORD = "export.json"


class Export:
    def __init__(
        self, dataset: Dataset, format_name: str, out: Path, root: str | None, tokenizer: Path | None
    ) -> None:
        self._dataset, self._format, self._out = dataset, format_name, out.resolve()
        kind: type[Exporter] = resolve_name(f"avir_prep.exporters.{FORMATS[format_name]}")
        self._exporter = kind(self._out, PurePosixPath(root or self._out.as_posix()), tokenizer)
        self.items: list[ExportItem] = []
        self.left_out: list[tuple[ExportItem, str]] = []
        if root and not (root.startswith("/") or PureWindowsPath(root).is_absolute()):
            raise AvirError(f"--root must be an absolute path, and {root} is not.")
        self._check_dataset()
        if not (is_vacant(out) or _is_untouched_export(out)):
            raise AvirError(
                f"{out} holds files that no export wrote, so it was left alone. Choose another --out."
            )

    def choose(self, labels: Sequence[str], stream: str | None, ignore_limits: bool) -> None:
        dataset, exporter = self._dataset, self._exporter
        clips = {label: list(dataset[label]) for label in map(dataset.label_like, labels or SPLITS)}
        everyone = [clip for members in clips.values() for clip in members]
        needs = [
            *exporter.needs,
            *(["text"] if exporter.wants_text and any(clip.text for clip in everyone) else []),
        ]
        speakers = _plain_names({clip.speaker: clip.speaker for clip in everyone})
        names = _plain_names(
            {clip.id: clip.id.removeprefix(f"{clip.speaker}/") for clip in everyone},
            {clip.id: clip.speaker for clip in everyone},
        )
        for label, members in clips.items():
            preferred = dataset.provenance["protocol"]["labels"].get(label, {}).get("streams")
            chosen = (
                stream or (preferred or ["rgb" if any("rgb" in c.streams for c in everyone) else "ir"])[0]
            )
            items = (
                ExportItem(c, label, chosen, speakers[c.speaker], f"{speakers[c.speaker]}-{names[c.id]}")
                for c in members
            )
            for item in sorted(items, key=lambda item: item.name):
                reason = _lack(item, needs) or exporter.unwritable(item)
                if not (reason or ignore_limits) and (reason := exporter.past_limits(item)):
                    reason += " (--ignore-limits keeps it)"
                self.left_out.append((item, reason)) if reason else self.items.append(item)

    def write(self, workers: Workers, on_progress: OnProgress) -> list[str]:
        """Returns what the user should be told."""
        exporter, sizes = self._exporter, Counter(item.label for item in self.items)
        with atomic_folder(self._out) as exporter.folder:
            try:
                notes = list(exporter.prepare(self._dataset, self.items))
                if (exporter.wants_text or "text" in exporter.needs) and (
                    numerals := sum(any(map(str.isdigit, item.words)) for item in self.items)
                ):
                    notes.append(
                        f"The text of {count(numerals, 'clip')} keeps numerals, "
                        "having no word times to say how they were read."
                    )
                results = self._results(workers, on_progress)
                for label, group in groupby(self.items, lambda item: item.label):
                    own = (next(results) for _ in range(sizes[label]))
                    exporter.write_label(label, list(group), own)
                    for _ in own:
                        pass
            finally:
                workers.close()  # Before the folder that they write to is renamed or removed.
            if self.left_out:
                rows = ((item.label, item.clip.id, reason) for item, reason in self.left_out)
                write_table(exporter.folder / "left-out.csv", ["label", "id", "reason"], rows)
            columns = ["label", "name", "id", "speaker", "stream", "frames", "text"]
            write_table(exporter.folder / "manifest.csv", columns, map(_manifest_row, self.items))
            record = {
                "format": self._format,
                "avir_version": __version__,
                "labels": sizes,
                "fps": self._dataset.fps,
            }
            record |= {name: self._dataset.provenance[name] for name in ("crop", "simulated")}
            record["files"] = len(_files_in(exporter.folder)) + 1
            (exporter.folder / _RECORD).write_text(json.dumps(record, indent=2))
        written = ", ".join(f"{label} {size}" for label, size in sizes.items())
        return [
            f"Exported {count(len(self.items), 'clip')} to {self._out} ({written}); "
            f"{len(self.left_out)} left out.",
            *notes,
        ]

    def _results(self, workers: Workers, on_progress: OnProgress) -> Iterator[Any]:
        results = workers.map(f"{__name__}:write_item", ((self._exporter, item) for item in self.items))
        for done, (item, result) in enumerate(zip(self.items, results, strict=True), 1):
            if isinstance(result, Rejected):
                raise AvirError(f"{item.clip.id} could not be exported: {result}. Nothing was written.")
            on_progress(done, len(self.items), done / len(self.items))
            yield result

    def _check_dataset(self) -> None:
        exporter, dataset = self._exporter, self._dataset
        crop = dataset.provenance["crop"]
        crop_fits = not exporter.crops or crop in exporter.crops
        if not crop_fits or (exporter.fps or dataset.fps) != dataset.fps:
            wanted, fps = crop if crop_fits else exporter.crops[0], exporter.fps or dataset.fps
            raise AvirError(
                f"{self._format} needs the {wanted} crop at {fps:g} fps, "
                f"and this dataset has {crop} at {dataset.fps:g}. "
                f"Build one with:\n  {rebuild_command(dataset.path, dataset.provenance, wanted, fps)}"
            )


def _lack(item: ExportItem, needs: Iterable[str]) -> str:
    clip = item.clip
    if item.stream not in clip.streams:
        return f"it has no {item.stream} stream"
    has = {
        "text": item.words,
        "audio": clip.has_audio,
        "word times": clip.words,
        "both streams": clip.streams[1:],
    }
    return next((f"the format needs {need}" for need in needs if not has[need]), "")


def _files_in(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*") if not path.is_dir() and not is_litter(path.name)]


def _is_untouched_export(folder: Path) -> bool:
    """Trainers and people add their own files to an export, and replacing it would lose them."""
    try:
        written, files = (folder / _RECORD).stat().st_mtime, _files_in(folder)
        expected = json.loads((folder / _RECORD).read_bytes())["files"]
        return len(files) <= expected and all(path.lstat().st_mtime <= written for path in files)
    except (OSError, ValueError, KeyError):
        return False


def write_item(exporter: Exporter, item: ExportItem) -> Any:
    return exporter.write_item(item)


def _manifest_row(item: ExportItem) -> list[Any]:
    return [
        item.label,
        item.name,
        item.clip.id,
        item.clip.speaker,
        item.stream,
        item.clip.frame_count,
        item.clip.text,
    ]


def _plain_names(wanted: dict[str, str], scopes: dict[str, str] | None = None) -> dict[str, str]:
    """Names of ASCII letters, digits and _ alone. Those that would clash within a scope get a digest."""
    plain = {key: re.sub(r"[^A-Za-z0-9]", "_", name)[-60:] for key, name in wanted.items()}
    plain = {key: name + "_" * bool(RESERVED_ON_WINDOWS.fullmatch(name)) for key, name in plain.items()}
    clash = {key: (scopes and scopes[key], name.lower()) for key, name in plain.items()}
    counts = Counter(clash.values())
    return {
        key: name if counts[clash[key]] == 1 else f"{name}_{digest_of(key)[:8]}"
        for key, name in plain.items()
    }
