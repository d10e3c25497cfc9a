"""Choose and name the clips of an export, and say why the format cannot hold the others."""

import re
from collections import Counter
from collections.abc import Iterable

from avir_prep.dataset.clip import Clip
from avir_prep.dataset.reader import Dataset
from avir_prep.errors import AvirError
from avir_prep.exporters.base import Exporter, ExportItem, text_of
from avir_prep.pipelines.options import ExportOptions
from avir_prep.runtime.files import digest_of
from avir_protocols.names import RESERVED_ON_WINDOWS
from avir_protocols.protocol import SPLITS


def choose_items(
    dataset: Dataset, exporter: Exporter, options: ExportOptions
) -> tuple[list[ExportItem], list[tuple[ExportItem, str]]]:
    """Give the items to write, by label and then by name, and those left out with their reasons."""
    clips = {
        label: _filtered(dataset, label, options)
        for label in map(dataset.label_like, options.split or SPLITS)
    }
    everyone = [clip for members in clips.values() for clip in members]
    needs = list(exporter.needs)
    if exporter.wants_text and any(clip.text for clip in everyone):
        needs.append("text")
    speakers = _plain_names({clip.speaker: clip.speaker for clip in everyone})
    names = _plain_names(
        {clip.id: clip.id.removeprefix(f"{clip.speaker}/") for clip in everyone},
        {clip.id: clip.speaker for clip in everyone},
    )
    usual_stream = "rgb" if any("rgb" in clip.streams for clip in everyone) else "ir"
    items, left_out = [], []
    for label, members in clips.items():
        preferred = dataset.provenance["protocol"]["labels"].get(label, {}).get("streams")
        stream = options.stream or (preferred[0] if preferred else usual_stream)
        named = [
            ExportItem(
                clip,
                label,
                stream,
                speakers[clip.speaker],
                f"{speakers[clip.speaker]}-{names[clip.id]}",
                text_of(clip, dataset),
            )
            for clip in members
        ]
        for item in sorted(named, key=lambda item: item.name):
            reason = _lack(item, needs) or exporter.unwritable(item)
            if not (reason or options.ignore_limits) and (limit := exporter.past_limits(item)):
                reason = f"{limit} (--ignore-limits keeps it)"
            if reason:
                left_out.append((item, reason))
            else:
                items.append(item)
    return items, left_out


def _filtered(dataset: Dataset, label: str, options: ExportOptions) -> list[Clip]:
    named = {"verdict": options.verdict, "speaker": options.speaker}
    try:
        return list(
            dataset[label].where(**options.where).where(**{name: own for name, own in named.items() if own})
        )
    except (KeyError, TypeError) as error:
        raise AvirError(error.args[0]) from None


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


def _plain_names(wanted: dict[str, str], scopes: dict[str, str] | None = None) -> dict[str, str]:
    """Give names of ASCII letters, digits and _ alone. Those that would clash within a scope get a digest."""
    plain = {}
    for key, name in wanted.items():
        name = re.sub(r"[^A-Za-z0-9]", "_", name)[-60:]
        plain[key] = f"{name}_" if RESERVED_ON_WINDOWS.fullmatch(name) else name
    places = {key: (scopes[key] if scopes else "", name.lower()) for key, name in plain.items()}
    counts = Counter(places.values())
    return {
        key: name if counts[places[key]] == 1 else f"{name}_{digest_of(key)[:8]}"
        for key, name in plain.items()
    }
