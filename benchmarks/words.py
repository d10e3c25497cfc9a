"""Alignment against GRID's own times and on joined digits, and the features."""

import sys
import time
from pathlib import Path

import numpy as np

from avir_prep import open_dataset
from avir_prep.features import dct_features
from avir_prep.sources.timings import read_timings
from avir_prep.speech.aligner import align
from avir_prep.speech.recogniser import recogniser_for
from common import on_cores, session, timed_prep

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "support"))
from literal_features import literal_features
from xm2vts_tree import PHRASE, spoken, write_dv


def all_clips(path: Path) -> list:
    dataset = open_dataset(path)
    return [clip for split in ("train", "val", "test") for clip in dataset[split]]


def grid(name: str, videos: list[Path], scratch: Path) -> None:
    for video in videos:
        (scratch / "in" / video.parent.name).mkdir(parents=True, exist_ok=True)
        (scratch / "in" / video.parent.name / video.name).symlink_to(video.resolve())
    timed_prep("build-splits", scratch / "in", "--protocol", "grid", "--out", scratch / "out", "--no-cache")
    clips, truths = (
        all_clips(scratch / "out"),
        {video.stem: read_timings(video.with_suffix(".align")) for video in videos},
    )
    errors = np.array(
        [
            np.abs(np.array([w[1:] for w in clip.words]) - [w[1:] for w in truths[clip.id[-6:]]]).ravel()
            if clip.words
            else [np.inf] * 12
            for clip in clips
        ]
    )
    recogniser, sounds = recogniser_for(()), [(clip.audio, clip.text) for clip in clips if clip.words]
    with on_cores(1):
        start = time.perf_counter()
        seconds = sum(len(audio) / 16000 for audio, text in sounds if align(recogniser, audio, text))
        speed = seconds / (time.perf_counter() - start)
    shares = [
        f"{np.mean(part <= 0.0401):.1%} within 40 ms, {np.mean(part <= 0.0801):.1%} within 80"
        for part in (errors, errors[:, 1:])
    ]
    print(
        f"{name}, {len(clips)} clips: {shares[0]}; without each first start, "
        f"{shares[1]}; {speed:.0f}x real time",
        flush=True,
    )


def xm2vts(data: Path, scratch: Path) -> None:
    voices = sorted({path.name.split("_")[1] for path in data.glob("digits-isolated/*.wav")})
    faces, truths = sorted(data.glob("grid/s[2-5]/*.mpg")), {}
    for number, subject in enumerate(["001", "008", "010", "161"]):
        for session_number in range(1, 6):
            samples, spans = spoken(data, voices[number], PHRASE, seed=100 + session_number)
            write_dv(scratch / "in" / f"{subject}_{session_number}_1.avi", faces[number], samples)
            truths[f"{subject}/{subject}_{session_number}_1"] = spans
    timed_prep("build-splits", scratch / "in", "--protocol", "xm2vts", "--out", scratch / "out", "--no-cache")
    dataset = open_dataset(scratch / "out")
    inside = sum(
        a < (w.start_s + w.end_s) / 2 < b
        for clip in dataset["test"]
        for w, (a, b) in zip(clip.words, truths[clip.id], strict=False)
    )
    sizes = [len(dataset[f"XMTe{size}"]) / len(truths) for size in (6, 10, 15, 20)]
    print(
        f"{len(truths)} simulated XM2VTS videos: {sizes} windows each; "
        f"{inside} of {20 * len(truths)} midpoints inside"
    )


def features(clips: list) -> None:
    spent, found = [], []
    dct_features(clips[0], 25)  # So that importing SciPy is not timed.
    with on_cores(1):
        for function in dct_features, literal_features:
            start = time.perf_counter()
            found.append(np.concatenate([function(frames, 25) for frames in clips]))
            spent.append(time.perf_counter() - start)
    print(
        f"Features: {spent[1] / spent[0]:.1f}x the literal steps, "
        f"and within {np.abs(found[0] - found[1]).max():.3f} of them"
    )


if __name__ == "__main__":
    with session(__doc__) as (data, scratch):
        grid("grid", sorted(data.glob("grid/*/*.mpg")), scratch / "a")
        grid("s1, not tuned on", sorted(data.glob("grid-s1-800/*/*.mp4"))[3::5], scratch / "b")
        features([clip.rgb for clip in all_clips(scratch / "a" / "out")])
        xm2vts(data, scratch / "c")
