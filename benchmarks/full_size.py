"""A corpus of 4,500 short simulated takes and a GRID-shaped tree of 33,000 entries, and a tenth of each.

The takes are links to a few tiny files, so this measures what grows with their number, and not decoding.
"""

import os
import sys
import time
from dataclasses import replace
from itertools import islice, product
from pathlib import Path

import msgspec

from avir_prep import open_dataset
from avir_prep.corpus.records import Consent, Speaker, write_record
from avir_prep.corpus.store import TAKE_RECORD, Store
from avir_prep.simulate.face import Pose, portrait
from avir_prep.simulate.kinect import Scene, Sensor
from avir_prep.simulate.performance import drawn_performance
from avir_prep.simulate.takes import write_take
from avir_prep.sources import read_corpus
from avir_protocols.protocol import load_protocol
from avir_protocols.script import load_script
from common import encode, session, timed_prep, timed_window

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "support"))
from browser import chromium

SMALL = "--crop", "lipnet", "--grey", "--no-align"


def recorded_corpus(root: Path, speakers: int) -> Path:
    script, sensor = load_script("avir"), Sensor()
    seed = Store.for_recording(root.with_name(f"{root.name}-seed"), simulated=True)
    shown = drawn_performance(0.1)
    scene = Scene(
        shown.size,
        520,
        replace(sensor, colour=sensor.colour.scaled(0.25), infrared=sensor.infrared.scaled(0.75)),
    )
    write_take(seed, "seed", "even", script.prompts()[0], scene, shown)
    (record,), store = seed.takes("seed"), Store.for_recording(root, simulated=True)
    store.keep_script(script)
    for number in range(speakers):
        store.enrol(
            Speaker(
                name := f"s{number:02}", Consent(True), attributes={"sex": ["female", "male"][number % 2]}
            )
        )
        for lighting, prompt in product(script.lighting, script.prompts()):
            take = msgspec.structs.replace(record, speaker=name, lighting=lighting.id, prompt=prompt)
            write_record(store.folder_of(take) / TAKE_RECORD, take, durable=False)
            for path in seed.folder_of(record).glob("[!t]*"):
                os.link(path, store.folder_of(take) / path.name)
    return root


def grid_tree(root: Path, count: int) -> Path:
    video = encode(root.with_suffix(".mp4"), [portrait((160, 120), Pose(80 + 55j, 50))] * 2)
    names = map("".join, product("blps", "bgrw", "abiw", "abcdefghijklmnopqrstuvxyz", "z123456789", "anps"))
    for number, name in enumerate(islice(names, count)):
        folder = root / f"s{number % 33 + 1}"
        folder.mkdir(parents=True, exist_ok=True)
        os.link(video, folder / f"{name}.mp4")
        (folder / f"{name}.align").write_text("0 1000 sil\n1000 2000 bin\n")
    return root


def seconds(work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def measure(source: Path, layout: str, *protocol: str) -> None:
    out = source.with_name(f"{source.name}-dataset")
    build = "build-splits", source, "--out", out, *SMALL, *protocol
    times = {
        "first build": timed_prep(*build),
        "listing": seconds(lambda: read_corpus(source, load_protocol(layout))),
        "unchanged rebuild": timed_prep(*build),
        "opening": seconds(lambda: open_dataset(out)),
    }
    if not protocol:
        checks = source.with_name(f"{source.name}-checks")
        times["check"] = timed_prep("check", source, "--out", checks, "--no-misread")
        times["check again"] = timed_prep("check", source, "--out", checks, "--no-misread")
        times["review"] = timed_window("waveform.Waveform", "review", source)
        with chromium() as browser:
            times["report"] = seconds(
                lambda: (browser.get((checks / "report.html").as_uri()), browser.get_screenshot_as_png())
            )
        times["verify"] = timed_prep("verify", out)
        times["withdraw"] = timed_prep("withdraw", source, "s01", "--yes")
    print(
        f"{source.name}: {open_dataset(out)}\n  ",
        "; ".join(f"{name} {value:.2f} s" for name, value in times.items()),
        flush=True,
    )


if __name__ == "__main__":
    with session(__doc__) as (_, scratch):
        for speakers in 3, 30:
            measure(recorded_corpus(scratch / f"takes-{150 * speakers}", speakers), "folders")
        for count in 3_300, 33_000:
            measure(grid_tree(scratch / f"grid-{count}", count), "grid", "--protocol", "grid")
