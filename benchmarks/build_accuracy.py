"""Mouth points against the every-frame recipe, lip motion kept, and steadiness on a still face."""

from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from avir_prep import Clip, open_dataset
from common import ThesisRecipe, encode, pictures, repeated, session, timed_prep, with_noise
from people import TUNING_SPEAKERS


def built(source: Path, out: Path, *options: str) -> list[Clip]:
    timed_prep("build-splits", source, "--out", out, "--no-cache", *options)
    return list(open_dataset(out).clips)


def lip_height(track: np.ndarray) -> np.ndarray:
    return track[:, 57, 1] - track[:, 51, 1]


def accuracy(source: Path, scratch: Path) -> None:
    videos = sorted(source.glob("*/*"))
    with ProcessPoolExecutor() as pool:
        references = dict(zip(videos, pool.map(recipe_landmarks, videos), strict=True))
    for model in "mesh", "dlib":
        by_speaker = defaultdict(list)
        for clip in built(source, scratch / model, "--landmarks", model):
            theirs = references[source / clip.source]
            found = ~np.isnan(theirs[:, 0, 0])
            theirs, ours = theirs[found], clip.rgb_landmarks[found]
            eyes = np.linalg.norm(theirs[:, 36] - theirs[:, 45], axis=1)[:, None, None]
            misses = 100 * (ours - theirs)[:, 48:] / eyes
            centre, points = np.linalg.norm(misses.mean(1), axis=1), np.linalg.norm(misses, axis=2)
            motion = lip_height(ours).std() / lip_height(theirs).std()
            by_speaker[clip.speaker].append((centre.mean(), points.mean(), motion))
        for half in "tuning", "other":
            own = [
                np.mean(rows, 0)
                for name, rows in by_speaker.items()
                if (name in TUNING_SPEAKERS) == (half == "tuning")
            ]
            (centre, points, motion), worst = np.median(own, 0), np.max(own, 0)
            print(
                f"{model}, {len(own)} {half} speakers: at the median, the centre {centre:.2f}% and the "
                f"points {points:.2f}% of the eye distance, and lip motion {motion:.2f} of the recipe's; "
                f"at worst {worst[0]:.2f}% and {worst[1]:.2f}%"
            )


def recipe_landmarks(video: Path) -> np.ndarray:
    return ThesisRecipe().landmarks(video)


def steadiness(data: Path, scratch: Path) -> None:
    firsts = {
        video.parent: video for video in sorted(data.glob("grid*/*/*.mpg")) if "damaged" not in str(video)
    }
    for number, video in enumerate(firsts.values()):
        still = next(pictures(video))
        encode(scratch / "still" / "s" / f"{number}.mp4", (with_noise(still, 3) for _ in range(100)), qp="0")
    means, largest = [], []
    for clip in built(scratch / "still", scratch / "still-out"):
        # Where a fixed point of the picture lands in each crop: the mouth's centre and its corners.
        mouth = clip.rgb_landmarks[0, [48, 54, 62]]
        landed = clip.rgb_transforms @ np.column_stack([mouth, np.ones(3)]).T
        moves = np.linalg.norm(np.diff(landed, axis=0), axis=1).max(1)
        means.append(moves.mean())
        largest.append(moves.max())
    print(
        f"{len(means)} still faces, noise sigma 3: the worst crop moves {max(means):.3f} px a frame; "
        f"the largest single move is {max(largest):.3f} px"
    )


if __name__ == "__main__":
    with session(__doc__) as (data, scratch):
        steadiness(data, scratch)
        speakers = [*data.glob("grid/s*"), *data.glob("grid-more/s*")]
        videos = [video for speaker in sorted(speakers) for video in sorted(speaker.glob("*.mpg"))[:3]]
        accuracy(repeated(videos, len(videos), scratch / "grid"), scratch)
