"""Long videos joined from GRID's clips and faceless cards, with subtitles for them."""

import random
from typing import NamedTuple

import cv2
import numpy as np

from avir_prep.media.video import read_frames
from avir_prep.sources.timings import read_timings
from helpers import sound, write_video

FPS, RATE = 25, 16000


class Sentence(NamedTuple):
    """Times are in the long video. The shot is the whole of its GRID clip."""

    text: str
    start_s: float
    end_s: float
    shot_start_s: float
    shot_end_s: float


def pictures_of(video):
    frames = (frame.picture for frame in read_frames(video))
    return [picture.rgb(np.eye(3), picture.geometry.size) for picture in frames]


def card(size, number):
    picture = np.full((size[1], size[0], 3), (30, 40 + 20 * (number % 5), 90), np.uint8)
    return cv2.putText(
        picture, f"Slide {number}", (40, 150), cv2.FONT_HERSHEY_SIMPLEX, 1.6, (255, 255, 255), 3
    )


def joined(path, videos, cards_s=(1.0,), tight=False, **options):
    """A card comes before each clip. If `tight`, a clip keeps only 0.08 s on either side of its words."""
    pictures, samples, sentences = [], [], []
    for number, video in enumerate(videos):
        words, frames = read_timings(video.with_suffix(".align")), pictures_of(video)
        first, stop = 0, len(frames)
        if tight:
            first, stop = max(int(words[0].start_s * FPS) - 2, 0), min(int(words[-1].end_s * FPS) + 3, stop)
        blank = round(cards_s[number % len(cards_s)] * FPS)
        pictures += [card(frames[0].shape[1::-1], number)] * blank
        origin_s, text = (len(pictures) - first) / FPS, " ".join(word.word for word in words)
        times_s = words[0].start_s, words[-1].end_s, first / FPS, stop / FPS
        sentences.append(Sentence(text, *(origin_s + time_s for time_s in times_s)))
        pictures += frames[first:stop]
        own = sound(video, len(frames) * RATE // FPS)[first * RATE // FPS : stop * RATE // FPS]
        samples += [np.zeros(blank * RATE // FPS), own / 2**15]
    write_video(path, pictures, audio=np.concatenate(samples), rate=RATE, **options)
    return sentences


def stamp(seconds, mark=","):
    minutes, milliseconds = divmod(round(max(seconds, 0) * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds // 1000:02}{mark}{milliseconds % 1000:03}"


def srt(cues):
    """Each cue is a text, a start and an end."""
    return "".join(
        f"{number}\n{stamp(start_s)} --> {stamp(end_s)}\n{text}\n\n"
        for number, (text, start_s, end_s, *_) in enumerate(cues, 1)
    )


def mistimed(sentences, seed=0):
    """Each end is up to 0.3 s off, and often fully so."""
    choose = random.Random(seed).choice
    errors_s = -0.3, -0.3, -0.1, 0.1, 0.3, 0.3
    return [
        (text, start_s + choose(errors_s), end_s + choose(errors_s)) for text, start_s, end_s, *_ in sentences
    ]
