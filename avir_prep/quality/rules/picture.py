"""The rules about the picture itself: its exposure, focus and integrity."""

from collections.abc import Iterator

import numpy as np

from avir_prep.corpus import STREAM_NAMES, FrameFlag
from avir_prep.quality.findings import Finding, found
from avir_prep.quality.measurements import FaceMeasurements, Measurements, StreamMeasurements
from avir_prep.quality.measuring.video_meter import FLAT_CONTRAST
from avir_prep.quality.signals import Series, beyond, runs
from avir_prep.quality.thresholds import Thresholds

# A codec goes on refining a frozen picture, by fewer grey levels than this; by fewer still if it is faint.
_STILL, _STILL_A_CONTRAST = 0.18, 0.006
_SOFTNESS_OF_OTHER_FOOTAGE = 0.92  # It has been scaled and compressed.
_COPIED = 0.3  # Of the change in the frames on either side.


def exposure(stream: StreamMeasurements, is_dim: bool, limits: Thresholds) -> Iterator[Finding]:
    """Find a face that is too dark or too bright, or that saturates the IR camera."""
    has_face = stream.exposures[:, 3] > 0
    # Where no face is ever found, the light may be why.
    times_s, brightness, white, _, highlights = (
        stream.exposures[has_face] if has_face.any() else stream.exposures
    ).T
    if stream.name == "ir":
        fact = "{:.0%} of the face saturates the IR camera"
        yield from beyond("ir_saturated", times_s, white, limits.most_ir_saturated, fact)
        return
    fact = "{:.0%} of the face is burnt out to white"
    yield from beyond("too_bright", times_s, white, limits.most_overexposed, fact)
    fact = "the face's brightness is {:.0f} out of 255"
    yield from beyond("too_bright", times_s, brightness, limits.most_brightness, fact)
    if not is_dim:  # The face's own brightness is as much its skin as its light.
        fact = "nothing in the picture is brighter than {:.0f} out of 255"
        yield from beyond("too_dark", times_s, highlights, limits.least_brightness, fact, below=True)


def focus(face: FaceMeasurements, is_studio: bool, limits: Thresholds) -> Iterator[Finding]:
    """Find a face that stays blurred for half a second."""
    limit = limits.least_sharpness * (1 if is_studio else _SOFTNESS_OF_OTHER_FOOTAGE)
    fact = "the face is blurred, with a sharpness of {:.2f}"
    return beyond("blur", face.sample_times_s, face.sharpness, limit, fact, below=True, fewest=4)


def integrity(
    take: Measurements, stream: StreamMeasurements, is_dim: bool, limits: Thresholds
) -> Iterator[Finding]:
    """Find frames that are damaged, blank, frozen or written twice."""
    times_s, fps, name = take.times_s, take.fps, STREAM_NAMES[stream.name]
    if damaged := runs(stream.flags & FrameFlag.DAMAGED.value > 0):
        number = sum(stop - start for start, stop in damaged)
        span = times_s[damaged[0][0]], times_s[damaged[-1][1] - 1] + 1 / fps
        yield found("damaged", span, number, f"{number} {name} frames have decoding errors")
    if is_dim and stream.name == "rgb" and len(take.streams) > 1:
        return  # It may be black, and IR carries the take.
    flat, changes = stream.contrasts < FLAT_CONTRAST, stream.changes
    if blank := runs(flat & take.has_face):
        span = times_s[blank[0][0]], times_s[blank[-1][1] - 1] + 1 / fps
        yield found("grey_frames", span, span[1] - span[0], f"the {name} picture is blank")
    # Repeats count too: a stream with no new picture looks the same as one that sends the old again.
    still = ~(changes > np.minimum(_STILL, _STILL_A_CONTRAST * stream.contrasts)) & ~flat & (times_s > 0)
    # A key frame changes a frozen picture a little.
    is_slight = (changes[1:-1] < np.nanmax([*changes, 0]) / 4) & (changes[:-2] >= 0)
    still[1:-1] |= still[:-2] & still[2:] & is_slight
    start, stop = max(runs(still), key=lambda run: run[1] - run[0], default=(0, 0))
    seconds = (stop - start) / fps
    if seconds > limits.longest_freeze_s + 1e-6:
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
