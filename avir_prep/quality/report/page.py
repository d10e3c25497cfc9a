"""report.html and DATASHEET.md. The page has no script and asks for no other file."""

import re
from base64 import b64encode
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from avir_prep import __version__
from avir_prep.corpus import Plan, in_turn
from avir_prep.quality.findings import MEASURES, gravity_of
from avir_prep.quality.report import counts
from avir_prep.quality.report.tables import Row
from avir_prep.runtime.wording import count
from avir_protocols.protocol import Protocol
from avir_protocols.words import spoken_words

REPORT, DATASHEET = "report.html", "DATASHEET.md"
MOST_LISTED, MOST_PICTURES = 5000, 500


@dataclass(frozen=True)
class Subject:
    kind: Literal["corpus", "dataset"]
    protocol: Protocol
    simulated: bool
    plan: Plan
    enrolled: list[str] = field(default_factory=list)


def render_report(subject: Subject, rows: Sequence[Row], picture_of: Callable[[Row], bytes]) -> bytes:
    """`picture_of` gives a JPEG of a row's worst finding, or nothing."""
    current, usable = [row for row in rows if not row.set_aside], [row for row in rows if row.usable]
    flagged = sorted(
        (row for row in current if row.findings), key=lambda row: gravity_of(row.findings), reverse=True
    )
    # Every kind of fault gets some pictures, however many there are of the worst.
    pictured = in_turn(flagged[:MOST_LISTED], lambda row: row.findings[0].code)[:MOST_PICTURES]
    series = {
        title: [row.measures[name] for row in current if name in row.measures]
        for name, title in MEASURES.items()
    }
    series["Words a take"] = [len(row.text.split()) for row in current if row.text]
    return _render(
        REPORT,
        subject,
        rows,
        coverage=counts.coverage(current or rows, subject.plan, subject.enrolled),
        labels=counts.label_sizes(usable, subject.protocol),
        histograms={title: counts.histogram(values) for title, values in series.items() if values},
        flagged=flagged[:MOST_LISTED],
        unlisted=max(len(flagged) - MOST_LISTED, 0),
        pictures={row.source: b64encode(picture_of(row)).decode() for row in pictured},
    )


def render_datasheet(subject: Subject, rows: Sequence[Row], provenance: dict[str, Any], fps: float) -> bytes:
    usable = [row for row in rows if row.usable]
    texts = Counter(row.text for row in usable if row.text)
    return _render(
        DATASHEET,
        subject,
        rows,
        provenance=provenance,
        fps=fps,
        texts=texts,
        vocabulary=len({word for text in texts for word in spoken_words(text)}),
        lightings=Counter(row.lighting for row in usable if row.lighting),
        streams=Counter(" and ".join(row.streams) for row in usable),
    )


def _render(name: str, subject: Subject, rows: Sequence[Row], **values: Any) -> bytes:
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
    current, usable = [row for row in rows if not row.set_aside], [row for row in rows if row.usable]
    values |= {
        "subject": subject,
        "version": __version__,
        "count": count,
        "usable": usable,
        "speakers": len({row.speaker for row in usable}),
        "set_aside": len(rows) - len(current),
        "verdicts": Counter(row.verdict for row in current),
        "codes": Counter(
            code for row in current for code in dict.fromkeys(f.code for f in row.findings)
        ).most_common(),
        "partitions": counts.partitions(usable),
    }
    return environment.get_template(f"{name}.jinja").render(values).encode()


def _as_markdown(value: object) -> str:
    return re.sub(r"([\\`*_<>\[\]|#&])", r"\\\1", " ".join(str(value).split()))
