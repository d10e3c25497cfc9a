"""Write and sum up what a lip reader has read."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

import numpy as np

from avir_prep.models import scoring
from avir_prep.models.evaluation import Transcription
from avir_prep.models.plots import draw_confusions
from avir_prep.runtime.tables import write_table
from avir_prep.runtime.wording import count

_MOST_POSITIONS = 20


def write_hypotheses(path: Path, transcriptions: list[Transcription]) -> Path:
    """Write the best hypotheses to `path` and the N-best lists beside it, and give the lists' path."""
    write_table(
        path,
        ["id", "reference", "hypothesis"],
        ((transcription.clip.id, *transcription.pair) for transcription in transcriptions),
    )
    lists = path.with_name(f"{path.stem}-n-best.csv")
    rows = (
        (clip.id, rank, text)
        for clip, hypotheses in transcriptions
        for rank, text in enumerate(hypotheses, 1)
    )
    write_table(lists, ["id", "rank", "hypothesis"], rows)
    return lists


def write_confusions(path: Path, transcriptions: list[Transcription]) -> Path:
    """Write the confusion matrix beside `path`, as a table and a picture, and give the table's path."""
    pairs = [
        pair
        for own in transcriptions
        for pair in zip_longest(*map(str.split, own.pair), fillvalue="(nothing)")
    ]
    words = sorted({word for pair in pairs for word in pair})
    numbers, counts = {word: n for n, word in enumerate(words)}, np.zeros((len(words), len(words)), int)
    for said, read in pairs:
        counts[numbers[said], numbers[read]] += 1
    table = path.with_name(f"{path.stem}-confusions.csv")
    write_table(
        table, ["said", *words], ([word, *row] for word, row in zip(words, counts.tolist(), strict=True))
    )
    draw_confusions(table.with_suffix(".png"), words, counts)
    return table


def summary(transcriptions: list[Transcription]) -> Iterator[str]:
    """Yield lines that give the word error rate: overall, by group, and by position in the sentence."""
    pairs = [transcription.pair for transcription in transcriptions]
    yield f"Word error rate: {_rate(pairs)}"
    for title, attribute in ("speaker", "speaker"), ("lighting", "lighting"), ("prompt set", "prompt_set"):
        groups = defaultdict(list)
        for transcription in transcriptions:
            groups[getattr(transcription.clip, attribute)].append(transcription.pair)
        if any(groups):
            yield f"By {title}:"
            yield from (f"  {name or '(none)':<12} {_rate(group)}" for name, group in sorted(groups.items()))
    shares = scoring.by_position(pairs)[:_MOST_POSITIONS]
    if len(shares) > 1:
        yield "By word position: " + "  ".join(f"{n}: {share:.0%}" for n, share in enumerate(shares, 1))


def _rate(pairs: scoring.Pairs) -> str:
    low, high = scoring.interval(pairs)
    return (
        f"{scoring.word_error_rate(pairs):.1%} (95% interval {low:.1%} to {high:.1%}; "
        f"{count(len(pairs), 'clip')})"
    )
