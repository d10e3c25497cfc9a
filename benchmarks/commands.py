"""Every command, Python call and window, from start-up to its end, on a small and a large input."""

import os
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat
from pathlib import Path

from avir_prep.corpus.records import Consent, Speaker
from avir_prep.corpus.store import Store
from avir_prep.exporters import FORMATS
from avir_prep.simulate.kinect import Scene
from avir_prep.simulate.performance import video_performance
from avir_prep.simulate.takes import write_take
from avir_prep.sources.grid import sentence_from_name
from avir_protocols.script import Prompt
from common import session, timed_prep, timed_window

CROPS = {"auto-avsr": "auto-avsr", "av-hubert": "auto-avsr", "lipnet": "lipnet"}
# With another thread, as in a notebook, so that the workers start afresh.
CALL = """
import threading, time
threading.Thread(target=time.sleep, args=(1e4,), daemon=True).start()
import avir_prep
"""
CALLS = {
    "build_splits": 'build_splits("timed", "called", protocol="grid", split_by="clip", no_cache=True)',
    "check": 'check("timed", "called-checks", no_cache=True)',
    "export, as clips": 'export("thesis", "called-clips", "clips")',
    "crop_video, of one": "crop_video(VIDEO)",
    "predict, of one": 'predict("model", VIDEO)',
    "open_dataset, and table": 'open_dataset("thesis").table()',
    "open_dataset, and collate of all": 'collate(list(avir_prep.open_dataset("thesis").clips))',
}


def timed_python(*arguments: str, folder: Path | None = None) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL, cwd=folder)
    return time.perf_counter() - start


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
    times |= {
        "baseline train, one epoch": timed_prep(
            "baseline", "train", dataset, "--out", root / "model", "--epochs", 1
        ),
        "baseline evaluate": timed_prep(
            "baseline", "evaluate", root / "model", dataset, "--out", root / "h.csv"
        ),
        "baseline liveness": timed_prep(
            "baseline", "liveness", root / "model", dataset, "--out", root / "live"
        ),
        "baseline predict, of one": timed_prep("baseline", "predict", root / "model", videos[0]),
        "review, to its first painting": timed_window("waveform.Waveform", "review", root / "timed"),
    }
    for name, call in CALLS.items():
        code = f"{CALL}avir_prep.{call}".replace("VIDEO", repr(str(videos[0])))
        times[f"avir_prep.{name}"] = timed_python("-c", code, folder=root)
    return times


def simulate(root: Path, number: int, video: Path) -> None:
    store, shown, text = Store(root), video_performance(video), sentence_from_name(video.stem)
    store.enrol(Speaker(f"p{number}", Consent(True)))
    write_take(
        store,
        f"p{number}",
        "even",
        Prompt("grid-01", "grid", text, text, "en"),
        Scene(shown.size, 620),
        shown,
    )


def on_takes(videos: list[Path], root: Path) -> dict[str, float]:
    """Simulated, at a Kinect's full size."""
    store = Store.for_recording(root / "corpus", simulated=True)
    with ProcessPoolExecutor() as pool:
        list(pool.map(simulate, repeat(store.root), range(len(videos)), videos))
    os.sync()
    corpus, dataset = store.root, root / "dataset"
    return {
        "check": timed_prep("check", corpus, "--no-cache", "--out", root / "checks"),
        "build-splits": timed_prep("build-splits", corpus, "--no-cache", "--out", dataset),
        "calibrate": timed_prep("calibrate", corpus, "--out", root / "kinect.json"),
        "convert": timed_prep("convert", corpus, "--out", root / "videos"),
        "export pix2pix": timed_prep("export", dataset, "--format", "pix2pix", "--out", root / "x"),
        "verify": timed_prep("verify", corpus),
        "merge": timed_prep("merge", corpus, "--out", root / "merged"),
        "review, to its first painting": timed_window("waveform.Waveform", "review", corpus),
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


if __name__ == "__main__":
    with session(__doc__) as (data, scratch):
        for command in (
            ["avir_prep", "--help"],
            ["avir_collect", "--help"],
            ["avir_prep", "check-script", "avir"],
        ):
            print(f"{' '.join(command)}: {min(timed_python('-m', *command) for _ in range(3)):.2f} s")
        print(f"demo: {timed_prep('demo', '--out', scratch / 'demo'):.1f} s")
        set_up = timed_window("setup.SetupWindow", "record", scratch / "new", "--device", "simulated")
        print(f"record, to its first painting: {set_up:.1f} s")
        s1 = sorted(data.glob("grid-s1-800/**/*.mp4"))
        table(
            "16 and 160 GRID clips", [on_videos(s1[4::step], scratch / f"clips-{step}") for step in (50, 5)]
        )
        table(
            "1, 8 and 32 Kinect takes",
            [on_takes(s1[7::25][:count], scratch / f"takes-{count}") for count in (1, 8, 32)],
        )
