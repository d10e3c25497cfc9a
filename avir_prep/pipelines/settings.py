"""What a build is asked for, and the keys that say when earlier work still holds."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from avir_prep.corpus import Take
from avir_prep.dataset.format import PixelFormat
from avir_prep.quality.thresholds import Thresholds
from avir_prep.runtime.cache import Cache
from avir_prep.runtime.files import digest_of
from avir_prep.vision.gap_rule import ACCEPTED, GapRule
from avir_prep.vision.presets import CROP_SIZES, NO_CROP
from avir_prep.vision.settings import TrackingSettings

# Raise one whenever its stage's output changes, so that older results are not reused.
_TRACKING_VERSION = 5  # Decoding, resampling and tracking.
_CROPPING_VERSION = 2  # Cropping and audio.
_MEASURING_VERSION = 3
_JUDGING_VERSION = 4


@dataclass(frozen=True)
class Settings:
    """All that decides what is made of a take."""

    crop: str
    grey: bool
    compress: bool
    tracking: TrackingSettings
    cache: Cache
    limits: Thresholds
    as_video: bool = False
    own_size: tuple[int, int] | None = None
    """The width and height of videos that are not cropped."""

    @classmethod
    def for_checking(cls, model: Path | None, fps: float, cache: Cache, limits: Thresholds) -> "Settings":
        """Give the settings of a default build, so that checking and building share their tracking.

        With no `model`, the videos are taken to be mouths already.
        """
        return cls("thesis" if model else NO_CROP, False, False, TrackingSettings(model, fps), cache, limits)

    def sized(self, size: tuple[int, int], fps: float | None) -> "Settings":
        """Give a copy for videos of that size that are not cropped, and at that rate if one is given."""
        return replace(self, own_size=size, tracking=replace(self.tracking, fps=fps or self.fps))

    def gap_rule(self, take: Take) -> GapRule:
        """Say how much of that take may lack the face."""
        return ACCEPTED if take.decision == "accept" else self.limits.gap_rule

    @cached_property
    def key(self) -> str:
        """A digest of the settings that change what is stored. The thresholds are not among them."""
        return digest_of(_MEASURING_VERSION, self.crop, self.pixels)

    @cached_property
    def judging_key(self) -> str:
        """A digest of the settings that change the findings."""
        return digest_of(_JUDGING_VERSION, self.limits)

    @property
    def fps(self) -> float:
        """The frames a second of the crops."""
        return self.tracking.fps

    @property
    def pixels(self) -> PixelFormat:
        """How the crops are stored."""
        size = self.own_size or CROP_SIZES[self.crop]
        return PixelFormat(*size, self.grey, self.compress, self.as_video, self.crop != NO_CROP)


@dataclass(frozen=True)
class Job:
    """A take, with the keys of its landmarks, of its stored clip and of its sound."""

    take: Take
    video_digest: str
    tracking_key: str
    key: str
    sound_key: str = ""

    def __str__(self) -> str:
        return self.take.name


def plan_job(take: Take, settings: Settings, digests: dict[Path, str]) -> Job:
    """Work out a take's keys. Text, splits and thresholds are not in them, so a change crops nothing."""

    def digests_of(*paths: Path | None) -> list[str | None]:
        return [digests[path] if path else None for path in paths]

    tracking = settings.tracking
    span = (float(take.part.start_s), float(take.part.end_s)) if take.part else take.trim_s
    pictures = digests_of(take.rgb, take.ir, *take.later_videos, *take.pictures)
    timeline = pictures, float(take.pictures_fps), span, float(tracking.fps)
    sounds = digests_of(take.audio, *take.later_audio)
    tracking_key = digest_of(
        _TRACKING_VERSION,
        timeline,
        digests_of(take.depth, tracking.model, take.ir and tracking.ir_model),
        sounds,  # The sound says which face speaks.
        take.mirrored,
        take.face,
        take.calibration or (take.sensor and take.sensor.factory),
    )
    sound_key = digest_of(_CROPPING_VERSION, timeline, sounds, float(take.sound_delay_s))
    key = digest_of(tracking_key, sound_key, take.id, settings.key)
    return Job(take, digests[take.video], tracking_key, key, sound_key)
