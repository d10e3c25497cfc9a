"""Mouth points against the every-frame recipe, lip motion kept, and steadiness on a still face."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from avir_prep import Clip, open_dataset
from common import ThesisRecipe, encode, pictures, repeated, session, timed_prep, with_noise


def built(source: Path, out: Path) -> list[Clip]:
    timed_prep("build-splits", source, "--out", out, "--no-cache")
    dataset = open_dataset(out)
    return [clip for split in dataset for clip in dataset[split]]


def lip_height(track: np.ndarray) -> np.ndarray:
    return track[:, 57, 1] - track[:, 51, 1]


def accuracy(name: str, source: Path, out: Path, recipe: ThesisRecipe) -> None:
    errors, motion = defaultdict(list), defaultdict(list)
    for clip in built(source, out):
        theirs, ours = recipe.landmarks(source / clip.source), clip.rgb_landmarks
        found = ~np.isnan(theirs[:, 0, 0])
        theirs, ours = theirs[found], ours[found]
        eyes = np.linalg.norm(theirs[:, 36] - theirs[:, 45], axis=1)
        errors[clip.speaker] += list(100 * np.linalg.norm(ours - theirs, axis=2)[:, 48:].mean(1) / eyes)
        motion[clip.speaker].append(lip_height(ours).std() / lip_height(theirs).std())
    for speaker, error in sorted(errors.items()):
        print(
            f"{name} {speaker}: mean {np.mean(error):.2f}%, 95th percentile {np.percentile(error, 95):.2f}% "
            f"of the eye distance; lip motion {np.mean(motion[speaker]):.2f} of the recipe's"
        )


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
        recipe = ThesisRecipe()
        accuracy("360x288", data / "grid", scratch / "a", recipe)
        accuracy("720x576", data / "grid-720", scratch / "b", recipe)
        unseen = sorted(data.glob("grid-s1-800/s1/*.mp4"))[7::20]
        accuracy("H.264, not tuned on,", repeated(unseen, len(unseen), scratch / "h"), scratch / "c", recipe)
