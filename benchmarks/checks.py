"""The checks on faults put into real clips, on clean ones, and on altered prompts.

The thresholds were chosen on clips of s1 whose place in `grid-s1-800`, modulo 13, is not 4, 7, 8, 10 or 12,
on every other AN4 string, and on the voices george and jackson. None of those is used here.
"""

import csv
import random
import sys
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from avir_landmarks.models import load_models
from avir_prep.media.audio import read_audio
from avir_prep.pipelines.options import find_model
from avir_prep.quality.rules.words import hear
from avir_prep.quality.thresholds import load_thresholds
from avir_prep.sources.grid import sentence_from_name
from avir_protocols.words import DIGITS, GRID_SLOTS
from common import session, timed_prep

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "support"))
from faults import FAULTS, Clip
from xm2vts_tree import spoken


def checked(source: Path, *options: str) -> list[dict[str, str]]:
    out = source.with_name(f"{source.name}-checks")
    timed_prep("check", source, "--out", out, "--no-cache", *options)
    with (out / "checks.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def inject(video: Path, seed: int, root: Path) -> None:
    clip, chance = Clip.load(video, load_models(find_model(None))), np.random.default_rng(seed)
    for name, (fault, _) in FAULTS.items():
        fault(clip, chance).write(root / name / f"{video.stem}.mp4")


def faults(videos: list[Path], scratch: Path) -> None:
    with ProcessPoolExecutor() as pool:
        list(pool.map(inject, videos, range(1, len(videos) + 1), [scratch / "faults"] * len(videos)))
    by_fault = defaultdict(list)
    for row in checked(scratch / "faults", "--no-misread"):
        by_fault[row["speaker"]].append(row)
    for name, (_, code) in FAULTS.items():
        rows = by_fault[name]
        missed = [row["source"][-10:-4] for row in rows if code not in row["findings"].split(";")]
        flagged = sum(row["verdict"] != "pass" for row in rows)
        print(f"{name:<22} flagged {flagged}/{len(rows)}; as {code} {len(rows) - len(missed)}", *missed)


def clean(name: str, videos: list[Path], scratch: Path) -> None:
    for video in videos:
        (scratch / name / video.parent.name).mkdir(parents=True, exist_ok=True)
        (scratch / name / video.parent.name / video.name).symlink_to(video.resolve())
    rows = checked(scratch / name, "--protocol", "grid")
    codes = Counter(code for row in rows if row["findings"] for code in row["findings"].split(";"))
    print(f"Clean, {name}: {dict(Counter(row['verdict'] for row in rows))}; {dict(codes)}", flush=True)


def flags(samples: np.ndarray, words: list[str], seed: int) -> dict[str, bool]:
    """Whether the true prompt is flagged, and one with a word dropped, added and replaced."""
    chance, is_digits = random.Random(seed), set(words) <= set(DIGITS)
    prompts = {"true": words}
    for kind in "dropped", "added", "replaced":
        at = chance.randrange(len(words))
        pool = DIGITS if is_digits else GRID_SLOTS[at] if kind == "replaced" else sum(GRID_SLOTS, ())
        other = chance.choice([word for word in pool if word != words[at]])
        middle = {"dropped": [], "added": [other, words[at]], "replaced": [other]}[kind]
        prompts[kind] = words[:at] + middle + words[at + 1 :]
    limits = load_thresholds()
    return {kind: bool(hear(samples, " ".join(text), (), limits).findings) for kind, text in prompts.items()}


def misreads(name: str, takes: list[tuple[np.ndarray, list[str]]]) -> None:
    with ProcessPoolExecutor() as pool:
        results = list(pool.map(flags, *zip(*takes, strict=True), range(len(takes))))
    counts = {kind: sum(result[kind] for result in results) for kind in results[0]}
    pooled = (sum(counts.values()) - counts["true"]) / 3 / len(takes)
    print(f"Misread, {name}, {len(takes)} takes: flagged {counts}; pooled {pooled:.1%}", flush=True)


def sound(path: Path) -> np.ndarray:
    return np.concatenate([block[:recorded] for block, recorded in read_audio(path, 0, 160_000)])


def digit_strings(data: Path) -> None:
    with (data / "digits-connected/transcripts.tsv").open() as file:
        rows = sorted(csv.DictReader(file, delimiter="\t"), key=lambda row: row["file"])
    strings = [
        (sound(data / "digits-connected" / row["file"]), row["words"].replace("oh", "zero").split())
        for row in rows
    ]
    misreads("AN4, four alterations of each", strings[1::2] * 4)
    chance, joined, isolated = random.Random(0), [], []
    for number in range(20):
        parts = chance.sample(strings[1::2], 3)
        joined.append(
            (np.concatenate([part for part, _ in parts]), [word for _, words in parts for word in words])
        )
        digits = [chance.randrange(10) for _ in range(20)]
        samples, _ = spoken(data, ["nicolas", "yweweler"][number % 2], digits, number)
        isolated.append((samples, [DIGITS[digit] for digit in digits]))
    misreads("three AN4 strings joined", joined)
    misreads("20 digits at 8 kHz", isolated)


if __name__ == "__main__":
    with session(__doc__) as (data, scratch):
        s1 = sorted(data.glob("grid-s1-800/**/*.mp4"))
        others = [
            v
            for v in sorted(data.glob("grid/*/*.mpg")) + sorted(data.glob("grid-720/*/*.mpg"))
            if v.parent.name != "s1"
        ]
        clean("s1", s1[4::13] + s1[7::13] + s1[8::13] + s1[10::13], scratch)
        clean("other speakers", others, scratch)
        for name, videos in ("s1", s1[4::13] + s1[7::13]), ("other speakers", others):
            misreads(name, [(sound(video), sentence_from_name(video.stem).split()) for video in videos])
        digit_strings(data)
        faults(s1[12::13][::3] + others, scratch)
