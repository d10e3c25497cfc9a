"""Findings about the picture itself: its exposure, focus and integrity."""

from collections.abc import Iterator

import numpy as np

from avir_prep.corpus import STREAM_NAMES, FrameFlag
from avir_prep.quality.findings import Finding, found
from avir_prep.quality.rules.face import FLAT_CONTRAST
from avir_prep.quality.signals import Series, beyond, runs
from avir_prep.quality.thresholds import Thresholds
from avir_prep.quality.video_meter import FaceSample, VideoMeter

# A codec goes on refining a frozen picture, by fewer grey levels than this; by fewer still if it is faint.
_STILL, _STILL_A_CONTRAST = 0.18, 0.006
_COPIED = 0.3  # Of the change in the frames on either side.


def exposure(video: VideoMeter, is_dim: bool, limits: Thresholds) -> Iterator[Finding]:
    for stream, exposures in video.exposures.items():
        # Where no face is ever found, the light may be why.
        times_s, brightness, white, _ = np.array([one for one in exposures if one.has_face] or exposures).T
        if stream == "ir":
            yield from beyond(
                "ir_saturated",
                times_s,
                white,
                limits.most_ir_saturated,
                "{:.0%} of the face saturates the IR camera",
            )
            continue
        yield from beyond(
            "too_bright", times_s, white, limits.most_overexposed, "{:.0%} of the face is burnt out to white"
        )
        fact = "the face's brightness is {:.0f} out of 255"
        yield from beyond("too_bright", times_s, brightness, limits.most_brightness, fact)
        if not is_dim:
            yield from beyond("too_dark", times_s, brightness, limits.least_brightness, fact, below=True)


def focus(looks: list[FaceSample], limits: Thresholds) -> Iterator[Finding]:
    times_s, sharpness = np.array([(look.time_s, look.sharpness) for look in looks]).T
    fact = "the face is blurred, with a sharpness of {:.2f}"
    return beyond("blur", times_s, sharpness, limits.least_sharpness, fact, below=True)


def integrity(video: VideoMeter, fps: float, is_dim: bool, limits: Thresholds) -> Iterator[Finding]:
    times_s, has_face = np.array(video.times_s), np.array([points is not None for points in video.points])
    for flags, stream in zip(np.array(video.flags).T, video.streams, strict=True):
        name, changes = STREAM_NAMES[stream], np.array(video.changes[stream])
        contrasts = np.array(video.contrasts[stream])
        flat = contrasts < FLAT_CONTRAST
        if damaged := runs(flags & FrameFlag.DAMAGED.value > 0):
            number = sum(stop - start for start, stop in damaged)
            span = times_s[damaged[0][0]], times_s[damaged[-1][1] - 1] + 1 / fps
            yield found("damaged", span, number, f"{number} {name} frames have decoding errors")
        if is_dim and stream == "rgb" and len(video.streams) > 1:  # It may be black, and IR carries the take.
            continue
        if blank := runs(flat & has_face):
            span = times_s[blank[0][0]], times_s[blank[-1][1] - 1] + 1 / fps
            yield found("grey_frames", span, span[1] - span[0], f"the {name} picture is blank")
        # Repeats count too: a stream with no new picture looks the same as one that sends the old again.
        still = ~(changes > np.minimum(_STILL, _STILL_A_CONTRAST * contrasts)) & ~flat & (times_s > 0)
        still[1:-1] |= (
            still[:-2] & still[2:] & (changes[1:-1] < np.nanmax([*changes, 0]) / 4) & (changes[:-2] >= 0)
        )  # A key frame.
        start, stop = max(runs(still), key=lambda run: run[1] - run[0], default=(0, 0))
        if (seconds := (stop - start) / fps) > limits.longest_freeze_s + 1e-6:
            span = times_s[start], times_s[start] + seconds
            yield found("frozen", span, seconds, f"the {name} picture stands still for {seconds:.2f} s")
        yield from _doubled(times_s, changes, fps, name, limits)


def _doubled(
    times_s: Series, changes: Series, fps: float, name: str, limits: Thresholds
) -> Iterator[Finding]:
    """Programs that record at a fixed rate hide a slow camera by writing each of its frames twice."""
    copied = changes[1:-1] < _COPIED * np.minimum(changes[:-2], changes[2:])
    if 2 * limits.lowest_fps > fps >= limits.lowest_fps and len(copied) > fps:
        rates = fps * (1 - np.convolve(copied, np.ones(round(fps)) / round(fps), "valid"))
        fact = f"the {name} frames come in identical pairs, so its true rate is {{:.0f}} fps"
        for finding in beyond("low_rate", times_s[1:], rates, 0.68 * fps, fact, below=True):
            yield found(finding.code, (finding.start_s, finding.end_s + 1), finding.value, finding.fact)
