"""Long videos, the video store, and listing a corpus of LRW's size."""

import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

import av
import cv2
import numpy as np
import psutil

from avir_prep import open_dataset
from avir_prep.media.writer import Mp4
from avir_prep.pipelines.resources import find_protocol
from avir_prep.sources import read_corpus
from avir_prep.sources.timings import read_timings
from common import decoded, looped, on_cores, prep_command, session, timed_prep, with_noise

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests/support"))
from helpers import sound, write_video
from long_videos import mistimed, pictures_of, srt

MINUTES = float(os.environ.get("MINUTES", 60))
SMALL = "--crop", "auto-avsr", "--grey", "--no-cache"


def as_720p(pictures: list[np.ndarray], audio: np.ndarray, path: Path) -> Path:
    """GRID's pictures enlarged, with sensor noise, at 2 Mbit/s and a key frame in 10 s."""
    wide = [
        with_noise(cv2.copyMakeBorder(cv2.resize(own, (900, 720)), 0, 0, 190, 190, cv2.BORDER_REPLICATE), 2)
        for own in pictures
    ]

    def quick(stream: av.VideoStream) -> None:
        stream.codec_context.options = {"preset": "veryfast", "sc_threshold": "0"}

    return write_video(path, wide, audio=audio / 2**15, rate=16000, prepare=quick)


def watched(name: str, source: Path, out: Path, cores: int, frames: float) -> float:
    """Give the seconds that a build of that many frames takes."""
    with on_cores(cores):
        peak, start_s = 0, time.perf_counter()
        process = psutil.Popen(
            prep_command("build-splits", source, "--out", out, *SMALL), stdout=subprocess.DEVNULL
        )
        while process.poll() is None:
            try:
                peak = max(peak, *(own.memory_info().rss for own in [process, *process.children()]))
            except psutil.NoSuchProcess:
                continue
            time.sleep(0.25)
    seconds, table = time.perf_counter() - start_s, open_dataset(out).table()
    print(
        f"{name}, on {cores}: {table['frames'].count()} of {len(table)} clips in {seconds:.0f} s;",
        f"{1000 * seconds / frames:.2f} ms a frame, with {table['frames'].sum() / frames:.0%} stored;",
        f"the largest process held {peak / 1e6:.0f} MB",
        flush=True,
    )
    shutil.rmtree(out)
    return seconds


def long_videos(data: Path, scratch: Path) -> None:
    clips, cues = sorted(data.glob("grid-s1-800/*/*.mp4"))[::100], []
    for number, clip in enumerate(clips):
        words = read_timings(clip.with_suffix(".align"))
        cues.append(
            (" ".join(own.word for own in words), 3 * number + words[0].start_s, 3 * number + words[-1].end_s)
        )
        short = as_720p(pictures_of(clip), sound(clip), scratch / f"{number}.mp4")
        for copy in range(10):
            (link := scratch / f"short/s/{number}-{copy}.mp4").parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(short)
            link.with_suffix(".txt").write_text(cues[-1][0])
    length_s = 3 * len(clips)
    turns = round(60 * MINUTES / length_s)
    video = scratch / "long/s/talk.mp4"
    pictures, audio = (
        [own for clip in clips for own in pictures_of(clip)],
        np.concatenate([*map(sound, clips)]),
    )
    looped(as_720p(pictures, audio, scratch / "all.mp4"), video, turns, length_s)
    every = [
        (text, *(turn * length_s + own for own in span)) for turn in range(turns) for text, *span in cues
    ]
    video.with_suffix(".srt").write_text(srt(mistimed(every)))
    # Forwards and backwards, so that it is one shot.
    shot = as_720p(
        pictures[:75] + pictures[74::-1], np.r_[audio[:48000], audio[47999::-1]], scratch / "shot.mp4"
    )
    looped(shot, scratch / "whole/talk.mp4", round(10 * MINUTES), 6)
    watched("Clips of 3 s", scratch / "short", scratch / "out", 1, 80 * 75)
    for name, source in ("with subtitles", video), ("with no text", scratch / "whole"):
        title, frames = f"{MINUTES:g} minutes {name}", MINUTES * 60 * 25
        one, two = (watched(title, source, scratch / "out", cores, frames) for cores in (1, 2))
        print(f"Two cores are {one / two:.2f}x as fast as one.")


def video_store(data: Path, scratch: Path) -> None:
    for store in "raw", "video":
        seconds = timed_prep(
            "build-splits",
            data / "grid-more",
            "--protocol",
            "grid",
            "--store",
            store,
            "--out",
            scratch / store,
            "--no-cache",
        )
        size = sum(path.stat().st_size for path in (scratch / store).rglob("*") if path.is_file())
        print(f"--store {store}: {size / 1e6:.1f} MB, in {seconds:.1f} s")
    raw, video = (open_dataset(scratch / store).clips for store in ("raw", "video"))
    psnrs = [
        cv2.PSNR(*(own.rgb.reshape(own.frame_count, -1) for own in pair))
        for pair in zip(raw, video, strict=True)
    ]
    print(f"PSNR in RGB: {np.mean(psnrs):.1f} dB, and {min(psnrs):.1f} in the worst clip")
    files = [scratch / f"crop-{number}.mp4" for number in range(len(raw))]
    for path, clip in zip(files, raw, strict=True):
        writer = Mp4(path, clip.fps, with_sound=False)
        for picture in clip.rgb:
            writer.write(picture)
        writer.close()

    def from_mp4(number: int) -> np.ndarray:
        reformat = av.video.reformatter.VideoReformatter().reformat
        return np.stack(
            [reformat(own, format="rgb24", threads=1).to_ndarray() for own in decoded(files[number])]
        )

    ratios, numbers = [], random.Random(0).choices(range(len(raw)), k=100)
    with on_cores(1):
        for _ in range(5):
            seconds = []
            for read in from_mp4, lambda number: video[number].rgb:
                start_s = time.perf_counter()
                assert all(read(number).ndim == 4 for number in numbers)
                seconds.append(time.perf_counter() - start_s)
            ratios.append(seconds[0] / seconds[1])
    print(f"It reads {100 / seconds[1]:.0f} clips a second, {np.median(ratios):.2f}x as fast as MP4s decode.")


def lrw_listing(root: Path) -> None:
    """The videos are empty files, since a listing opens none."""
    done = 0
    for words in 50, 500:
        for number in range(done, words):
            word = "W" + "".join(chr(65 + int(digit)) for digit in f"{number:03}")
            for split, size in ("train", 900), ("val", 50), ("test", 50):
                (root / word / split).mkdir(parents=True)
                for clip in range(size):
                    (root / f"{word}/{split}/{word}_{clip:05}.mp4").touch()
                    (root / f"{word}/{split}/{word}_{clip:05}.txt").write_text("Duration: 0.43 seconds\n")
        done, start_s = words, time.perf_counter()
        takes = len(read_corpus(root, find_protocol(None, root)).takes)
        print(f"Listing {takes:,} clips of LRW took {time.perf_counter() - start_s:.1f} s.", flush=True)


if __name__ == "__main__":
    with session(__doc__) as (data, scratch):
        video_store(data, scratch)
        long_videos(data, scratch)
        lrw_listing(scratch / "lrw")
