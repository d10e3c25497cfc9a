"""Run the guides' commands, and photograph the reports: python docs/guide_pictures.py FOLDER GRID-SPEAKER

The faces are drawn, and have the voice of the GRID speaker whose folder is named.
"""

import subprocess
import sys
import time
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from avir_prep.corpus.records import Consent, Speaker
from avir_prep.corpus.scripts import adjusted, read_script
from avir_prep.corpus.store import Store
from avir_prep.simulate.kinect import Scene, Sensor
from avir_prep.simulate.takes import write_take
from avir_prep.sources.grid import sentence_from_name
from avir_prep.sources.timings import read_timings
from screenshots import dubbed

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "support"))
from browser import chromium
from helpers import prep_command, write_video
from long_videos import card, srt

PROMPTS = "text\nDer Zug fährt um 8 Uhr ab\nGrüße aus Köln\n"


def run(command):
    print(f"\n$ avir-prep {command}", flush=True)
    subprocess.run(prep_command(*command.split()), check=True)


def photograph(report, picture, first, last):
    """Save the page from the top of one element to the foot of another."""
    with chromium() as browser:
        browser.set_window_size(1180, 2000)
        browser.get(Path(report).resolve().as_uri())
        time.sleep(0.3)
        top, foot = (browser.find_element("xpath", path).rect for path in (first, last))
        page = cv2.imdecode(np.frombuffer(browser.get_screenshot_as_png(), np.uint8), cv2.IMREAD_COLOR)
    shown = page[max(int(top["y"]) - 10, 0) : int(foot["y"] + foot["height"]) + 10, :-20]
    cv2.imwrite(picture, shown, [cv2.IMWRITE_JPEG_QUALITY, 88])


def clip(path, voice, look, text, faceless=False):
    shown = dubbed(voice, look)
    pictures = shown.pictures[:40] + [card(shown.size, 1)] * 50 if faceless else shown.pictures
    write_video(Path(path), pictures, 30, audio=shown.audio, rate=16000).with_suffix(".txt").write_text(text)


def own_videos(voices, images):
    for number, voice in enumerate(voices[:9]):
        text = sentence_from_name(voice.stem)
        text = text.replace("blue", "white") if number == 1 else text
        clip(f"videos/s0{number // 3 + 1}/{number % 3 + 1}.mp4", voice, number // 3, text, number == 5)
    run("check videos --out checks")
    photograph("checks/report.html", images / "findings.jpg", "//h2[.='Findings']", "(//article)[last()]")
    run("build-splits videos --out dataset")


def lectures(voices, images):
    for look in range(3):
        pictures, sounds, cues = [], [], []
        for number, voice in enumerate(voices[3 * look :][:4]):
            shown, words = dubbed(voice, look), read_timings(voice.with_suffix(".align"))
            slide = [card(shown.size, number)] * 30 * (number % 2)
            start_s = (len(pictures) + len(slide)) / 30
            cues.append(
                (sentence_from_name(voice.stem), start_s + words[0].start_s, start_s + words[-1].end_s)
            )
            pictures += slide + (slide * 3 if (look, number) == (1, 3) else shown.pictures)
            sounds += [np.zeros(len(slide) * 16000 // 30), shown.audio]
        path = write_video(
            Path(f"lectures/s0{look + 1}/week-1.mp4"), pictures, 30, audio=np.concatenate(sounds), rate=16000
        )
        path.with_suffix(".srt").write_text(srt(cues))
    run("build-splits lectures --store video --out lecture-clips")
    photograph(
        "lecture-clips/report.html", images / "lectures.jpg", "//h2[.='Clips']", "//*[@id='timelines']"
    )


def lrs3(voices, images):
    for number, voice in enumerate(voices[:6]):
        talk = ["pretrain/talk1", "trainval/talk2", "test/talk3"][number // 2]
        clip(
            f"LRS3/{talk}/{number % 2 + 1:05}.mp4",
            voice,
            number // 2,
            f"Text:  {sentence_from_name(voice.stem).upper()}\nConf:  4\n",
        )
    run("build-splits LRS3 --crop auto-avsr --store video --no-align --out lrs3")
    photograph("lrs3/report.html", images / "lrs3.jpg", "//*[@id='films']", "//*[@id='films']")
    run("export lrs3 --format auto-avsr --out for-auto-avsr")


def recording(voices):
    Path("prompts.csv").write_text(PROMPTS, "utf-8")
    run("check-script prompts.csv --language de")
    store, script = (
        Store.for_recording(Path("corpus"), simulated=True),
        adjusted(read_script("prompts.csv"), language="de"),
    )
    store.keep_script(script)
    for look in range(3):
        store.enrol(Speaker(name := f"s0{look + 1}", Consent(True)))
        for prompt, voice in zip(script.prompts(), voices[2 * look :], strict=False):
            shown = dubbed(voice, look)
            write_take(
                store,
                name,
                "even",
                prompt,
                Scene(shown.size, 600, Sensor(Sensor().colour.scaled(0.5))),
                shown,
            )
    run("build-splits corpus --out german")


if __name__ == "__main__":
    images, voices = Path(sys.argv[1]).resolve(), sorted(Path(sys.argv[2]).resolve().glob("*.mpg"))
    with TemporaryDirectory() as scratch, chdir(scratch):
        run("demo")
        photograph("avir-demo/report.html", images / "demo.jpg", "//h1", "//*[@id='films']")
        own_videos(voices, images)
        lectures(voices, images)
        lrs3(voices, images)
        recording(voices)
