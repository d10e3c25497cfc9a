"""Paired builds and train-ir on takes simulated from real GRID faces, and calibration on a real board."""

import subprocess
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from avir_prep import open_dataset
from avir_prep.corpus.records import Consent, Speaker
from avir_prep.corpus.store import Store
from avir_prep.simulate.kinect import Camera, Scene, Sensor
from avir_prep.simulate.performance import Performance
from avir_prep.simulate.takes import write_take
from avir_protocols.script import Prompt
from common import ThesisRecipe, pictures, prep_command, session, timed_prep

# A published sensor (iai_kinect2's 196605135147), which nothing in the product is given.
SENSOR = Sensor(
    Camera((1920, 1080), 1057, (954.9, 523.7), (0.0563, -0.0742, 0.0241), 52.05, (0, 0.62, 0.97)),
    Camera((512, 424), 365.9, (243.0, 207.7), (0.0966, -0.283, 0.1052)),
)
DISTANCES_MM = (500, 800, 600, 700, 550, 750, 650)
HELD_OUT = "s2", "s20", "s22"


def simulate(root: Path, video: Path, distance_mm: int, light: str, frames: int) -> tuple[str, np.ndarray]:
    """The take's id, and where the every-frame recipe's mouth points really are in its IR picture."""
    shown = list(pictures(video))[:frames]
    scene = Scene(shown[0].shape[1::-1], distance_mm, SENSOR)
    prompt = Prompt(video.stem, "grid", "", "")
    write_take(
        Store(root), video.parent.name, light, prompt, scene, Performance(shown, np.zeros(frames * 533, "f4"))
    )
    mouths = ThesisRecipe().landmarks(video)[:frames, 48:]
    truth = SENSOR.infrared.project(scene.locate(mouths.reshape(-1, 2))).reshape(mouths.shape)
    return f"{video.parent.name}/{light}/{video.stem}", truth


def corpus(root: Path, videos: list[Path], lights: list[str], frames: int) -> dict[str, np.ndarray]:
    store = Store.for_recording(root, simulated=True)
    for speaker in {video.parent.name for video in videos}:
        store.enrol(Speaker(speaker, Consent(True)))
    plan = [(root, v, DISTANCES_MM[n % 7], light, frames) for n, v in enumerate(videos) for light in lights]
    with ProcessPoolExecutor() as pool:
        return dict(pool.map(simulate, *zip(*plan, strict=True)))


def measure(name: str, source: Path, out: Path, truths: dict[str, np.ndarray], *options: object) -> None:
    seconds = timed_prep("build-splits", source, "--out", out, "--no-cache", "--fps", 30, *options)
    errors, centres, centring = defaultdict(list), defaultdict(list), defaultdict(list)
    clips = list(open_dataset(out).clips)
    for clip in clips:
        truth, light = truths[clip.id][: clip.frame_count], clip.id.split("/")[1]
        errors[light].append(np.linalg.norm(clip.ir_landmarks[:, 48:] - truth, axis=2).mean())
        landed = np.einsum(
            "tij,tj->ti", clip.ir_transforms, np.column_stack([truth.mean(1), np.ones(len(truth))])
        )
        centring[light].append(np.linalg.norm(landed - (87.5, 71.5), axis=1).mean())
        centres[light].append(np.linalg.norm((clip.ir_landmarks[:, 48:] - truth).mean(1), axis=1).mean())
    rate = sum(clip.frame_count for clip in clips) / seconds
    print(f"{name}: {len(clips)} of {len(truths)} built, at {rate:.0f} frames a second")
    for light, found in errors.items():
        print(
            f"  {light}: IR mouth points {np.mean(found):.2f} px from the truth, "
            f"{max(found):.2f} in the worst take; "
            f"their centre {np.mean(centres[light]):.2f} and {max(centres[light]):.2f}; "
            f"crops within {max(centring[light]):.1f} of their own pixels",
            flush=True,
        )


if __name__ == "__main__":
    with session(__doc__) as (data, scratch):
        subprocess.run(
            prep_command("calibrate", data / "kinect-checkerboard", "--out", scratch / "board.json")
        )
        videos = sorted(data.glob("grid/*/*.mpg"))
        one_each = list({video.parent: video for video in videos}.values())
        truths = corpus(scratch / "faces", one_each, ["even", "side", "black"], 40)
        measure("With depth", scratch / "faces", scratch / "a", truths)
        timed_prep("convert", scratch / "faces", "--out", scratch / "videos")
        measure("Converted, so 8 bits and no depth", scratch / "videos", scratch / "b", truths)

        unseen = [video for video in videos if video.parent.name in HELD_OUT]
        more = sorted(data.glob("grid-s1-800/s1/*.mp4"))[1::160]
        corpus(scratch / "many", [*(v for v in videos if v not in unseen), *more, *unseen], ["even"], 75)
        (scratch / "splits.csv").write_text(
            "speaker,split\n"
            + "".join(
                f"{v.parent.name},{'val' if v.parent.name in HELD_OUT else 'train'}\n" for v in one_each
            )
        )
        start = time.perf_counter()
        command = prep_command(
            "train-ir", scratch / "many", "--out", scratch / "ir.dat", "--splits", scratch / "splits.csv"
        )
        lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
        print(
            *(line for line in lines if "Labelled" in line or "eye distance" in line or "better" in line),
            sep="\n",
        )
        print(f"train-ir took {time.perf_counter() - start:.0f} s")
