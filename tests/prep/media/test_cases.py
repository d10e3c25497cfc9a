"""One real clip, saved in the awkward ways that phones, calls and editors save it."""

import shutil

import numpy as np
import pytest

from helpers import build, clips_of

NAMES = "plain.mp4 hdr-hlg.mov hdr-pq.mov opposite-phase.mkv size-change.mkv unknown-first-track.mov"


@pytest.fixture(scope="module", params=[[], ["--grey"]], ids=["colour", "grey"])
def clips(data, tmp_path_factory, request):
    root = tmp_path_factory.mktemp("cases")
    (root / "in/p").mkdir(parents=True)
    for name in NAMES.split():
        shutil.copyfile(data / "cases" / name, root / "in/p" / name)
    build(root / "in", root / "out", *request.param)
    return {name.removeprefix("p/"): clip for name, clip in clips_of(root / "out").items()}


@pytest.mark.parametrize("name", ["hdr-hlg", "hdr-pq"])
def test_hdr_looks_like_the_ordinary_video(clips, name):
    assert np.abs(clips[name].rgb.astype(int) - clips["plain"].rgb).mean() < 6


@pytest.mark.parametrize("name", ["opposite-phase", "unknown-first-track"])
def test_the_sound_is_kept(clips, name):
    sound, plain = clips[name].audio, clips["plain"].audio
    assert np.corrcoef(sound, plain)[0, 1] > 0.95
    assert sound.std() == pytest.approx(plain.std(), rel=0.1)


def test_a_change_of_size_keeps_the_crop_and_the_landmarks_in_place(clips):
    changing, plain = clips["size-change"], clips["plain"]
    for frames in slice(10), slice(-10, None):
        assert np.abs(changing.rgb[frames].astype(int) - plain.rgb[frames]).mean() < 6
        assert np.abs(changing.rgb_landmarks[frames] - plain.rgb_landmarks[frames]).mean() < 1
