import av
import cv2
import dlib
import numpy as np
import pytest

from avir_landmarks.face_model import load_model
from avir_landmarks.plane import Plane
from avir_landmarks.shape import mouth_centre
from avir_landmarks.track import Tracker
from avir_prep.corpus import FrameFlag
from avir_prep.errors import Rejected
from avir_prep.media.streams import FrameSet
from avir_prep.media.timing import Frame
from avir_prep.simulate.face import Pose, portrait
from avir_prep.vision.gap_rule import GapRule
from avir_prep.vision.gaps import fill_gaps
from avir_prep.vision.pairing import TrackedFrames
from helpers import pose_at, talking


@pytest.fixture(scope="module", params=["mesh", "dlib"])
def either(request, model_paths):
    return load_model(model_paths[request.param])


def scenes_of(model, pictures):
    tracker = Tracker(model, 25)
    greys = (cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) for picture in pictures)
    scenes = [scene for grey in greys for scene in tracker.push(Plane.of(grey))] + tracker.finish()
    assert len(scenes) == len(pictures)
    return scenes


def track(model, pictures):
    scenes = scenes_of(model, pictures)
    assert not any(scene.keys() - {0} for scene in scenes)
    return [scene[0].points if scene else None for scene in scenes]


def lost(results):
    return [index for index, points in enumerate(results) if points is None]


def real(data, name):
    with av.open(data / name) as container:
        return [np.ascontiguousarray(frame.to_ndarray(format="rgb24")) for frame in container.decode(video=0)]


def test_follows_a_drawn_mouth(either):
    results = track(either, talking(40))
    assert max(abs(mouth_centre(points) - pose_at(i).mouth) for i, points in enumerate(results)) < 4


def test_follows_a_fast_tilting_approaching_head(either):
    poses = [Pose(150 + 7 * i + 200j, 80 + i, 0.3, 1.2 * i) for i in range(40)]
    results = track(either, [portrait((640, 400), pose) for pose in poses])
    assert max(abs(mouth_centre(p) - pose.mouth) for p, pose in zip(results, poses, strict=True)) < 6


def test_finds_a_small_face_in_a_large_picture(either):
    pose = Pose(1500 + 300j, 75)
    (points,) = track(either, [portrait((1920, 1080), pose)])
    assert abs(mouth_centre(points) - pose.mouth) < 4


@pytest.mark.parametrize("name", ["lrs3-profile", "beard-3", "stage-tiny-2", "thin-lips"])
def test_the_mesh_holds_profiles_small_faces_and_thin_lips(mesh, data, name):
    assert len(lost(track(mesh, real(data, f"found/one/{name}.mp4")[:60]))) <= 3


@pytest.mark.parametrize("name", ["s10/bbab8n", "s22/lbbc2a"])
def test_lips_agree_with_dlib_on_every_frame(model_paths, data, name):
    pictures = real(data, f"grid/{name}.mpg")
    detector, predictor = dlib.get_frontal_face_detector(), dlib.shape_predictor(str(model_paths["dlib"]))
    theirs = np.array(
        [[p.x + 1j * p.y for p in predictor(im, detector(im, 0)[0]).parts()] for im in pictures]
    )
    for kind, most_error, least_motion in ("dlib", 0.015, 0.8), ("mesh", 0.03, 0.5):
        ours = np.array(track(load_model(model_paths[kind]), pictures))
        errors = np.abs(ours - theirs) / np.abs(theirs[:, 36:37] - theirs[:, 45:46])
        assert errors[:, 48:].mean() < most_error
        assert errors.mean() < 1.7 * most_error  # The jaw and brows too.
        opening, their_opening = ((points[:, 57] - points[:, 51]).imag for points in (ours, theirs))
        assert opening.std() > least_motion * their_opening.std()


def test_a_dim_noisy_face_is_tracked_as_well(either, data):
    pictures = real(data, "grid/s2/swwp2s.mpg")
    noise = np.random.default_rng(0).normal(0, 1.5, (75, 288, 360, 1))
    dim = track(either, list(np.clip(np.array(pictures) * 0.2 + noise, 0, 255).astype(np.uint8)))
    assert np.abs(np.array(dim) - track(either, pictures))[:, 48:].mean() < 1.2


@pytest.mark.parametrize("other", ["s1/bbir6n", "s2/swwp2s"])
def test_each_of_two_faces_keeps_its_number_though_one_is_hidden(either, data, other):
    halves = zip(real(data, "grid/s1/bbaf2n.mpg")[:45], real(data, f"grid/{other}.mpg"), strict=False)
    pair = [np.hstack(both) for both in halves]
    for picture in pair[30:36]:
        picture[:, :360] = 90
    scenes = scenes_of(either, pair)
    assert [frame for frame, scene in enumerate(scenes) if len(scene) != 2] == list(range(30, 36))
    places = {
        (number, mouth_centre(face.points).real // 360) for own in scenes for number, face in own.items()
    }
    assert len(places) == 2


@pytest.mark.parametrize("shade", [0, 128, 150])
def test_a_covered_mouth_is_not_measured(either, data, shade):
    pictures = real(data, "grid/s1/bbaf2n.mpg")[:40]
    mouth = mouth_centre(track(either, pictures[:1])[0])
    x, y = int(mouth.real), int(mouth.imag)
    for picture in pictures[13:18]:
        picture[y - 20 : y + 26, x - 32 : x + 32] = shade
    assert lost(track(either, pictures)) == list(range(13, 18))


def filled(pattern):
    blank = FrameSet(0, {"rgb": Frame(None, 0, 0.1, FrameFlag(0))})
    measured = [
        TrackedFrames(blank, None if mark == "x" else np.full((1, 68), n, np.complex64))
        for n, mark in enumerate(pattern)
    ]
    return [
        (points[0, 0].real, frame_set.frames["rgb"].flags)
        for frame_set, points in fill_gaps(measured, 10, GapRule(0.3, 1))
    ]


def test_short_gaps_are_bridged_and_marked():
    places, flags = zip(*filled("xx.xxx.x"), strict=True)
    assert places == (2, 2, 2, 3, 4, 5, 6, 6)
    assert "".join("x" if flag == FrameFlag.FILLED else "." for flag in flags) == "xx.xxx.x"


@pytest.mark.parametrize(
    ("pattern", "reason"), [("..xxxx.", "from 0.20 s"), ("xxxx.", "start"), ("xx", "any frame")]
)
def test_long_gaps_are_rejected(pattern, reason):
    with pytest.raises(Rejected, match=reason):
        filled(pattern)


@pytest.mark.parametrize("name", ["s1/bwat4p", "s3/sbia1a"])
def test_the_mouth_is_found_at_every_size_of_face(either, data, name):
    """Near a detector's smallest size its box is too large, which misleads the model."""
    picture = real(data, f"grid/{name}.mpg")[0]
    truth = mouth_centre(track(either, [picture])[0])
    for border in range(20, 240, 24):
        (points,) = track(either, [np.pad(picture, [(border, border), (0, 200), (0, 0)], "edge")])
        assert abs(mouth_centre(points) - truth - 1j * border) < 2, border
