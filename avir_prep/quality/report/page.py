"""Render report.html and DATASHEET.md. The page has no script and asks for no other file."""

import re
from base64 import b64encode
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from avir_prep import __version__
from avir_prep.corpus import UNKNOWN_SPEAKER, Plan, in_turn
from avir_prep.quality.clip_record import ClipRecord
from avir_prep.quality.findings import MEASURES, gravity_of
from avir_prep.quality.report import counts
from avir_prep.quality.report.timeline import first_timelines
from avir_prep.runtime.wording import count
from avir_protocols.protocol import Protocol
from avir_protocols.words import spoken_words

REPORT, DATASHEET = "report.html", "DATASHEET.md"
MOST_LISTED, MOST_PICTURES, MOST_TIMELINES = 5000, 500, 20


@dataclass(frozen=True)
class Subject:
    """The corpus or dataset that a report is about."""

    kind: Literal["corpus", "dataset"]
    protocol: Protocol
    simulated: bool
    plan: Plan
    enrolled: list[str] = field(default_factory=list)


class Film(NamedTuple):
    """Some frames of a clip, for the report to play."""

    record: ClipRecord
    jpeg: bytes
    """It has the frames one below another."""
    size: tuple[int, int]
    frame_count: int
    seconds: float


def render_report(
    subject: Subject,
    records: Sequence[ClipRecord],
    picture_of: Callable[[ClipRecord], bytes],
    films: Sequence[Film] = (),
) -> bytes:
    """Render the report. `picture_of` gives a JPEG of a record's worst finding, or nothing."""
    current = [record for record in records if not record.set_aside]
    usable = [record for record in records if record.usable]
    flagged = sorted(
        (record for record in current if record.findings),
        key=lambda record: gravity_of(record.findings),
        reverse=True,
    )
    # Every kind of fault gets some pictures, however many there are of the worst.
    pictured = in_turn(flagged[:MOST_LISTED], lambda record: record.findings[0].code)[:MOST_PICTURES]
    series = {
        title: [record.measures[name] for record in current if name in record.measures]
        for name, title in MEASURES.items()
    }
    series["Words a take"] = [len(record.text.split()) for record in current if record.text]
    return _render(
        REPORT,
        subject,
        records,
        coverage=counts.coverage(current or records, subject.plan, subject.enrolled),
        labels=counts.label_sizes(usable, subject.protocol),
        histograms={
            title: counts.histogram(values) for title, values in series.items() if len(set(values)) > 1
        },
        films=[(film, b64encode(film.jpeg).decode()) for film in films],
        timelines=first_timelines(records, MOST_TIMELINES),
        flagged=flagged[:MOST_LISTED],
        unlisted=max(len(flagged) - MOST_LISTED, 0),
        pictures={record.name: b64encode(picture_of(record)).decode() for record in pictured},
    )


def render_datasheet(
    subject: Subject, records: Sequence[ClipRecord], provenance: dict[str, Any], fps: float
) -> bytes:
    """Render the datasheet, as Markdown."""
    usable = [record for record in records if record.usable]
    texts = Counter(record.text for record in usable if record.text)
    return _render(
        DATASHEET,
        subject,
        records,
        provenance=provenance,
        fps=fps,
        texts=texts,
        in_two_splits=len({(record.speaker, record.split) for record in usable})
        > len({record.speaker for record in usable}),
        vocabulary=len(
            {word for own in {(r.text, r.language) for r in usable} for word in spoken_words(*own)}
        ),
        has_unknown=any(record.speaker == UNKNOWN_SPEAKER for record in usable),
        lightings=Counter(record.lighting for record in usable if record.lighting),
        streams=Counter(" and ".join(record.streams) for record in usable),
    )


def _render(name: str, subject: Subject, records: Sequence[ClipRecord], **values: Any) -> bytes:
    is_page = name.endswith(".html")
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=is_page,
        finalize=None if is_page else _as_markdown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    current = [record for record in records if not record.set_aside]
    usable = [record for record in records if record.usable]
    values |= {
        "subject": subject,
        "version": __version__,
        "count": count,
        "usable": usable,
        "speakers": len({record.speaker for record in usable}),
        "set_aside": len(records) - len(current),
        "verdicts": Counter(record.verdict for record in current),
        "codes": Counter(
            code for record in current for code in dict.fromkeys(f.code for f in record.findings)
        ).most_common(),
        "partitions": counts.partitions(usable),
    }
    return environment.get_template(f"{name}.jinja").render(values).encode()


def _as_markdown(value: object) -> str:
    return re.sub(r"([\\`*_<>\[\]|#&])", r"\\\1", " ".join(str(value).split()))
