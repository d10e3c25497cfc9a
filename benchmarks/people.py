"""The halves into which the real recordings' people fall: one to tune on, and one to report on."""

from pathlib import Path

TUNING_SPEAKERS = "s1", "s3", "s5", "s20", "s31"
_TUNING_FOUND = (
    "address",
    "beard-1",
    "beard-2",
    "beard-3",
    "glasses",
    "half-profile-1",
    "lively",
    "low-contrast",
    "lrs3-profile",
    "lrw-1",
    "moustache",
    "rally",
    "stage-tiny-1",
    "studio-dark-skin",
)


def is_for_tuning(video: Path) -> bool:
    """The people of found/short are not known, so its clips go by their numbers, and some may be in both."""
    if video.parent.name == "short":
        return int(video.stem) % 2 == 0
    return video.parent.name in TUNING_SPEAKERS or video.stem.startswith(_TUNING_FOUND)
