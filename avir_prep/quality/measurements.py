"""All that the rules need to know of a take. It is stored with the crops, so a new threshold decodes nothing.

Times are in seconds from the take's first frame. Nothing here is a picture.
"""

from typing import Any

import msgspec
import numpy as np
from msgspec import Struct

from avir_prep.quality.signals import Series

LAG_STEP_S, LONGEST_LAG_STEPS = 0.01, 70
LAGS_S = LAG_STEP_S * np.arange(-LONGEST_LAG_STEPS, LONGEST_LAG_STEPS + 1)
"""How late the sound would be, for each of the lips' scores."""


class Gap(Struct, frozen=True):
    """A run of frames in which no stream shows the mouth."""

    start: int
    stop: int
    code: str
    """The code of its likeliest cause."""
    start_s: float
    end_s: float


class StreamMeasurements(Struct, frozen=True):
    """The measurements of the colour or the IR pictures."""

    name: str
    source_times_s: Series
    """When each frame of the source was taken."""
    flags: Series
    """For each frame, as are the next two."""
    changes: Series
    """How far the frame differs from the one before, in grey levels, or NaN for a repeat."""
    contrasts: Series
    exposures: Series
    """(samples, 5): a row of `Exposure` for each."""


class FaceMeasurements(Struct, frozen=True):
    """The pose of the face, with a value for each frame that shows it. Lengths are in outer eye distances."""

    times_s: Series
    turn_degrees: Series
    tilt_degrees: Series
    motion: Series
    """How far the head has moved within the last second."""
    eye_distances_px: Series
    off_centre: Series
    """The distance from the middle, as a share of the picture's width or height."""
    sample_times_s: Series
    """The times of the next two, which are measured a few times a second and may be empty."""
    mouth_changes: Series
    sharpness: Series


class LipMeasurements(Struct, frozen=True):
    """How the lips go with the speech."""

    start_s: float
    end_s: float
    motion: float
    """The deviation of their opening, in outer eye distances."""
    by_syllable: Series
    """For each of `LAGS_S`, the correlation of their opening with the loudness."""
    by_activity: Series
    """Likewise, of how busy they are with whether there is speech."""

    @property
    def packed_scores(self) -> bytes:
        """`by_syllable` as float16, to be pooled with the rest of a sitting."""
        return self.by_syllable.astype(np.float16).tobytes()


class SoundMeasurements(Struct, frozen=True):
    """The sound under the video."""

    steps: Series
    """(3, steps): for every 5 ms, the peak, the samples near it, and the power in the band of speech."""
    recorded_s: tuple[float, float] | None
    """The span that the source has sound for. The rest was padded with silence."""
    delay_s: float = 0
    """It was moved this much earlier to put it in step, which leaves one end short."""


class Measurements(Struct, frozen=True):
    """The measurements of one take."""

    fps: float
    times_s: Series
    """For each frame, as is the next."""
    has_face: Series
    gaps: list[Gap]
    streams: list[StreamMeasurements]
    face_counts: Series
    """The number of faces in each frame."""
    speaker_doubt: str
    """Why it is unclear which face speaks."""
    cuts_s: list[float]
    face: FaceMeasurements | None
    lips: LipMeasurements | None
    sound: SoundMeasurements | None
    is_mouth_only: bool = False
    """Whether the video is a crop already, in which no face was looked for."""

    @property
    def seconds(self) -> float:
        """The length of the take."""
        return float(self.times_s[-1] + 1 / self.fps)

    def encode(self) -> bytes:
        """Pack these for storing."""
        return msgspec.msgpack.encode(self, enc_hook=_packed)

    @classmethod
    def decode(cls, packed: bytes) -> "Measurements":
        """Unpack what `encode` gave."""
        return msgspec.msgpack.decode(packed, type=cls, dec_hook=_unpacked)


def _packed(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.dtype.str, value.shape, value.tobytes()
    return value.item()


def _unpacked(_: type, value: Any) -> Series:
    kind, shape, data = value
    return np.frombuffer(data, kind).reshape(shape)
