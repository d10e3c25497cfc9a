"""What a build is asked for, and the keys that say when earlier work still holds."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from avir_prep.corpus import Take
from avir_prep.dataset.format import PixelFormat
from avir_prep.quality.thresholds import Thresholds
from avir_prep.runtime.cache import Cache
from avir_prep.runtime.files import digest_of
from avir_prep.vision.presets import CROP_SIZES
from avir_prep.vision.settings import TrackingSettings

# Raise one whenever its stage's output changes, so that older results are not reused.
_TRACKING_VERSION = 3  # Decoding, resampling and tracking.
_CROPPING_VERSION = 2  # Cropping and audio.
_CHECKING_VERSION = 1


@dataclass(frozen=True)
class Settings:
    crop: str
    grey: bool
    compress: bool
    tracking: TrackingSettings
    cache: Cache
    limits: Thresholds

    @classmethod
    def for_checking(cls, model: Path, fps: float, cache: Cache, limits: Thresholds) -> "Settings":
        """Those of a default build, so that the two share their tracking."""
        return cls("thesis", False, False, TrackingSettings(model, fps, limits.longest_gap_s), cache, limits)

    @cached_property
    def key(self) -> str:
        return digest_of(_CHECKING_VERSION, self.crop, self.grey, self.compress, self.limits)

    @property
    def fps(self) -> float:
        return self.tracking.fps

    @property
    def pixels(self) -> PixelFormat:
        return PixelFormat(*CROP_SIZES[self.crop], self.grey, self.compress)


@dataclass(frozen=True)
class Job:
    take: Take
    video_digest: str
    tracking_key: str
    key: str
    sound_key: str = ""


def plan_job(take: Take, settings: Settings, digests: dict[Path, str]) -> Job:
    """Text and splits are not in the keys: changing them rewrites the index alone."""

    def digests_of(*paths: Path | None) -> list[str | None]:
        return [digests[path] if path else None for path in paths]

    tracking = settings.tracking
    timeline = digests_of(take.rgb, take.ir, *take.later_videos), float(tracking.fps)
    tracking_key = digest_of(
        _TRACKING_VERSION,
        timeline,
        digests_of(take.depth, tracking.model, take.ir and tracking.ir_model),
        take.mirrored,
        float(tracking.max_gap_s),
        tracking.calibration if take.may_be_paired else None,
    )
    sound_key = digest_of(_CROPPING_VERSION, timeline, digests_of(take.audio, *take.later_audio))
    key = digest_of(
        tracking_key, sound_key, take.id, take.accepted, settings.limits.is_dim(take.lighting), settings.key
    )
    return Job(take, digests[take.video], tracking_key, key, sound_key)
