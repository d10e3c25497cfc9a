"""The checks on clean clips, on faults put into real ones, on cuts and second faces, and on altered prompts.

The limits for pictures were set on the tuning half of people.py. Those for misreads were set on clips of s1
whose place in `grid-s1-800`, modulo 13, is not 4, 7, 8, 10 or 12, on every other AN4 string, and on the
voices george and jackson, none of which is used here.
"""

import csv
import random
import sys
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import cv2
import numpy as np

from avir_landmarks.face_model import load_model
from avir_prep import open_dataset
from avir_prep.media.audio import read_audio
from avir_prep.pipelines.resources import find_model
from avir_prep.quality.rules.words import hear
from avir_prep.quality.thresholds import load_thresholds
from avir_prep.sources.grid import sentence_from_name
from avir_protocols.words import DIGITS, GRID_SLOTS
from common import session, timed_prep
from people import is_for_tuning

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "support"))
from faults import FAULTS, Clip
from xm2vts_tree import spoken


def checked(source: Path, scratch: Path, *options: object) -> list[dict[str, str]]:
    out = scratch / f"{source.name}-checks"
    timed_prep("check", source, "--out", out, "--no-cache", *options)
    with (out / "checks.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def load(video: Path) -> Clip:
    return Clip.load(video, load_model(find_model()))


def inject(video: Path, seed: int, root: Path) -> None:
    clip, chance = load(video), np.random.default_rng(seed)
    for name, (fault, _) in FAULTS.items():
        fault(clip, chance).write(root / name / video.stem / "take.mp4")


def faults(videos: list[Path], scratch: Path) -> None:
    with ProcessPoolExecutor() as pool:
        list(pool.map(inject, videos, range(100, len(videos) + 100), [scratch / "faults"] * len(videos)))
    (scratch / "faults/thresholds.toml").write_text("studio = true")
    by_fault = defaultdict(list)
    for row in checked(scratch / "faults", scratch, "--no-misread"):
        by_fault[row["speaker"]].append(row)
    for name, (_, code) in FAULTS.items():
        rows = by_fault[name]
        missed = [row["source"].split("/")[1] for row in rows if code not in row["findings"].split(";")]
        flagged = sum(row["verdict"] != "pass" for row in rows)
        print(f"{name:<22} flagged {flagged}/{len(rows)}; as {code} {len(rows) - len(missed)}", *missed)


def clean(source: Path, scratch: Path, *options: object) -> None:
    rows = checked(source, scratch, *options)
    for half in "tuning", "other":
        own = [row for row in rows if is_for_tuning(source / row["source"]) == (half == "tuning")]
        codes = Counter(code for row in own if row["findings"] for code in row["findings"].split(";"))
        print(
            f"{source.name}, {half}: {dict(Counter(row['verdict'] for row in own))}; {dict(codes)}", *options
        )


def combine(first: Path, second: Path, seed: int, root: Path) -> None:
    """Join two clips, and put the first, made smaller, beside the second's opening pause or its speech."""
    one, other, chance = load(first), load(second), random.Random(seed)
    cut, name, is_left = chance.randrange(3, 72), f"{first.stem}-{second.stem}.mp4", seed % 2 == 0
    replace(one, pictures=one.pictures[:cut] + other.pictures[cut:]).write(root / "cut" / name)
    zoom, pause = chance.uniform(0.5, 0.9), max(round(25 * other.speech_s[0]) - 6, 3)
    smaller = [cv2.warpAffine(own, np.diag([zoom, zoom, 1])[:2], (360, 288)) for own in one.pictures]
    waiting = [other.pictures[abs(n % (2 * pause) - pause)] for n in range(75)]
    for kind, others in ("silent", waiting), ("talking", other.pictures):
        pairs = [np.hstack(both if is_left else both[::-1]) for both in zip(smaller, others, strict=True)]
        replace(one, pictures=pairs).write(root / kind / ("left" if is_left else "right") / name)


def one_person(videos: list[Path], scratch: Path) -> None:
    pairs = random.Random(0).sample(
        [p for p in permutations(videos, 2) if p[0].parent.name != p[1].parent.name], 40
    )
    with ProcessPoolExecutor() as pool:
        list(pool.map(combine, *zip(*pairs, strict=True), range(40), [scratch / "two"] * 40))
    timed_prep(
        "build-splits", scratch / "two", "--out", scratch / "two-out", "--no-cache", "--crop", "lipnet"
    )
    counts = Counter()
    for clip in open_dataset(scratch / "two-out").clips:
        sides = {"left" if x < 360 else "right" for x in clip.rgb_landmarks[:, 51, 0]}
        counts[clip.speaker, "the speaker" if sides == {clip.id.split("/")[1]} else "another"] += 1
    print(
        f"Of 40 cuts, 40 beside a silent face and 40 beside a talking one, these were built: {dict(counts)}"
    )


def shift(video: Path, root: Path) -> None:
    clip = load(video)
    for frames in -5, -2, 0, 2, 3:
        shifted = replace(clip, audio=np.roll(clip.audio, 640 * frames))
        shifted.write(root / video.parent.name / str(frames) / f"{video.stem}.mp4")


def sittings(videos: list[Path], scratch: Path) -> None:
    with ProcessPoolExecutor() as pool:
        list(pool.map(shift, videos, [scratch / "shifted"] * len(videos)))
    rows = {
        row["source"].rpartition("/")[0]: row for row in checked(scratch / "shifted", scratch, "--no-misread")
    }
    for name, row in rows.items():
        print(f"Sitting {name}: a lag of {row['sound_lag_s']} s; warned: {'out_of_step' in row['findings']}")


def wrong_sentences(takes: list[tuple[np.ndarray, list[str]]]) -> None:
    """Each take with its own text, clear and in noise, and with another take's."""
    chance, sounds = np.random.default_rng(0), [samples for samples, _ in takes]
    noisy = [
        (own + chance.normal(0, own.std() / chance.uniform(1, 30), len(own))).clip(-32768, 32767)
        for own in sounds
    ]
    texts = [" ".join(words) for _, words in takes]
    cases = {
        "right": (sounds, texts),
        "right, in noise": (noisy, texts),
        "wrong": (sounds, np.roll(texts, len(texts) // 2)),
    }
    with ProcessPoolExecutor() as pool:
        for name, case in cases.items():
            print(
                f"Rejected as another sentence, {name}: {sum(pool.map(is_rejected, *case))} of {len(takes)}"
            )


def is_rejected(samples: np.ndarray, text: str) -> bool:
    return any(own.fails for own in hear(samples.astype(np.int16), str(text), (), load_thresholds()).findings)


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
        (studio := scratch / "studio.toml").write_text("studio = true")
        clean(data / "grid-more", scratch)
        clean(data / "grid-more", scratch, "--thresholds", studio)
        for name in "found/one", "found/short":
            clean(data / name, scratch)
        more = sorted(data.glob("grid-more/*/*.mpg"))
        others = [video for video in [*sorted(data.glob("grid/*/*.mpg")), *more] if not is_for_tuning(video)]
        faults(others, scratch)
        one_person(others, scratch)
        sittings(more, scratch)
        s1 = sorted(data.glob("grid-s1-800/**/*.mp4"))
        for name, videos in ("s1", s1[4::13] + s1[7::13]), ("other speakers", more):
            takes = [(sound(video), sentence_from_name(video.stem).split()) for video in videos]
            misreads(name, takes)
            wrong_sentences(takes)
        digit_strings(data)
