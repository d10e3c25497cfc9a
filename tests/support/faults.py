"""Faults of known kinds, put into a real clip. Their sizes and places are drawn at random."""

from dataclasses import dataclass, replace

import av
import cv2
import numpy as np

from avir_landmarks.plane import Plane
from avir_landmarks.shape import eye_distance, mouth_centre
from avir_landmarks.track import Tracker
from avir_prep.media.audio import read_audio
from avir_prep.sources.timings import read_timings
from helpers import write_video

RATE = 16000


@dataclass
class Clip:
    pictures: list
    times: np.ndarray
    audio: np.ndarray
    mouth: complex
    eyes: float
    speech_s: tuple

    @classmethod
    def load(cls, path, model):
        with av.open(path) as file:
            pictures = [
                frame.reformat(360, 288, "rgb24").to_ndarray().copy() for frame in file.decode(video=0)
            ]
        grey = Plane.of(cv2.cvtColor(pictures[len(pictures) // 2], cv2.COLOR_RGB2GRAY))
        face = Tracker(model, 25).push(grey)[0][0].points
        audio = (
            np.concatenate([block for block, _ in read_audio(path, 0, len(pictures) * RATE // 25)]) / 2**15
        )
        words = read_timings(path.with_suffix(".align"))
        speech_s = words[0].end_s - 0.15, words[-1].end_s
        return cls(
            pictures, np.arange(len(pictures)) / 25, audio, mouth_centre(face), eye_distance(face), speech_s
        )

    def write(self, path):
        def quick(stream):
            stream.codec_context.options = {"preset": "veryfast"}

        return write_video(
            path, self.pictures, times=self.times, audio=self.audio.clip(-1, 1), rate=RATE, prepare=quick
        )

    def during(self, random, seconds, change):
        """`change` gets a picture and how far through the span it is. The span begins in the speech."""
        count = min(round(25 * seconds), len(self.pictures))
        start = min(round(25 * (self.speech_s[0] + random.uniform(0, 0.4))), len(self.pictures) - count)
        changed = [
            change(picture.copy(), n / count)
            for n, picture in enumerate(self.pictures[start : start + count])
        ]
        return replace(self, pictures=[*self.pictures[:start], *changed, *self.pictures[start + count :]])

    def throughout(self, change):
        return replace(self, pictures=[change(picture.copy()) for picture in self.pictures])

    def keeping(self, kept):
        return replace(self, pictures=[self.pictures[n] for n in kept], times=self.times[kept])


def moved(picture, shift=0j, zoom=1, degrees=0):
    matrix = cv2.getRotationMatrix2D((180, 160), degrees, zoom)
    matrix[:, 2] += shift.real, shift.imag
    return cv2.warpAffine(picture, matrix, (360, 288), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def no_face(clip, random):
    empty = cv2.resize(clip.pictures[0][:, :70], (360, 288))
    return clip.during(random, random.uniform(0.6, 3), lambda picture, _: empty)


def second_face(clip, random):
    zoom = random.uniform(0.55, 0.8)
    other = cv2.resize(
        clip.pictures[0][50:, 95:265, :][:, ::-1], None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA
    )

    def beside(picture, _):
        picture[60 : 60 + len(other), : other.shape[1] - 20] = other[:, 20:]
        return picture

    return clip.during(random, random.choice([1.2, 3]), beside)


def mask(clip, random):
    colour = random.choice([(20, 20, 20), (200, 215, 235), (205, 160, 125)]).tolist()
    corner = clip.eyes * complex(random.uniform(0.45, 0.7), random.uniform(0.25, 0.4))
    box = [(round(point.real), round(point.imag)) for point in (clip.mouth - corner, clip.mouth + corner)]
    return clip.during(
        random, random.choice([0.5, 1, 3]), lambda picture, _: cv2.rectangle(picture, *box, colour, -1)
    )


def fingers(clip, random):
    """In the colour of the speaker's cheek, shaded, so that they have edges as lips do."""
    cheek = clip.mouth + clip.eyes * (-0.4 - 0.45j)
    skin = clip.pictures[0][round(cheek.imag), round(cheek.real)].astype(float)
    along = np.exp(1j * random.uniform(0.2, 2.9))

    def draw(picture, _):
        for finger in -1.5, -0.5, 0.5, 1.5:
            tip = clip.mouth + clip.eyes * along * (-0.25 + 0.19j * finger)
            ends = [(round(point.real), round(point.imag)) for point in (tip, tip + 1.5 * clip.eyes * along)]
            for width, shade in (0.2, 0.65), (0.15, 0.9), (0.07, 1.05):
                cv2.line(picture, *ends, (skin * shade).tolist(), round(width * clip.eyes), cv2.LINE_AA)
        return picture

    return clip.during(random, random.uniform(0.4, 1.1), draw)


def tilted(clip, random):
    degrees = random.choice([-1, 1]) * random.uniform(22, 28)
    return clip.throughout(lambda picture: moved(picture, degrees=degrees))


def turned(clip, random):
    """As a rounded face would: the nearer a point is to the nose, the further it moves."""
    ys, xs = np.mgrid[:288, :360].astype(np.float32)
    reach = random.choice([-1, 1]) * random.uniform(0.42, 0.5) * clip.eyes
    nose = clip.mouth + reach - 0.35j * clip.eyes
    relief = np.exp(-(((xs - nose.real) / clip.eyes / 0.55) ** 2) - ((ys - nose.imag) / clip.eyes) ** 2)
    return clip.throughout(
        lambda picture: cv2.remap(picture, np.float32(xs - reach * relief), ys, cv2.INTER_LINEAR)
    )


def moving(clip, random):
    reach = clip.eyes * random.uniform(0.3, 0.5) * np.exp(1j * random.uniform(0, 6.3))
    return clip.during(
        random, random.uniform(1, 2), lambda picture, at: moved(picture, reach * np.sin(2 * np.pi * at))
    )


def small(clip, random):
    zoom = random.uniform(26, 34) / clip.eyes
    return clip.throughout(lambda picture: moved(cv2.GaussianBlur(picture, (0, 0), 0.7), zoom=zoom))


def off_centre(clip, random):
    shift = 180 - clip.mouth.real + random.choice([-1, 1]) * random.uniform(95, 120)
    return clip.throughout(lambda picture: moved(picture, complex(shift)))


def blurred(clip, random):
    sigma = random.uniform(2, 3.5)
    return clip.during(
        random, random.choice([0.8, 3]), lambda picture, _: cv2.GaussianBlur(picture, (0, 0), sigma)
    )


def frozen(clip, random):
    held = []
    return clip.during(random, random.uniform(0.4, 1), lambda picture, _: (held.append(picture), held[0])[1])


def grey(clip, random):
    shade = random.choice([0, 128])
    return clip.during(random, random.uniform(0.04, 0.6), lambda picture, _: np.full_like(picture, shade))


def exposed(least, most):
    def fault(clip, random):
        gain = random.uniform(least, most)
        return clip.throughout(lambda picture: cv2.convertScaleAbs(picture, alpha=gain))

    return fault


def dropped(clip, random):
    return clip.keeping(
        np.delete(np.arange(len(clip.pictures)), random.integers(5, 60) + np.arange(random.integers(1, 6)))
    )


def doubled(clip, random):
    return replace(clip, pictures=[clip.pictures[n - n % 2] for n in range(len(clip.pictures))])


def audio_gap(clip, random):
    audio, start = clip.audio.copy(), round(RATE * (clip.speech_s[0] + random.uniform(0.1, 0.7)))
    audio[start : start + round(RATE * random.uniform(0.15, 0.4))] = 0
    return replace(clip, audio=audio)


def out_of_step(clip, random):
    return replace(
        clip, audio=np.roll(clip.audio, round(RATE * random.choice([-1, 1]) * random.uniform(0.3, 0.5)))
    )


def unequal(clip, random):
    change = round(RATE * random.uniform(0.35, 0.6))
    return replace(
        clip, audio=clip.audio[:-change] if random.random() < 0.5 else np.r_[clip.audio, clip.audio[:change]]
    )


def noisy(clip, random):
    level = clip.audio[round(RATE * clip.speech_s[0]) : round(RATE * clip.speech_s[1])].std()
    return replace(
        clip,
        audio=0.5 * (clip.audio + random.normal(0, level * 10 ** -random.uniform(0, 0.5), len(clip.audio))),
    )


def speech_cut(clip, random):
    # GRID's first and last words often take in half a second of silence, and cutting that is no fault.
    levels = (np.diff(clip.audio)[: (len(clip.audio) - 1) // 640 * 640].reshape(-1, 640) ** 2.0).mean(1)
    loud_s = np.flatnonzero(levels > levels.max() / 1000) / 25
    loud_s = loud_s[(loud_s >= clip.speech_s[0] - 0.04) & (loud_s <= clip.speech_s[1])]
    start_s, end_s = loud_s[0], loud_s[-1] + 0.04
    inside_s = random.uniform(0.2, 0.45)
    first, stop = (
        (round(25 * (start_s + inside_s)), None)
        if random.random() < 0.5
        else (0, round(25 * (end_s - inside_s)))
    )
    kept = clip.pictures[first:stop]
    return replace(
        clip, pictures=kept, times=clip.times[: len(kept)], audio=clip.audio[first * 640 :][: len(kept) * 640]
    )


# Each with the code that should name it.
FAULTS = {
    "no face": (no_face, "no_face"),
    "a second face": (second_face, "second_face"),
    "a mask": (mask, "covered_mouth"),
    "fingers": (fingers, "covered_mouth"),
    "head tilted": (tilted, "head_turned"),
    "head moving": (moving, "head_moving"),
    "face small": (small, "face_small"),
    "off centre": (off_centre, "off_centre"),
    "blur": (blurred, "blur"),
    "frozen": (frozen, "frozen"),
    "grey or black frames": (grey, "grey_frames"),
    "too dark": (exposed(0.12, 0.25), "too_dark"),
    "too bright": (exposed(2.2, 3), "too_bright"),
    "dropped frames": (dropped, "dropped_frames"),
    "halved rate": (lambda clip, random: clip.keeping(np.arange(0, len(clip.pictures), 2)), "low_rate"),
    "each frame twice": (doubled, "low_rate"),
    "audio gap": (audio_gap, "audio_gap"),
    "out of step": (out_of_step, "out_of_step"),
    "unequal length": (unequal, "unequal_length"),
    "silence": (lambda clip, random: replace(clip, audio=clip.audio * random.choice([0, 0.001])), "silence"),
    "clipping": (
        lambda clip, random: replace(
            clip, audio=clip.audio / np.abs(clip.audio).max() * random.uniform(4, 10)
        ),
        "clipping",
    ),
    "noise": (noisy, "noise"),
    "speech cut off": (speech_cut, "speech_cut"),
    "head turned": (turned, "head_turned"),
}
