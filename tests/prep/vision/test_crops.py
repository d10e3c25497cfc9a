from fractions import Fraction

import cv2
import numpy as np
import pytest

from avir_landmarks.shape import from_xy
from avir_prep import FrameFlag
from avir_prep.errors import Rejected
from avir_prep.simulate.face import Pose, portrait
from avir_prep.vision.placement import PLACEMENTS
from avir_prep.vision.presets import CROP_SIZES
from helpers import build, clips_of, rows_of, talking, write_video

POSES = {
    "plain": ((320, 240), Pose(160 + 115j, 84, 0.5)),
    "corner": ((640, 480), Pose(500 + 340j, 84, 0.5)),
    "large": ((1280, 960), Pose(640 + 460j, 336, 0.5)),
    "tilted": ((320, 240), Pose(160 + 115j, 84, 0.5, 15)),
    "edge": ((320, 240), Pose(160 + 175j, 84, 0.5)),
}


@pytest.fixture(scope="module")
def stills(tmp_path_factory):
    root = tmp_path_factory.mktemp("stills")
    for name, (size, pose) in POSES.items():
        write_video(root / "in" / "p" / f"{name}.mp4", [portrait(size, pose)] * 3)
    face = portrait(*POSES["plain"])

    def wide_pixels(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(4, 3)

    write_video(root / "in/p/squeezed.mp4", [cv2.resize(face, (240, 240))] * 3, prepare=wide_pixels)
    write_video(
        root / "in/p/turned.mp4", [np.rot90(face, -1)] * 3, prepare=lambda s: s.set_display_rotation(90)
    )
    noise = np.random.default_rng(0).normal(0, 3, (50, 240, 320, 1))
    write_video(root / "in/p/noisy.mkv", np.clip(face + noise, 0, 255).astype(np.uint8), codec="ffv1")
    build(root / "in", root / "out")
    return {name.removeprefix("p/"): clip for name, clip in clips_of(root / "out").items()}, rows_of(
        root / "out"
    )


@pytest.mark.parametrize("name", ["corner", "large", "tilted", "squeezed", "turned"])
def test_the_same_face_gives_the_same_crop(stills, name):
    clips, _ = stills
    assert clips[name].rgb.shape == (3, 144, 176, 3)
    assert np.abs(clips[name].rgb.astype(int) - clips["plain"].rgb).mean() < 7
    assert not clips[name].rgb_flags.any()


@pytest.mark.parametrize(("name", "x_scale"), [("turned", 1), ("squeezed", 0.75)])
def test_landmarks_refer_to_the_upright_source_and_transforms_centre_them(stills, name, x_scale):
    clips, _ = stills
    mouth = clips[name].rgb_landmarks[0, 48:].mean(0)
    np.testing.assert_allclose(mouth, clips["plain"].rgb_landmarks[0, 48:].mean(0) * (x_scale, 1), atol=1.5)
    np.testing.assert_allclose(clips[name].rgb_transforms[0] @ [*mouth, 1], (87.5, 71.5), atol=0.5)


def test_a_crop_over_the_edge_keeps_its_size_and_is_flagged(stills):
    clips, rows = stills
    assert clips["edge"].rgb.shape == (3, 144, 176, 3)
    assert not clips["edge"].rgb[:, -5:].any()
    assert list(clips["edge"].rgb_flags) == [FrameFlag.OFF_EDGE] * 3
    assert "3 crops run over the picture's edge" in rows["p/edge.mp4"]["warnings"]


def test_a_still_noisy_face_gives_a_still_crop(stills):
    clip = stills[0]["noisy"]
    landed = clip.rgb_transforms @ [*clip.rgb_landmarks[0, 62], 1]
    assert np.linalg.norm(np.diff(landed, axis=0), axis=1).mean() < 0.25


@pytest.mark.parametrize("preset", ["auto-avsr", "av-hubert", "lipnet"])
def test_other_presets_hold_the_mouth_at_their_own_size(tmp_path, preset):
    write_video(tmp_path / "in/p/a.mp4", talking(15))
    build(tmp_path / "in", tmp_path / "out", "--crop", preset, "--grey")
    clip = clips_of(tmp_path / "out")["p/a"]
    width, height = CROP_SIZES[preset]
    assert clip.rgb.shape == (15, height, width)
    in_crop = np.einsum(
        "tij,tnj->tni",
        clip.rgb_transforms,
        np.pad(clip.rgb_landmarks, [(0, 0), (0, 0), (0, 1)], constant_values=1),
    )
    np.testing.assert_allclose(in_crop[:, 48:].mean(1), [(width / 2, height / 2)] * 15, atol=3)
    assert 36 < (in_crop[:, 54, 0] - in_crop[:, 48, 0]).mean() < 54


@pytest.fixture
def shape(stills):
    return from_xy(stills[0]["plain"].rgb_landmarks[0])


def test_the_smoothing_windows_are_those_of_the_recipes(shape):
    def frames_that_matter(preset, index):
        place = PLACEMENTS[preset].place
        tracks = ([shape * (1.1 if t == changed else 1) for t in range(30)] for changed in range(30))
        usual = place([shape] * 30, index).factor
        return [t for t, track in enumerate(tracks) if abs(place(track, index).factor - usual) > 1e-4]

    assert frames_that_matter("auto-avsr", 15) == list(range(9, 22))
    assert frames_that_matter("auto-avsr", 2) == list(range(5))
    assert frames_that_matter("av-hubert", 5) == list(range(5, 17))
    assert frames_that_matter("av-hubert", 25) == list(range(18, 30))


def test_auto_avsr_needs_twelve_frames(shape):
    with pytest.raises(Rejected, match="needs 12 frames"):
        PLACEMENTS["auto-avsr"].place([shape] * 11, 0)


def test_lipnet_on_grid_keeps_the_original_scale(shape):
    across = shape[48:].real
    factor = PLACEMENTS["lipnet-grid"].place([shape, shape * 2], 1).factor
    assert factor == pytest.approx(100 / (1.19 * across.max() - 0.81 * across.min()))
