"""Every command, from start-up to its end, on a small and a large input."""

import shutil
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

from avir_prep.corpus.records import Consent, Speaker
from avir_prep.corpus.store import Store
from avir_prep.exporters import FORMATS
from avir_prep.simulate.kinect import Scene
from avir_prep.simulate.performance import video_performance
from avir_prep.simulate.takes import write_take
from avir_prep.sources.grid import sentence_from_name
from avir_protocols.script import Prompt
from common import session, timed_prep

CROPS = {"auto-avsr": "auto-avsr", "av-hubert": "auto-avsr", "lipnet": "lipnet"}


def on_videos(videos: list[Path], root: Path) -> dict[str, float]:
    for name, suffixes in ("timed", [".mp4", ".align"]), ("bare", [".mp4"]):
        (root / name / "s1").mkdir(parents=True)
        for path in (video.with_suffix(suffix) for video in videos for suffix in suffixes):
            (root / name / "s1" / path.name).symlink_to(path.resolve())
    grid, dataset = ("--protocol", "grid", "--split-by", "clip"), root / "thesis"
    build = "build-splits", root / "timed", *grid, "--cache", root / "cache"
    times = {
        "build-splits": timed_prep(*build, "--out", dataset),
        "build-splits, unchanged": timed_prep(*build, "--out", dataset),
        "build-splits, another crop": timed_prep(*build, "--out", root / "lipnet", "--crop", "lipnet"),
        "build-splits, aligning": timed_prep(
            "build-splits", root / "bare", *grid, "--no-cache", "--out", root / "aligned"
        ),
        "check": timed_prep("check", root / "timed", "--no-cache", "--out", root / "checks"),
        "verify": timed_prep("verify", dataset),
    }
    timed_prep(*build, "--out", root / "auto-avsr", "--crop", "auto-avsr")
    for name in (name for name in FORMATS if name != "pix2pix"):
        times[f"export {name}"] = timed_prep(
            "export", root / CROPS.get(name, "thesis"), "--format", name, "--out", root / "x"
        )
        shutil.rmtree(root / "x")
    return times | {
        "baseline train, one epoch": timed_prep(
            "baseline", "train", dataset, "--out", root / "model", "--epochs", 1
        ),
        "baseline evaluate": timed_prep(
            "baseline", "evaluate", root / "model", dataset, "--out", root / "h.csv"
        ),
        "baseline liveness": timed_prep(
            "baseline", "liveness", root / "model", dataset, "--out", root / "live"
        ),
    }


def on_takes(videos: list[Path], root: Path) -> dict[str, float]:
    """Simulated, at a Kinect's full size."""
    store = Store.for_recording(root / "corpus", simulated=True)
    for number, video in enumerate(videos):
        shown, text = video_performance(video), sentence_from_name(video.stem)
        store.enrol(Speaker(f"p{number}", Consent(True)))
        write_take(
            store,
            f"p{number}",
            "even",
            Prompt("grid-01", "grid", text, text, language="en"),
            Scene(shown.size, 620),
            shown,
        )
    corpus, dataset = store.root, root / "dataset"
    return {
        "check": timed_prep("check", corpus, "--no-cache", "--out", root / "checks"),
        "build-splits": timed_prep("build-splits", corpus, "--no-cache", "--out", dataset),
        "calibrate": timed_prep("calibrate", corpus, "--out", root / "kinect.json"),
        "convert": timed_prep("convert", corpus, "--out", root / "videos"),
        "export pix2pix": timed_prep("export", dataset, "--format", "pix2pix", "--out", root / "x"),
        "verify": timed_prep("verify", corpus),
        "withdraw": timed_prep("withdraw", corpus, "p0", "--yes"),
    }


def table(title: str, columns: list[dict[str, float]]) -> None:
    rows = defaultdict(list)
    for column in columns:
        for name, seconds in column.items():
            rows[name].append(f"{seconds:.1f}")
    print(
        title, *(f"| `{name}` | {' | '.join(cells)} |" for name, cells in rows.items()), sep="\n", flush=True
    )


def quick(*command: str) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", *command], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


if __name__ == "__main__":
    with session(__doc__) as (data, scratch):
        for command in (
            ["avir_prep", "--help"],
            ["avir_collect", "--help"],
            ["avir_prep", "check-script", "avir"],
        ):
            print(f"{' '.join(command)}: {min(quick(*command) for _ in range(3)):.2f} s")
        print(f"demo: {timed_prep('demo', '--out', scratch / 'demo'):.1f} s")
        s1 = sorted(data.glob("grid-s1-800/**/*.mp4"))
        table(
            "16 and 160 GRID clips", [on_videos(s1[4::step], scratch / f"clips-{step}") for step in (50, 5)]
        )
        table(
            "1 and 8 Kinect takes",
            [on_takes(s1[7::100][:count], scratch / f"takes-{count}") for count in (1, 8)],
        )
