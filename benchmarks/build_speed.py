"""The whole build-splits command against the thesis's recipe, and against decoding alone."""

import shutil
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from statistics import median

from common import ThesisRecipe, as_1080p, decoded, on_cores, repeated, session, timed_prep

ROUNDS = 3


def compare(name: str, source: Path, rival_name: str, rival: Callable[[Path], object]) -> None:
    """The rival does a third of the clips between our runs, so that both meet the same machine."""
    videos, out = sorted(source.glob("*/*")), source.with_name("out")
    ours: dict[int, list[float]] = {1: [], 2: []}
    theirs = 0.0
    for turn in range(ROUNDS):
        for cores, times in ours.items():
            with on_cores(cores):
                times.append(timed_prep("build-splits", source, "--out", out, "--no-cache"))
            assert ",rejected," not in (out / "clips.csv").read_text()
            shutil.rmtree(out)
        with on_cores(1):
            start = time.perf_counter()
            for video in videos[turn::ROUNDS]:
                rival(video)
            theirs += time.perf_counter() - start
    one, two = median(ours[1]), median(ours[2])
    ratio = f"{theirs / one:.1f}x as fast" if theirs > one else f"{one / theirs:.2f}x as long"
    print(
        f"{name}, {len(videos)} clips: {one:.1f} s on one core; {rival_name} {theirs:.1f} s; {ratio}. "
        f"Two cores {two:.1f} s, {one / two:.2f}x one.",
        flush=True,
    )


if __name__ == "__main__":
    with session(__doc__) as (data, scratch):
        recipe = ThesisRecipe().landmarks
        small, large = sorted(data.glob("grid/*/*.mpg")), sorted(data.glob("grid-720/*/*.mpg"))
        compare("360x288", repeated(small, 112, scratch / "360"), "thesis recipe", recipe)
        compare("720x576", repeated(large, 20, scratch / "720"), "thesis recipe", recipe)
        compare("720x576", repeated(large, 50, scratch / "720-more"), "thesis recipe", recipe)
        full = [as_1080p(video, scratch / "s4" / f"{video.stem}.mp4") for video in large[:4]]
        compare("1080p", repeated(full, 20, scratch / "1080"), "decoding", lambda v: deque(decoded(v), 0))
